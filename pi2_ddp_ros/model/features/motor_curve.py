"""A motor whose torque is not in proportion to its command: a dead band, or saturation."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...policy import Array
from ..signals import Signals, rms
from .feature import Feature

KNEES = np.array([0.15, 0.5, 1.5])  # where the curve may bend, in usual torques


@dataclass(frozen=True)
class MotorCurve(Feature):
    """What is linear in u over the data is taken out of each curve, or u would explain itself."""

    name = "motor curve"
    size = 0.01
    reads_torque = True

    knees: Array  # (n, k) N·m
    linear: Array  # (n, k) each curve's mean slope

    @classmethod
    def candidates(cls, seen: Signals) -> list[Self]:
        usual = rms(seen.u)[:, None] + 1e-9
        u = seen.u[..., None]
        return [cls(usual * KNEES, np.mean(np.tanh(u / (usual * KNEES)) * u, axis=0) / usual**2)]

    def columns(self, signals: Signals) -> Array:
        u = signals.u[..., None]
        return np.tanh(u / self.knees) - self.linear * u

    def slopes(self, signals: Signals) -> dict[str, Array]:
        curves = np.tanh(signals.u[..., None] / self.knees)
        return {"u": (1 - curves**2) / self.knees - self.linear}
