"""A share of one motor's torque that reaches another joint, as through a belt or a tendon."""

import numpy as np

from ...policy import Array
from ..regression import Belief
from ..signals import Signals
from .feature import Feature


class Crosstalk(Feature):
    name = "crosstalk"
    belief = Belief.SLIGHT
    plain = True
    reads_torque = True

    def columns(self, signals: Signals) -> Array:
        return signals.u[:, None, :] * _others(signals)

    def jacobians(self, signals: Signals, weights: Array) -> dict[str, Array]:
        return {"u": np.tile(weights * _others(signals), (len(signals), 1, 1))}


def _others(signals: Signals) -> Array:
    return 1 - np.eye(signals.u.shape[1])
