"""Torques in proportion to the joints' positions, as from a counterbalance or a cable harness."""

from dataclasses import dataclass

import numpy as np

from ...policy import Array
from ..signals import Signals
from .feature import Feature


@dataclass(frozen=True)
class Spring(Feature):
    """A cable spans several joints, so each joint may feel the position of any."""

    name = "spring"
    size = 0.3
    flexible = True  # over a short path, much else looks linear too

    rest: Array  # (n,) the mean position in the data

    @classmethod
    def candidates(cls, seen: Signals) -> list[Feature]:
        return [cls(seen.q.mean(axis=0))]

    def columns(self, signals: Signals) -> Array:
        return np.repeat((signals.q - self.rest)[:, None], len(self.rest), axis=1)

    def jacobians(self, signals: Signals, weights: Array) -> dict[str, Array]:
        return {"q": np.tile(weights, (len(signals), 1, 1))}
