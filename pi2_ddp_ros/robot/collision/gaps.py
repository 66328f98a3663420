"""Clearances: the tool's floor and box, and the gaps between the arm and an obstacle."""

from abc import ABC, abstractmethod

import numpy as np

from ...errors import ConfigError
from ...policy import Array
from ..kinematics import Kinematics, cross
from ..limits import random_positions
from .cover import Covers
from .shapes import Shape
from .spheres import SphereSet, balls

ROOM = 0.015  # m that the spheres are to show at postures known to be free
DENSE_POINTS = 40_000  # on a body whose cover is refined
CHUNK = 128  # positions at a time, which bounds the memory


class ToolBounds:
    """The distances of the tool's tip from the walls of a box; a side may be open."""

    def __init__(self, name: str, kinematics: Kinematics, lower: Array, upper: Array) -> None:
        self.name, self.kinematics, self.lower, self.upper = name, kinematics, lower, upper
        closed = np.isfinite(offsets := np.r_[lower, -upper])
        self.normals, self.offsets = np.r_[np.eye(3), -np.eye(3)][closed], offsets[closed]
        sides = [f"{axis} = {at:g}" for axis, at in zip("xyzxyz", np.r_[lower, upper], strict=True)]
        self.labels = [f"the tool past {name} ({sides[i]})" for i in np.flatnonzero(closed)]

    def distances(self, q: Array) -> Array:
        return self.kinematics.position(q) @ self.normals.T - self.offsets

    def linearize(self, q: Array) -> tuple[Array, Array]:
        return self.distances(q), self.normals @ self.kinematics.jacobian(q)[0]


class Gaps(ABC):
    """One distance for each group of many gaps: a smooth least, which never overstates it."""

    name: str
    labels: list[str]  # what a negative distance means, one a group
    softness = 0.002  # m; a distance blends those of the spheres about this near the least

    def __init__(self, kinematics: Kinematics, cover: SphereSet, groups: Array) -> None:
        """`groups` (G,) has equal numbers, side by side, for the gaps of one group."""
        self.kinematics, self.cover = kinematics, cover
        begins = np.diff(groups, prepend=-1) != 0
        self.firsts, self.group = np.flatnonzero(begins), np.cumsum(begins) - 1

    @abstractmethod
    def gaps(self, centers: Array) -> Array:
        """The gaps (B, G), given the spheres' centres (B, S, 3)."""

    @abstractmethod
    def widening(self, centers: Array, rows: Array, gaps: Array) -> tuple[Array, Array]:
        """For some gaps at some rows: a point (P, 3), and the way (P, 3) it moves to widen them."""

    # (groups, n): 1 where a joint moves that point, -1 where it moves the other side instead
    moves: Array

    def distances(self, q: Array) -> Array:
        return self._chunked(q, linearize=False)[0]

    def linearize(self, q: Array) -> tuple[Array, Array]:
        distances, jacobian = self._chunked(q, linearize=True)
        return distances, jacobian

    def _chunked(self, q: Array, *, linearize: bool) -> list[Array]:
        rows = q.reshape(-1, q.shape[-1])
        done = [self._least(rows[i : i + CHUNK], linearize) for i in range(0, len(rows), CHUNK)]
        joined = (np.concatenate(parts) for parts in zip(*done, strict=True))
        return [array.reshape(q.shape[:-1] + array.shape[1:]) for array in joined]

    def _least(self, q: Array, linearize: bool) -> tuple[Array, ...]:
        bodies = self.kinematics.bodies(q)
        centers = self.cover.placed(bodies)
        gaps = self.gaps(centers)
        least = np.minimum.reduceat(gaps, self.firsts, axis=1)
        # Only the few gaps near the least of their group count.
        near = gaps < (least + 12 * self.softness).take(self.group, axis=1)
        rows, columns = np.divmod(np.flatnonzero(near), gaps.shape[1])
        cells = rows * least.shape[1] + self.group[columns]
        shares = np.exp((least.take(cells) - gaps[rows, columns]) / self.softness)
        totals = np.maximum(np.bincount(cells, shares, least.size), 1)
        distances = least - self.softness * np.log(totals).reshape(least.shape)
        if not linearize:
            return (distances,)
        points, ways = self.widening(centers, rows, columns)
        pushes = np.concatenate([ways, cross(points, ways)], axis=1).T * (shares / totals[cells])
        wrenches = np.array([np.bincount(cells, push, least.size) for push in pushes]).T
        twists = np.concatenate(self.kinematics.twists(bodies), axis=-1)
        return distances, wrenches.reshape(*least.shape, 6) @ twists.swapaxes(1, 2) * self.moves


class ObstacleGaps(Gaps):
    """The distance of each moving body from one obstacle."""

    def __init__(self, kinematics: Kinematics, cover: SphereSet, shape: Shape) -> None:
        self.name, self.shape = shape.name, shape
        self.visits: dict[int, list[Array]] = {}  # the poses at which each body comes close
        self._take(kinematics, cover)

    def _take(self, kinematics: Kinematics, cover: SphereSet) -> None:
        poses = kinematics.bodies(random_positions(kinematics.robot.limits, 200))
        gaps = self.shape.distance(cover.placed(poses)) - cover.radii
        # Spheres that can never get clear are where the arm is mounted.
        free = gaps.max(axis=0) > 0.01
        if not free[cover.body == kinematics.tool.body].all():
            raise ConfigError("type: expected an obstacle that the arm can be outside of")
        super().__init__(kinematics, cover[free], cover.body[free])
        self.bodies = self.cover.body[self.firsts]
        self.moves = kinematics.moves[self.bodies]
        self.labels = [
            f"{kinematics.body_name(body)} in the obstacle {self.name}" for body in self.bodies
        ]

    def refine(self, covers: Covers, q: Array) -> None:
        """Use more and smaller spheres where these hide the room that there is at q (n,)."""
        poses = self.kinematics.bodies(q)
        for body in self.bodies[self.distances(q) < ROOM].tolist():
            if body not in covers.faces:
                continue
            points = covers.surface(body, DENSE_POINTS)
            if self._distances(points, poses[body]).min() > 0:
                self.visits.setdefault(body, []).append(poses[body])
                self.softness = Gaps.softness / 8  # or blending so many would use up the room
                self._take(self.kinematics, self.cover.replacing(body, self._balls(body, points)))

    def _balls(self, body: int, points: Array) -> Array:
        poses = np.array(self.visits[body])
        least = np.array([self._distances(points, pose).min() for pose in poses])
        wanted = np.minimum(0.85 * least, 1.2 * ROOM)
        return balls(points, lambda at, radius: radius + max(wanted - self._distances(at, poses)))

    def _distances(self, points: Array, pose: Array) -> Array:
        """Of points (P, 3) in a body at one pose, or of one point at several poses."""
        return self.shape.distance(points @ pose[..., :3, :3].swapaxes(-1, -2) + pose[..., :3, 3])

    def gaps(self, centers: Array) -> Array:
        return self.shape.distance(centers) - self.cover.radii

    def widening(self, centers: Array, rows: Array, gaps: Array) -> tuple[Array, Array]:
        points = centers[rows, gaps]
        return points, self.shape.outward(points)
