"""A constant torque, as from the bias of a current or torque sensor."""

import numpy as np

from ...policy import Array
from ..signals import Signals
from .feature import Feature


class Offset(Feature):
    name = "offset"
    size = 0.1

    def columns(self, signals: Signals) -> Array:
        return np.ones_like(signals.q)[..., None]

    def slopes(self, signals: Signals) -> dict[str, Array]:
        return {}
