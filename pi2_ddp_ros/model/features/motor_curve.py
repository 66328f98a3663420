"""A motor whose torque is not in proportion to its command: a dead band, or saturation."""

from dataclasses import dataclass

import numpy as np

from ...policy import Array
from ..regression import Belief
from ..signals import Signals, rms
from .feature import Feature

KNEES = np.array([0.15, 0.5, 1.5])  # where the curve may bend, in usual torques


@dataclass(frozen=True)
class MotorCurve(Feature):
    name = "motor curve"
    belief = Belief.SLIGHT  # with a slope of 1 the motor would have no effect at all
    reads_torque = True

    knees: Array  # (n, k) N·m

    @classmethod
    def candidates(cls, seen: Signals) -> list[Feature]:
        return [cls((rms(seen.u)[:, None] + 1e-9) * KNEES)]

    def columns(self, signals: Signals) -> Array:
        return np.tanh(signals.u[..., None] / self.knees)

    def slopes(self, signals: Signals) -> dict[str, Array]:
        return {"u": (1 - self.columns(signals) ** 2) / self.knees}
