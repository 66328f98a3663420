"""Friction that does not simply rise with the speed, such as a peak at breakaway."""

import numpy as np

from ...policy import Array
from ..signals import Signals
from .coulomb import Coulomb
from .feature import Feature


class Stribeck(Feature):
    """Differences of Coulomb friction of neighbouring widths: each is a bump at low speed."""

    name = "Stribeck friction"

    def columns(self, signals: Signals) -> Array:
        return -np.diff(Coulomb().columns(signals), axis=-1)

    def slopes(self, signals: Signals) -> dict[str, Array]:
        return {name: -np.diff(slope, axis=-1) for name, slope in Coulomb().slopes(signals).items()}
