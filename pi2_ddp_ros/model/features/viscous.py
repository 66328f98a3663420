"""Friction in proportion to the speed."""

import numpy as np

from ...policy import Array
from ..regression import Belief
from ..signals import Signals
from .feature import Feature


class Viscous(Feature):
    name = "viscous friction"
    size = 0.2
    belief = Belief.USUAL
    positive = True
    plain = True

    def columns(self, signals: Signals) -> Array:
        return signals.dq[..., None]

    def slopes(self, signals: Signals) -> dict[str, Array]:
        return {"dq": np.ones_like(signals.dq)[..., None]}
