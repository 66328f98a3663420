"""What an arm must never pass."""

from dataclasses import dataclass

import numpy as np

from ..policy import Array


@dataclass(frozen=True)
class Limits:
    lower: Array  # (n,) rad or m; -inf for a continuous joint
    upper: Array  # (n,)
    velocity: Array  # (n,)
    effort: Array  # (m,)

    def passed(self, x: Array) -> Array:
        """Whether each state (..., 2n) is outside the position or velocity limits."""
        q, dq = np.split(x, 2, axis=-1)
        return np.any((q < self.lower) | (q > self.upper) | (np.abs(dq) > self.velocity), axis=-1)
