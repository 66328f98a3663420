"""Distances that must stay positive, which the planner and the guard both keep."""

from dataclasses import dataclass
from typing import Protocol

from ...policy import Array


class Clearance(Protocol):
    """Immutable, so that the planner, the guard and homing can share one."""

    @property
    def name(self) -> str: ...

    @property
    def labels(self) -> list[str]:
        """What each distance puts where, when it is negative."""

    def distances(self, q: Array) -> Array:
        """Signed distances (..., k) in metres at positions (..., n); negative when touching."""

    def linearize(self, q: Array) -> tuple[Array, Array]:
        """The distances and their Jacobian (..., k, n)."""


@dataclass(frozen=True)
class Padded:
    """A clearance with some room to spare, or with some allowance."""

    inner: Clearance
    room: Array

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def labels(self) -> list[str]:
        return self.inner.labels

    def distances(self, q: Array) -> Array:
        return self.inner.distances(q) - self.room

    def linearize(self, q: Array) -> tuple[Array, Array]:
        distances, jacobian = self.inner.linearize(q)
        return distances - self.room, jacobian
