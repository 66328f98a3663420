"""Distances that must stay positive, which the planner and the guard both keep."""

from typing import Protocol

from ...policy import Array


class Clearance(Protocol):
    name: str

    def distances(self, q: Array) -> Array:
        """Signed distances (..., k) in metres at positions (..., n); negative when touching."""

    def linearize(self, q: Array) -> tuple[Array, Array]:
        """The distances and their Jacobian (..., k, n)."""
