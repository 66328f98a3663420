"""Covering points on an arm's surface with spheres, whose distances are cheap for whole batches."""

from __future__ import annotations

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...policy import Array
from .shapes import length

SPHERES_PER_BODY = 14
FINEST_COVER = 300  # spheres, of a body that has to come close to something
FEWEST_POINTS = 12  # in a sphere that may be split; with fewer, the halves would leave holes


@dataclass(frozen=True)
class SphereSet:
    """Spheres, sorted by the body that carries them."""

    body: Array  # (S,)
    centers: Array  # (S, 3) in the body's frame
    radii: Array  # (S,)

    @classmethod
    def of(cls, balls: dict[int, Array]) -> SphereSet:
        """From each body's rows of x, y, z and radius."""
        table = np.array([(body, *ball) for body in sorted(balls) for ball in balls[body]])
        table = table.reshape(-1, 5)
        return cls(table[:, 0].astype(int), table[:, 1:4], table[:, 4])

    def replacing(self, body: int, balls: Array) -> SphereSet:
        table = np.c_[self.centers, self.radii]
        own = {other: table[self.body == other] for other in set(self.body.tolist())}
        return SphereSet.of(own | {body: balls})

    def __getitem__(self, rows: Array) -> SphereSet:
        return SphereSet(self.body[rows], self.centers[rows], self.radii[rows])

    def placed(self, bodies: Array) -> Array:
        """The centres (B, S, 3), given the bodies' poses (B, b + 1, 4, 4)."""
        rows = bodies[:, : self.body.max(initial=0) + 1, :3].swapaxes(1, 2)
        flat = rows.reshape(3 * len(bodies), -1) @ self._placing
        return flat.reshape(len(bodies), 3, -1).swapaxes(1, 2)

    @cached_property
    def _placing(self) -> Array:
        """One product with this moves every centre by its own body's pose."""
        matrix = np.zeros((self.body.max(initial=0) + 1, 4, len(self.body)))
        homogeneous = np.c_[self.centers, np.ones(len(self.body))]
        matrix[self.body, :, np.arange(len(self.body))] = homogeneous
        return matrix.reshape(4 * len(matrix), -1)


def balls(points: Array, excess: Callable[[Array, float], float] | None = None) -> Array:
    """Spheres (x, y, z, radius) that contain the points: halve whichever part gains the most.

    Then go on halving those of which `excess(center, radius)` says that they stand out too far.
    """
    _, axes = np.linalg.eigh(np.cov(points.T))
    upright = min(np.eye(3), axes, key=lambda turn: np.ptp(points @ turn, axis=0).prod())
    parts = [_Part(np.ascontiguousarray((points @ upright).T))]
    while len(parts) < SPHERES_PER_BODY:
        part = max(parts, key=lambda part: part.gain)
        if part.gain < max(0.002, 0.06 * part.radius):
            break
        parts.remove(part)
        parts += part.halves
    if excess:
        parts = _finer(parts, lambda part: excess(upright @ part.center, part.padded_radius))
    return np.array([np.r_[upright @ part.center, part.padded_radius] for part in parts])


def _finer(parts: list[_Part], excess: Callable[[_Part], float]) -> list[_Part]:
    queue = [(-excess(part), i, part) for i, part in enumerate(parts)]
    heapq.heapify(queue)
    for i in range(len(parts), FINEST_COVER):
        spare, _, part = queue[0]
        if spare >= 0 or part.points.shape[1] < FEWEST_POINTS or len(part.halves) < 2:
            break
        first, second = part.halves
        heapq.heapreplace(queue, (-excess(first), 2 * i, first))
        heapq.heappush(queue, (-excess(second), 2 * i + 1, second))
    return [part for _, _, part in queue]


class _Part:
    def __init__(self, points: Array) -> None:
        self.points = points  # (3, P)
        self.center = (points.min(axis=1) + points.max(axis=1)) / 2
        self.radius = float(length(points.T - self.center).max())
        # The sampled points may just miss the surface's furthest ones.
        self.padded_radius = 1.02 * self.radius + 0.001

    @cached_property
    def halves(self) -> list[_Part]:
        axis = np.ptp(self.points, axis=1).argmax()
        below = self.points[axis] < self.center[axis]
        if below.all() or not below.any():
            return [self]
        return [_Part(self.points.compress(side, axis=1)) for side in (below, ~below)]

    @cached_property
    def gain(self) -> float:
        return self.radius - float(np.mean([half.radius for half in self.halves]))
