"""Any smooth function of the whole posture, such as the pull of a cable."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...policy import Array
from ..signals import Signals
from .feature import Feature

CENTRES = 20
WIDTH = 2.0  # of the postures' spread: wide bumps give sound slopes across a path, too
LEAST_SPREAD = 0.1  # rad


@dataclass(frozen=True)
class PostureField(Feature):
    """Gaussian radial basis functions, centred on postures that were visited."""

    name = "posture field"
    size = 0.1
    flexible = True

    centres: Array  # (k, n)
    width: Array  # (n,)

    @classmethod
    def candidates(cls, seen: Signals) -> list[Self]:
        visited = seen.q[np.linspace(0, len(seen) - 1, CENTRES).astype(int)]
        spread = np.maximum(seen.q.std(axis=0), LEAST_SPREAD)
        return [cls(visited, WIDTH * spread * np.sqrt(len(spread)))]

    def columns(self, signals: Signals) -> Array:
        return np.repeat(self._bumps(signals)[0][:, None], len(self.width), axis=1)

    def jacobians(self, signals: Signals, weights: Array) -> dict[str, Array]:
        bumps, distances = self._bumps(signals)
        return {"q": weights @ (-2 * bumps[..., None] * distances / self.width)}

    def _bumps(self, signals: Signals) -> tuple[Array, Array]:
        """Their values (steps, k), and the distances (steps, k, n) from their centres in widths."""
        distances = (signals.q[:, None] - self.centres) / self.width
        return np.exp(-np.minimum(np.sum(distances**2, axis=-1), 40)), distances
