"""An identified model of the torques, turned round to predict the next state."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from ..interpolation import between_rows
from ..policy import Array
from .arm_model import CHUNK, ArmModel
from .correction import repeatable_part
from .dynamics import Linearization, Motion
from .signals import Signals, force_point, leaky_sum, rms
from .weighting import SMOOTHING

NEWTON_STEPS = 50  # at most, for one step forward; dry friction can take 20
NEWTON_TOLERANCE = 1e-10  # rad/s
# rad/s. Sharper friction can stop a joint within a step, and Gauss-Newton diverges on it.
PLANNING_WIDTH = 0.1
TOLERATED = 0.05  # a miss of this share of the torque never refutes a model
REFUTING = 4.0  # standard deviations beyond that


class LearnedDynamics:
    """A model at one dt, and the correction (N, 2n) that is added to its steps along one motion."""

    def __init__(
        self, model: ArmModel, dt: float, check: Motion | Sequence[Motion] | None = None
    ) -> None:
        """`check` is a measured rollout of that motion, or several of them, the latest last."""
        self.model, self.robot, self.dt = model, model.robot, dt
        self.history, self._by_history, self._by_command = model.actuators.state_space(dt)
        self.correction: Array | float = 0.0
        self.least_width = 0.0
        if checks := [check] if isinstance(check, Motion) else check:
            true = [self.true_motion(each) for each in checks]
            errors = [-self.linearize(motion).defects for motion in true]
            positions = [motion.x[:, : self.robot.n] for motion in true]
            self.correction = repeatable_part(errors, positions, self.sensor_noise, dt)

    @property
    def sensor_noise(self) -> Array:
        """Standard deviations (2n,)."""
        return self.model.sensors.noise

    @property
    def lag(self) -> float:
        """The seconds by which the motors follow their commands: their delay and their lag."""
        return self.model.actuators.delay + self.model.actuators.lag

    @property
    def velocity_lag(self) -> float:
        """The seconds by which measured velocities follow the true ones."""
        return self.model.sensors.velocity_lag

    def flexible_share(self, motion: Motion) -> float:
        """The share of a true motion's torques that only flexible terms explain.

        Motors count by their load, so that one with next to nothing to do does not decide it.
        """
        signals, robot = self.signals(motion), self.robot
        torques = [term.torque(signals) for term in self.model.terms if term.feature.flexible]
        flexible = sum(torques, np.zeros_like(signals.q))[:, robot.motors]
        usual = self._usual_torque(signals)[robot.motors]
        loads = rms(flexible) / robot.limits.effort, usual / robot.limits.effort
        return float(np.linalg.norm(loads[0]) / np.linalg.norm(loads[1]))

    def smoothed(self, width: float = PLANNING_WIDTH) -> LearnedDynamics:
        """The same with friction that is smooth enough to optimise through."""
        smoothed = copy(self)
        smoothed.least_width = width
        return smoothed

    def sharpened(self, motion: Motion) -> Motion:
        """A motion of the smoothed model, with the torques that the true friction takes besides."""
        sharp, smooth = (
            self.model.required(dynamics.signals(motion, self.correction))
            for dynamics in (self, self.smoothed())
        )
        lacking = (sharp - smooth)[:, self.robot.motors] / self.model.actuators.gain
        return Motion(motion.x, motion.u + self.sent_early(lacking))

    def sent_early(self, torques: Array) -> Array:
        """The commands (N, m) that deliver these torques on time, in spite of the lag."""
        return between_rows(torques, np.arange(len(torques)) + self.lag / self.dt)

    def measured(self, motion: Motion) -> Array:
        """The states (N+1, 2n) that the sensors would report along a true motion."""
        return self.model.sensors.measured(motion.x, self.dt)

    def true_motion(self, measured: Motion) -> Motion:
        """The best estimate of the motion behind a measured one."""
        return Motion(self.model.sensors.true_states(measured.x, self.dt), measured.u)

    def torque_std(self, motion: Motion) -> Array:
        """How uncertain the torques for a true motion are, as a share (n,) of the usual torques.

        Those are the motion's own or the data's, whichever are larger.
        """
        signals = self.signals(motion)
        return self._std(signals) / self._usual_torque(signals)

    def refuted_by(self, motion: Motion) -> bool:
        """Whether a measured rollout is far from all that the model allows.

        It is judged by the median step, since friction at rest and noise spoil some steps.
        """
        signals = self.signals(self.true_motion(motion))
        keep = np.exp(-self.dt / SMOOTHING)
        errors = leaky_sum((1 - keep) * (signals.u - self.model.required(signals)), keep)
        std = np.hypot(self._std(signals), self.model.uncertainty.residual)
        allowed = TOLERATED * self._usual_torque(signals) + REFUTING * std
        return bool(np.any(np.median(np.abs(errors), axis=0) > allowed))

    def step(self, x: Array, u: Array) -> Array:
        """The states (K, 2n) one step after x, under torques (K, m) that were the same before.

        The correction is not added: it belongs to a time in one motion.
        """
        return self._advance(x, (self.model.actuators.gain * u) @ self.robot.selection.T)

    def simulate(self, start: Array, u: Array) -> Motion:
        """The true motion from a state (2n,) under commands (N, m), with the correction."""
        delivered = self.model.actuators.delivered(u, self.dt) @ self.robot.selection.T
        corrections = np.broadcast_to(self.correction, (len(u), len(start)))
        x = [start]
        for torque, correction in zip(delivered, corrections, strict=True):
            x.append(self._advance(x[-1][None], torque[None])[0] + correction)
        return Motion(np.array(x), u)

    def linearize(self, motion: Motion, *, plain: bool = False) -> Linearization:
        """One Newton step from the motion's accelerations to those that its torques cause.

        `plain` keeps to the slopes that hold far from the motion, as feedback needs.
        """
        n, m, dt, steps = self.robot.n, self.robot.m, self.dt, len(motion.u)
        # A correction belongs to a motion of its own length.
        correction = self.correction if np.shape(self.correction)[:1] == (steps,) else 0.0
        signals = self.signals(motion, correction)
        ddq, inertia = np.empty((steps, n, 1 + 2 * n + m)), np.empty((steps, n, n))
        for first in range(0, steps, CHUNK):
            chunk = slice(first, first + CHUNK)
            ddq[chunk], inertia[chunk] = self._accelerations(signals[chunk], plain)

        # Half of each gain on either side keeps the inertia symmetric, and so positive definite.
        root_gain = np.exp(self.robot.selection @ np.log(self.model.actuators.gain) / 2)
        inertia /= np.outer(root_gain, root_gain)

        by_ddq = np.kron([[self.model.sensors.lean * dt**2], [dt]], np.eye(n))
        coasting = np.kron([[1, dt], [0, 1]], np.eye(n))
        predicted = motion.x[:-1] @ coasting.T + ddq[..., 0] @ by_ddq.T + correction
        by_state, by_delivered = by_ddq @ ddq[..., 1:-m], ddq[..., -m:]
        by_state += coasting
        return Linearization(
            defects=predicted - motion.x[1:],
            by_state=by_state,
            by_torque=by_ddq @ (by_delivered @ self._by_command),
            by_history=by_ddq @ (by_delivered @ self._by_history),
            history=self.history,
            inertia=inertia[:, self.robot.motors],
        )

    def signals(self, motion: Motion, correction: Array | float = 0.0) -> Signals:
        delivered = self.model.actuators.delivered(motion.u, self.dt) @ self.robot.selection.T
        ends = motion.x[1:] - correction
        signals = Signals.of_steps(motion.x[:-1], ends, delivered, self.dt, self.model.sensors.lean)
        return replace(signals, least_width=signals.least_width + self.least_width)

    def _accelerations(self, signals: Signals, plain: bool) -> tuple[Array, Array]:
        """The accelerations beside their Jacobians by q, dq and the delivered torque,
        (steps, n, 1 + 2n + m), and the mass matrices.
        """
        by, inertia = self._jacobians(signals, plain)
        middle = force_point(self.model.sensors.lean) * self.dt
        causes = [
            (signals.u - self.model.required(signals))[..., None],
            -by["q"],
            -by["dq"] - middle * by["q"],
            (np.eye(self.robot.n) - by["u"]) @ self.robot.selection,
        ]
        ddq = np.linalg.solve(self._resistance(by), np.concatenate(causes, axis=2))
        ddq[..., 0] += signals.ddq
        return ddq, inertia

    def _jacobians(self, signals: Signals, plain: bool = False) -> tuple[dict[str, Array], Array]:
        """The required torque's Jacobians (steps, n, n) by signal, and the mass matrices."""
        by = self.model.body.jacobians(signals)
        inertia = by["ddq"] + self.model.coupled_inertia
        by["u"] = np.zeros_like(inertia)
        for term in self.model.terms:
            if term.feature.plain or not plain:
                for name, jacobian in term.feature.jacobians(signals, term.weights).items():
                    by[name] = by[name] + jacobian
        return by | {"ddq": inertia} if plain else by, inertia

    def _resistance(self, by: dict[str, Array]) -> Array:
        """The required torque by the step's acceleration, which moves its q and dq too."""
        lean = self.model.sensors.lean
        middle = force_point(lean) * self.dt
        return by["ddq"] + middle * (by["dq"] + lean * self.dt * by["q"])

    def _advance(self, x: Array, delivered: Array) -> Array:
        """Solve for the accelerations by Newton's method, halving a step that overshoots."""
        dt, lean = self.dt, self.model.sensors.lean
        q, dq = np.split(x, 2, axis=1)

        def outcome(ddq: Array) -> tuple[Array, Signals, Array]:
            following = np.hstack([q + dt * (dq + lean * dt * ddq), dq + dt * ddq])
            signals = Signals.of_steps(x, following, delivered, dt, lean)
            return following, signals, delivered - self.model.required(signals)

        ddq, length = np.zeros_like(dq), np.ones((len(x), 1))
        following, signals, excess = outcome(ddq)
        for _ in range(NEWTON_STEPS):
            resistance = self._resistance(self._jacobians(signals)[0])
            newton = np.linalg.solve(resistance, excess[..., None])[..., 0]
            if dt * np.abs(newton).max() < NEWTON_TOLERANCE:
                break
            # Friction is monotone, so along the step the excess's work falls through zero once.
            work = np.sum(excess * newton, axis=1, keepdims=True)
            work_after = np.sum(outcome(ddq + length * newton)[2] * newton, axis=1, keepdims=True)
            overshot = work_after < -np.abs(work) / 2
            ddq = np.where(overshot, ddq, ddq + length * newton)
            length = np.where(overshot, length / 2, np.minimum(2 * length, 1))
            following, signals, excess = outcome(ddq)
        return following

    def _std(self, signals: Signals) -> Array:
        """The root mean square (n,) of the torques' standard deviation, over an even sample."""
        sample = signals[:: 1 + len(signals) // CHUNK]
        return np.sqrt(self.model.variance(sample).mean(axis=0))

    def _usual_torque(self, signals: Signals) -> Array:
        return np.maximum(self.model.uncertainty.usual_torque, rms(signals.u))
