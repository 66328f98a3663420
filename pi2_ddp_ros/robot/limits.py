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


def middle(limits: Limits) -> Array:
    """The middle of each joint's range, counting no more than a turn of it."""
    lower = np.maximum(limits.lower, np.minimum(limits.upper - 2 * np.pi, -np.pi))
    return (lower + np.minimum(limits.upper, lower + 2 * np.pi)) / 2


def random_positions(limits: Limits, count: int) -> Array:
    """Positions (count, n) spread over the joints' ranges, the same at every call."""
    centre = middle(limits)
    reach = np.minimum(limits.upper - centre, np.pi)
    return centre + reach * np.random.default_rng(0).uniform(-1, 1, (count, len(centre)))
