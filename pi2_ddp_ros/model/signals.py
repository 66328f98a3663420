"""Rollouts as the quantities that the model relates."""

from __future__ import annotations

from dataclasses import dataclass
from math import comb

import numpy as np

from ..policy import Array
from ..robot import Robot
from .data_set import Record
from .dynamics import Motion, TorqueHistory

# Each is (..., steps, n): q, dq, ddq; u, previous and older torques (0 with no motor); time.
Signals = dict[str, Array]
MAD_TO_SIGMA = 1.4826
TORQUE_MEMORY = 0.03  # s, over which older torques fade


def torque_history(motors: int, dt: float) -> TorqueHistory:
    """u_{j-1}, and the fading mean of the torques before it."""
    keep, axes = np.exp(-dt / TORQUE_MEMORY), np.eye(motors)
    return TorqueHistory(np.kron([[0, 0], [1 - keep, keep]], axes), np.kron([[1], [0]], axes))


@dataclass(frozen=True)
class Stepping:
    """How positions follow velocities: q' = q + dt (dq + lean (dq' - dq)).

    A real arm has lean = 1/2, explicit Euler 0 and semi-implicit Euler 1.
    """

    lean: float
    sensor_noise: Array  # (2n,) standard deviations

    @classmethod
    def fit(cls, records: list[Record]) -> Stepping:
        n = records[0].motion.x.shape[1] // 2
        changes = np.concatenate([np.diff(r.motion.x, axis=0) for r in records])
        dq = np.concatenate([r.motion.x[:-1, n:] for r in records])
        dt = np.concatenate([np.full((len(r.motion.u), 1), r.dt) for r in records])
        drift, push = changes[:, :n] - dt * dq, dt * changes[:, n:]
        weights, lean = np.ones_like(drift), 0.5
        for _ in range(3):
            lean += np.sum(weights * push * (drift - lean * push)) / (
                np.sum(weights * push**2) + 1e-18
            )
            error = drift - lean * push
            spread = MAD_TO_SIGMA * np.median(np.abs(error), axis=0) + 1e-12
            weights = 1 / (1 + (error / (3 * spread)) ** 2)
        # Both estimates of the velocities' noise can only be too high, so take the lower.
        velocity_noise = np.minimum(_roughness(records), np.sqrt(2) * spread / dt.mean())
        return cls(float(np.clip(lean, 0, 1)), np.r_[spread / np.sqrt(2), velocity_noise])

    @property
    def middle(self) -> float:
        """The point within a step at which the plant's forces act on average."""
        return min(self.lean, 1 - self.lean)

    def signals(self, robot: Robot, motion: Motion, dt: float) -> Signals:
        q, dq = np.split(motion.x[:-1], 2, axis=1)
        change = np.diff(motion.x[:, robot.n :], axis=0)
        previous, older = np.split(torque_history(robot.m, dt).along(motion.u), 2, axis=1)
        return {
            "q": q + self.middle * dt * (dq + self.lean * change),
            "dq": dq + self.middle * change,
            "ddq": change / dt,
            "u": motion.u @ robot.selection.T,
            "previous": previous @ robot.selection.T,
            "older": older @ robot.selection.T,
            "time": np.broadcast_to(dt * np.arange(len(q))[:, None], q.shape),
        }


def _roughness(records: list[Record]) -> Array:
    """The white noise (n,) in the velocities: high differences remove any smooth motion."""
    order = min(8, *(len(record.motion.u) for record in records))
    velocities = (np.split(record.motion.x, 2, axis=1)[1] for record in records)
    differences = np.concatenate([np.diff(dq, order, axis=0) for dq in velocities])
    # A low quantile, since each reversal of friction or torque spoils several differences.
    return np.quantile(np.abs(differences), 0.3, axis=0) / (0.385 * comb(2 * order, order) ** 0.5)
