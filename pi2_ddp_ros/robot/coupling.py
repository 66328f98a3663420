"""Mimic joints that follow the joints that learn, as in a palletiser's levelling linkage.

The tree of links has b joints: the n that learn, then their mimics. Its positions are G q + offset,
with a constant matrix G (b, n). By virtual work, its torques act on the n joints through Gᵀ.
"""

from dataclasses import dataclass

import numpy as np

from ..policy import Array


@dataclass(frozen=True)
class Mimic:
    """A joint whose position is `multiplier * q[leader] + offset`."""

    name: str
    leader: int
    multiplier: float
    offset: float


@dataclass(frozen=True)
class Coupling:
    """G is applied a mimic at a time, so that no row's result depends on the rest of its batch."""

    mimics: tuple[Mimic, ...] = ()

    def positions(self, q: Array) -> Array:
        """The tree's positions (..., b) at q (..., n)."""
        if not self.mimics:
            return q
        followers = [each.multiplier * q[..., each.leader] + each.offset for each in self.mimics]
        return np.concatenate([q, np.stack(followers, axis=-1)], axis=-1)

    def rates(self, dq: Array) -> Array:
        """G dq: the tree's velocities or accelerations (..., b)."""
        if not self.mimics:
            return dq
        followers = [each.multiplier * dq[..., each.leader] for each in self.mimics]
        return np.concatenate([dq, np.stack(followers, axis=-1)], axis=-1)

    def reduced(self, values: Array, axis: int = -1) -> Array:
        """Gᵀ along an axis of length b: torques, or derivatives by the tree's positions."""
        if not self.mimics:
            return values
        rows = np.moveaxis(values, axis, 0)
        n = len(rows) - len(self.mimics)
        result = rows[:n].astype(float)
        for mimic, row in zip(self.mimics, rows[n:], strict=True):
            result[mimic.leader] += mimic.multiplier * row
        return np.moveaxis(result, 0, axis)
