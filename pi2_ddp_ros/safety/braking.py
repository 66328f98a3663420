"""The guard's picture of some arms at one moment."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..policy import Array
from .inertia_scale import HEAVIEST, InertiaScaleEstimator


@dataclass(frozen=True)
class BrakingModel:
    """Torque = inertia @ ddq + load, for R arms. Arguments may have one more axis in front."""

    motors: Array
    q: Array  # (R, n)
    dq: Array  # (R, n)
    inertia: Array  # (R, m, n)
    mobility: Array  # (R, n, m) acceleration per torque
    drift: Array  # (R, n) acceleration with no torque
    load: Array  # (R, m)
    low: Array  # (R, m) torque bounds
    high: Array
    excess: Array  # (R, m) the share by which each joint may be heavier than this
    doubt: Array  # (R, 1) 1 before any evidence, and less as the motion bears this picture out

    @classmethod
    def estimated(
        cls, evidence: InertiaScaleEstimator, rows: Array, x: Array, low: Array, high: Array
    ) -> BrakingModel:
        robot, motors = evidence.robot, evidence.robot.motors
        q, dq = x[:, : robot.n], x[:, robot.n :]
        scale, excess, disturbance = evidence.estimate(rows, dq)
        inertia = scale[..., None] * robot.mass_matrix(q)
        mobility = np.linalg.inv(inertia)
        load = scale * robot.inverse_dynamics(q, dq, np.zeros_like(q)) + disturbance
        model = inertia[:, motors], mobility[..., motors], -_times(mobility, load), load[:, motors]
        excess = excess[:, motors]
        doubt = np.maximum(excess.mean(axis=-1, keepdims=True) / (HEAVIEST - 1), 0.3)
        return cls(motors, q, dq, *model, low, high, excess, doubt)

    def __getitem__(self, rows: Array) -> BrakingModel:
        motors, *arrays = vars(self).values()
        return BrakingModel(motors, *(array[rows] for array in arrays))

    def momentum(self, dq: Array) -> Array:
        return _times(self.inertia, dq)

    def torque(self, ddq: Array) -> Array:
        return np.clip(_times(self.inertia, ddq) + self.load, self.low, self.high)

    def acceleration(self, torque: Array) -> Array:
        return _times(self.mobility, torque) + self.drift

    def most_acceleration(self, torque: Array) -> Array:
        """The size of what a torque could do to each joint if the inertias were others.

        Two bounds hold: one where nothing cancels, and one from the energy that it imparts.
        """
        energy = np.abs(torque * _times(self.mobility, torque)[..., self.motors]).sum(axis=-1)
        lightness = np.abs(self.mobility).max(axis=-1)
        lightness[:, self.motors] = np.abs(np.einsum("rmm->rm", self.mobility[:, self.motors]))
        by_energy = 1.5 * np.sqrt(lightness * energy[..., None])
        return np.minimum(_times(np.abs(self.mobility), np.abs(torque)), by_energy)

    def acceleration_error(self, change: Array) -> Array:
        """How much more than foreseen a change of torque may do."""
        foreseen = np.abs(_times(self.mobility, change))
        return np.maximum(self.doubt, 0.4) * (0.4 * foreseen + 0.2 * self.most_acceleration(change))

    def sway(self, torque: Array) -> Array:
        """The size of a torque's effect on each joint, as far as it may fail to cancel."""
        foreseen = np.abs(_times(self.mobility, torque))
        return foreseen + self.doubt * (self.most_acceleration(torque) - foreseen)

    def stopping_time(self, dq: Array, *, heaviest: bool = False) -> Array:
        """The least time (..., 1) in which all joints can stop together. Loads never help."""
        momentum = self.momentum(dq) * (1 + heaviest * self.excess)
        hindrance = np.maximum(-np.sign(momentum) * self.load, 0)
        spare = np.where(momentum > 0, -self.low, self.high) - hindrance
        spare = np.maximum(spare, 0.025 * (self.high - self.low))
        return (np.abs(momentum) / spare).max(axis=-1, keepdims=True)


def _times(matrices: Array, vectors: Array) -> Array:
    """A product whose rounding does not depend on the size of the batch."""
    return np.einsum("...ij,...j->...i", matrices, vectors)
