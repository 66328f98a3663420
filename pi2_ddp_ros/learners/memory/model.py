"""The arm's dynamics, fitted to its rollouts as torque = rigid links + effects."""

import numpy as np
from scipy.linalg import solve_banded

from ...policy import Array
from ...problem import Problem
from ..planning import Linearization, Motion
from .effects import effects
from .regression import Block, regress
from .rigid_body import RigidBody
from .signals import Record, Signals, Stepping

NEGLIGIBLE = 2e-5  # an effect smaller than this share of the torque is left out of plans
import os
DOUBT = float(os.environ.get('DOUBT',1))
BEND = float(os.environ.get('BEND',1))
NOISE_MEMORY = 0.08  # s


class Model:
    """No mass or inertia of the URDF enters, unless it is asked for as the prior."""

    def __init__(
        self, problem: Problem, records: list[Record], urdf_prior: bool
    ) -> None:
        self.problem, self.robot, self.stepping = problem, problem.robot, Stepping.fit(records)
        robot, stepping = self.robot, self.stepping
        each = [stepping.signals(robot, record.motion, record.dt) for record in records]
        seen = {name: np.concatenate([signals[name] for signals in each]) for name in each[0]}
        self.free = 1 - robot.selection.sum(axis=1)
        self.rigid = RigidBody(robot)
        self.effects = effects(robot, seen, 2 * stepping.middle * problem.dt)
        self.offsets = np.zeros((problem.steps, 2 * robot.n))

        drive = self._drive(seen)
        self.size = np.sqrt(np.mean(drive**2, axis=0)) + 1e-9
        shared, parts = self.rigid.columns(seen), [e.columns(seen) for e in self.effects]
        counts = [part.shape[-1] for part in parts]
        own_prior = [np.zeros(part.shape[1:]) for part in parts]
        shared_prior = np.zeros(len(self.rigid.groups))
        if urdf_prior:
            shared_prior = self.rigid.urdf_weights()
            own_prior[0][:, 0] = robot.model.armature[robot.from_model]
        own = np.concatenate(parts, axis=-1)
        unexplained = drive - shared @ shared_prior - (own * np.hstack(own_prior)).sum(-1)

        power = np.stack([np.mean(part**2, axis=0).sum(-1) for part in parts], axis=1)
        expected = np.array([effect.expected for effect in self.effects])
        own_variance = (expected * self.size[:, None]) ** 2 / (power + 1e-6)
        link_power = np.bincount(self.rigid.groups, np.mean(shared**2, axis=0).T @ self.size**-2)
        link_variance = np.repeat([1.0, 0.03**2], robot.n) / (link_power + 1e-3)

        ends = np.cumsum([len(record.motion.u) for record in records])
        whiten = self._whitening(seen, ends)
        self.posterior = regress(
            Block(whiten(shared), self.rigid.groups, link_variance[self.rigid.groups], DOUBT * (self.rigid.groups >= robot.n)),
            Block(whiten(own), np.repeat(np.arange(len(parts)), counts), np.repeat(own_variance, counts, axis=1), DOUBT * np.repeat(expected < 0.3, counts)),
            whiten(unexplained[..., None])[..., 0],
            np.repeat([r.weight for r in records], np.diff(ends, prepend=0)),
        )
        self.links = self.rigid.links(shared_prior + self.posterior.shared)
        own_weights = np.split(np.hstack(own_prior) + self.posterior.own, np.cumsum(counts)[:-1], axis=1)
        self.shares = {
            effect.name: np.sqrt(np.mean((part * weight).sum(-1) ** 2, axis=0)) / self.size
            for effect, part, weight in zip(self.effects, parts, own_weights, strict=True)
        }
        self.weights = {e.name: w for e, w in zip(self.effects, own_weights, strict=True)}

    def _drive(self, signals: Signals) -> Array:
        return signals["u"] + self.free * signals["ddq"]

    def _whitening(self, seen: Signals, ends: Array):
        """Differencing noisy velocities makes noise that a leaky sum of the rows undoes."""
        dt = self.problem.dt
        noisy = np.max(self.stepping.sensor_noise[-1] / dt / (seen["ddq"].std(axis=0) + 1e-9)) > 3e-3
        bands = np.ones((2, ends[-1]))
        bands[1] = -np.exp(-dt / NOISE_MEMORY) * noisy
        bands[1, ends - 1] = 0

        def whiten(columns: Array) -> Array:
            rows = (columns / self.size[:, None]).reshape(len(columns), -1)
            if noisy:
                rows = solve_banded((1, 0), bands, rows)
            return rows.reshape(columns.shape).transpose(1, 0, 2)

        return whiten

    @property
    def lag(self) -> float:
        """The seconds by which the slowest motor follows its command."""
        previous, older = self.weights["lag"].T
        return float(max(np.max(previous * self.problem.dt + older * 0.04), 0))

    @property
    def irregularity(self) -> float:
        """The largest share of a joint's torque that only a flexible effect explains."""
        return max(float(self.shares[e.name].max()) for e in self.effects if e.flexible)

    def match(self, motion: Motion) -> None:
        """Add what the fit misses on this rollout, beyond sensor noise, to all predictions."""
        gaps = self.linearize(motion).gaps
        self.offsets -= gaps * np.maximum(0, 1 - (4 * self.stepping.sensor_noise) ** 2 / (gaps**2 + 1e-30))

    def surprise(self, motion: Motion) -> Array:
        """The root mean square error (n,) of the accelerations that it predicts for a rollout."""
        gaps = self.linearize(motion).gaps[:, self.robot.n :]
        return np.sqrt(np.mean(gaps**2, axis=0)) / self.problem.dt

    def uncertainty(self, motion: Motion) -> Array:
        """The standard deviation (N, n) of the torques that this motion needs."""
        signals = self.stepping.signals(self.robot, motion, self.problem.dt)
        own = np.concatenate([effect.columns(signals) for effect in self.effects], axis=-1)
        columns = (c.transpose(1, 0, 2) for c in (self.rigid.columns(signals), own))
        return self.posterior.deviation(*columns).T

    def linearize(self, motion: Motion) -> Linearization:
        """One Newton step from the motion's accelerations to those that its torques cause."""
        robot, dt, stepping = self.robot, self.problem.dt, self.stepping
        signals, axes = stepping.signals(robot, motion, dt), np.eye(robot.n)
        torque, by = self.links.linearize(signals)
        by |= {name: np.zeros_like(by["q"]) for name in signals if name not in by}
        for effect in self.effects:
            if self.shares[effect.name].max() > NEGLIGIBLE:
                more, jacobians = effect.linearize(self.weights[effect.name], signals)
                torque += more
                for name, jacobian in jacobians.items():
                    by[name] += jacobian

        middle, lean = stepping.middle * dt, stepping.lean * dt
        inertia = by["ddq"] - np.diag(self.free)
        pushes = [
            (self._drive(signals) - torque)[..., None],
            -by["q"],
            -by["dq"] - middle * by["q"],
            *(part @ robot.selection for part in (axes - by["u"], -by["previous"], -by["older"])),
        ]
        resistance = inertia + middle * (by["dq"] + lean * by["q"]) + 1e-9 * axes
        ddq = np.linalg.solve(resistance, np.concatenate(pushes, axis=2))
        ddq[..., 0] += signals["ddq"]
        # Friction makes the velocity change early in a step, so the position leans further on it.
        drag = 2 * middle * by["dq"]
        bend = np.linalg.solve(inertia + np.abs(drag * axes) / 20 + 1e-9 * axes, drag) / 12
        step = dt * np.concatenate([(lean * axes + BEND * dt * bend) @ ddq, ddq], axis=1)
        coast = np.block([[axes, dt * axes], [0 * axes, axes]])
        change, by_state, by_torque, by_history = np.split(step, np.cumsum([1, 2 * robot.n, robot.m]), axis=2)
        gaps = motion.x[:-1] @ coast.T + change[..., 0] + self.offsets - motion.x[1:]
        return Linearization(gaps, coast + by_state, by_torque, by_history, inertia[:, robot.motors])
