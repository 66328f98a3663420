"""Any smooth function of a joint's own position or velocity, such as cogging or drag."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...policy import Array
from ..signals import Signals
from .feature import Feature

COVER = 1.4  # the centres span this much of the range seen, so a plan may go a little further
OVERLAP = 1.3  # a bump's width over the spacing: their sum is then smooth
LEAST_RANGE = 0.1  # rad or rad/s


@dataclass(frozen=True)
class JointCurve(Feature):
    """Gaussian radial basis functions of one signal. They fade to nothing beyond the data."""

    flexible = True
    signal: ClassVar[str]
    counts: ClassVar[tuple[int, ...]]  # of bumps, from coarse to fine; the evidence chooses

    centres: Array  # (n, k)
    width: Array  # (n, 1)

    @classmethod
    def candidates(cls, seen: Signals) -> list[Feature]:
        values = getattr(seen, cls.signal)
        middle = (values.min(axis=0) + values.max(axis=0))[:, None] / 2
        covered = COVER * np.maximum(np.ptp(values, axis=0), LEAST_RANGE)[:, None]
        return [
            cls(middle + covered * np.linspace(-0.5, 0.5, count), OVERLAP * covered / (count - 1))
            for count in cls.counts
        ]

    def columns(self, signals: Signals) -> Array:
        # The cap keeps the tails clear of denormal numbers, which are slow.
        return np.exp(-np.minimum(self._distances(signals) ** 2, 80) / 2)

    def slopes(self, signals: Signals) -> dict[str, Array]:
        return {self.signal: -self.columns(signals) * self._distances(signals) / self.width}

    def _distances(self, signals: Signals) -> Array:
        return (getattr(signals, self.signal)[..., None] - self.centres) / self.width


class PositionCurve(JointCurve):
    name = "position curve"
    signal = "q"
    counts = (4, 10, 24)


class VelocityCurve(JointCurve):
    name = "velocity curve"
    signal = "dq"
    counts = (4, 12)
