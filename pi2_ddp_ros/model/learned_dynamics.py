"""A fit of the torques, turned round to predict the next state."""

import numpy as np

from ..policy import Array
from .dynamics import Linearization, Motion
from .fit import ArmModel, drive
from .signals import TORQUE_MEMORY, Signals, torque_history

PLAIN = (
    "rotor",
    "viscous",
    "coulomb",
    "stiff coulomb",
    "coupled inertia",
    "coupled motors",
    "free joint",
)
NEGLIGIBLE = 2e-4  # an effect with a smaller share of the torque is left out of plans


class LearnedDynamics:
    def __init__(self, fit: ArmModel, dt: float, check: Motion | None = None) -> None:
        """What the fit misses on `check`, beyond sensor noise, is added to every prediction."""
        self.robot, self.dt, self.fit = fit.rigid.robot, dt, fit
        self.sensor_noise = fit.stepping.sensor_noise
        self.offsets: Array | float = 0.0
        if check is not None:
            gaps = self.linearize(check).defects
            self.offsets = -gaps * np.maximum(
                0, 1 - (4 * self.sensor_noise) ** 2 / (gaps**2 + 1e-30)
            )

    @property
    def lag(self) -> float:
        """The seconds by which the slowest motor follows its command."""
        lags = self.fit.parts["lag"].weights @ [self.dt, self.dt / 2 + TORQUE_MEMORY]
        return max(float(lags.max()), 0.0)

    @property
    def flexible_share(self) -> float:
        """The largest share of a joint's torque that only a flexible effect explains."""
        return max(part.share for part in self.fit.parts.values() if part.effect.flexible)

    def torque_std(self, motion: Motion) -> Array:
        """How uncertain the torques for this motion are, as a share (n,) of the usual torques."""
        fit, signals = self.fit, self.fit.stepping.signals(self.robot, motion, self.dt)
        own = np.concatenate([part.effect.columns(signals) for part in fit.parts.values()], axis=-1)
        columns = (table.transpose(1, 0, 2) for table in (fit.rigid.columns(signals), own))
        return np.sqrt(fit.posterior.variance(*columns).mean(axis=1)) / fit.size

    def refuted_by(self, motion: Motion) -> bool:
        """Whether a new rollout is far from all that the fit allows."""
        signals = self.fit.stepping.signals(self.robot, motion, self.dt)
        errors = (drive(self.robot, signals) - self._torques(signals)[0]) / self.fit.size
        allowed = 0.03 + 3 * np.hypot(self.torque_std(motion), self.fit.posterior.noise)
        return bool(np.any(np.sqrt(np.mean(errors**2, axis=0)) > allowed))

    def measured(self, motion: Motion) -> Array:
        """The states (N+1, 2n) that the sensors would report along a motion."""
        return motion.x

    def step(self, x: Array, u: Array) -> Array:
        raise NotImplementedError

    def linearize(self, motion: Motion, *, plain: bool = False) -> Linearization:
        """One Newton step from the motion's accelerations to those that its torques cause.

        `plain` keeps to the effects whose slopes hold far from the motion, as feedback needs.
        """
        robot, dt, stepping = self.robot, self.dt, self.fit.stepping
        signals, axes = stepping.signals(robot, motion, dt), np.eye(robot.n)
        torque, by, inertia = self._torques(signals, plain)
        middle, lean = stepping.middle * dt, stepping.lean * dt
        free = np.diag(1 - robot.driven) - 1e-9 * axes
        inertia, stiffness = inertia - free, by["ddq"] - free
        pushes = [
            (drive(robot, signals) - torque)[..., None],
            -by["q"],
            -by["dq"] - middle * by["q"],
            *(part @ robot.selection for part in (axes - by["u"], -by["previous"], -by["older"])),
        ]
        resistance = stiffness + middle * (by["dq"] + lean * by["q"])
        ddq = np.linalg.solve(resistance, np.concatenate(pushes, axis=2))
        ddq[..., 0] += signals["ddq"]
        # Friction makes the velocity change early in a step, so the position leans further on it.
        drag = 2 * middle * by["dq"]
        bend = np.linalg.solve(inertia + np.abs(drag * axes) / 8, drag) / 12
        step = dt * np.concatenate([(lean * axes + dt * bend) @ ddq, ddq], axis=1)

        coast = np.block([[axes, dt * axes], [0 * axes, axes]])
        change, by_state, by_torque, by_history = np.split(
            step, np.cumsum([1, 2 * robot.n, robot.m]), axis=2
        )
        gaps = motion.x[:-1] @ coast.T + change[..., 0] + self.offsets - motion.x[1:]
        return Linearization(
            gaps,
            coast + by_state,
            by_torque,
            by_history,
            torque_history(robot.m, dt),
            inertia[:, robot.motors],
        )

    def _torques(self, signals: Signals, plain: bool = False) -> tuple[Array, Signals, Array]:
        """The torques (N, n) that the signals call for, and their Jacobians by each signal."""
        torque, by = self.fit.links.linearize(signals)
        by |= {name: np.zeros_like(by["q"]) for name in signals if name not in by}
        inertia = by["ddq"].copy()
        for part in self.fit.parts.values():
            if part.share > NEGLIGIBLE and (part.effect.name in PLAIN or not plain):
                more, jacobians = part.effect.linearize(part.weights, signals)
                torque += more
                for name, jacobian in jacobians.items():
                    by[name] += jacobian
                if part.effect.name in ("rotor", "coupled inertia", "free joint"):
                    inertia += jacobians.get("ddq", 0)
        return torque, by, inertia
