"""The distances of the tool from its floor and box, and of the arm's spheres from anything."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...policy import Array
from ..kinematics import Kinematics, cross
from .spheres import SphereSet

ROOM = 0.015  # m that the spheres are to show at postures known to be free
SOFTNESS = 0.002  # m; a distance blends those of the spheres about this near the least
BLENDED = 12  # softnesses beyond the least, past which a sphere's weight, e⁻¹², is left out
CHUNK = 128  # positions at a time, which bounds the memory


@dataclass(frozen=True, eq=False)
class ToolBounds:
    """The distances of the tool's tip from the walls of a box; a side may be open."""

    name: str
    kinematics: Kinematics
    lower: Array  # (3,) m; -inf where the box is open
    upper: Array  # (3,)

    @cached_property
    def _walls(self) -> tuple[Array, Array]:
        """The inward normal (k, 3) and the offset (k,) of each closed side."""
        normals, offsets = np.r_[np.eye(3), -np.eye(3)], np.r_[self.lower, -self.upper]
        closed = np.isfinite(offsets)
        return normals[closed], offsets[closed]

    @property
    def labels(self) -> list[str]:
        sides = zip("xyzxyz", np.r_[self.lower, self.upper], strict=True)
        return [
            f"the tool past {self.name} ({axis} = {at:g})" for axis, at in sides if np.isfinite(at)
        ]

    def distances(self, q: Array) -> Array:
        normals, offsets = self._walls
        return self.kinematics.position(q) @ normals.T - offsets

    def linearize(self, q: Array) -> tuple[Array, Array]:
        normals, _ = self._walls
        return self.distances(q), normals @ self.kinematics.jacobian(q)[0]


@dataclass(frozen=True, eq=False)
class SphereDistances(ABC):
    """One distance for each group of many pairs: a soft minimum, which never overstates it.

    A pair is a sphere and an obstacle, or two spheres.
    """

    name: str
    kinematics: Kinematics
    spheres: SphereSet
    softness: float  # m

    @property
    @abstractmethod
    def labels(self) -> list[str]:
        """What a negative distance means, one a group."""

    @property
    @abstractmethod
    def keys(self) -> Array:
        """(G,) equal numbers, side by side, for the pairs of one group."""

    @property
    @abstractmethod
    def moves(self) -> Array:
        """(groups, b): 1 where a joint moves the witness point, -1 where it moves the other."""

    @abstractmethod
    def pair_distances(self, centers: Array) -> Array:
        """The distances (B, G), given the spheres' centres (B, S, 3)."""

    @abstractmethod
    def witnesses(self, centers: Array, rows: Array, pairs: Array) -> tuple[Array, Array]:
        """For some pairs at some rows: a point (P, 3), and the normal (P, 3) that parts them."""

    @cached_property
    def firsts(self) -> Array:
        """The first pair of each group."""
        return np.flatnonzero(np.diff(self.keys, prepend=-1))

    @cached_property
    def group(self) -> Array:
        """The group (G,) of each pair."""
        return np.cumsum(np.diff(self.keys, prepend=-1) != 0) - 1

    def distances(self, q: Array) -> Array:
        return self._chunked(q, linearize=False)[0]

    def linearize(self, q: Array) -> tuple[Array, Array]:
        distances, jacobian = self._chunked(q, linearize=True)
        return distances, jacobian

    def _chunked(self, q: Array, *, linearize: bool) -> list[Array]:
        rows = q.reshape(-1, q.shape[-1])
        done = [
            self._soft_minimum(rows[i : i + CHUNK], linearize) for i in range(0, len(rows), CHUNK)
        ]
        joined = (np.concatenate(parts) for parts in zip(*done, strict=True))
        return [array.reshape(q.shape[:-1] + array.shape[1:]) for array in joined]

    def _soft_minimum(self, q: Array, linearize: bool) -> tuple[Array, ...]:
        """-s log Σ exp(-d / s) over each group, and its Jacobian if that is asked for."""
        bodies = self.kinematics.bodies(q)
        centers = self.spheres.placed(bodies)
        apart = self.pair_distances(centers)
        least = np.minimum.reduceat(apart, self.firsts, axis=1)
        # Only the few pairs near the least of their group count.
        near = apart < (least + BLENDED * self.softness).take(self.group, axis=1)
        rows, pairs = np.divmod(np.flatnonzero(near), apart.shape[1])
        cells = rows * least.shape[1] + self.group[pairs]
        weights = np.exp((least.take(cells) - apart[rows, pairs]) / self.softness)
        totals = np.maximum(np.bincount(cells, weights, least.size), 1)
        distances = least - self.softness * np.log(totals).reshape(least.shape)
        if not linearize:
            return (distances,)
        # A distance changes as the power of a unit force along the normal, at the witness point.
        points, normals = self.witnesses(centers, rows, pairs)
        unit_wrenches = np.concatenate([normals, cross(points, normals)], axis=1)
        weighted = unit_wrenches.T * (weights / totals[cells])
        wrenches = np.array([np.bincount(cells, part, least.size) for part in weighted]).T
        twists = np.concatenate(self.kinematics.twists(bodies), axis=-1)
        by_tree = wrenches.reshape(*least.shape, 6) @ twists.swapaxes(1, 2) * self.moves
        return distances, self.kinematics.robot.coupling.reduced(by_tree)
