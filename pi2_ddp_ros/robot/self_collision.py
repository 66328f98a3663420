"""The gaps between an arm's own links."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations, product

import numpy as np
import pinocchio as pin

from ..policy import Array
from .cover import Covers
from .gaps import Gaps
from .shapes import length, unit
from .urdf import random_positions

SAMPLES = 500  # postures that decide which links can meet at all
NEAR = 0.02  # m


class SelfGaps(Gaps):
    """One distance for each pair of bodies that can collide."""

    name = "self-collision"

    def __init__(self, covers: Covers, pairs: Array) -> None:
        """`pairs` (2, G) holds the two spheres of each gap, grouped by their bodies."""
        kinematics, cover = covers.kinematics, covers.collision
        self.exact = _Exact(covers)
        self.a, self.b = pairs
        self.flat = self.a * len(cover.body) + self.b
        self.reach = cover.radii[self.a] + cover.radii[self.b]
        ends = cover.body[pairs]
        super().__init__(kinematics, cover, ends[0] * (kinematics.n + 1) + ends[1])
        self.bodies = ends[:, self.firsts].T
        self.moves = np.subtract(*kinematics.moves[self.bodies.T].astype(float))
        self.labels = [" against ".join(map(kinematics.body_name, pair)) for pair in self.bodies]

    @classmethod
    def find(cls, covers: Covers, may_touch: Iterable[set[int]]) -> SelfGaps | None:
        """Leave out neighbours, and the bodies whose true shapes touch always or never."""
        kinematics, cover = covers.kinematics, covers.collision
        skipped = [*may_touch, *({body, up} for body, up in enumerate(kinematics.parents))]
        spheres = {body: np.flatnonzero(cover.body == body) for body in set(cover.body.tolist())}
        candidates = [pair for pair in combinations(sorted(spheres), 2) if set(pair) not in skipped]
        if not candidates:
            return None
        q, exact, kept = random_positions(kinematics.robot.limits, SAMPLES), _Exact(covers), []
        centers = cover.placed(kinematics.bodies(q)).astype(np.float32)
        for pair in candidates:
            a, b = spheres[pair[0]], spheres[pair[1]]
            gaps = np.sqrt(np.maximum(_squared_distances(centers[:, a], centers[:, b]), 0))
            gaps -= cover.radii[a, None] + cover.radii[b]
            least = gaps.reshape(SAMPLES, -1).min(axis=1)
            order = least.argsort()
            deepest = [i for i in order[[0, 1, 2, 4, 8, 16, 32]] if least[i] < 0]
            usual = order[int(0.8 * SAMPLES)]
            if least[order[0]] > NEAR or (least[usual] < 0 and exact.collide(q[usual], pair)):
                continue
            # Spheres that meet rarely may hide a contact that no sample shows, so they stay.
            if len(deepest) < 7 or any(exact.collide(q[i], pair) for i in deepest):
                rows, columns = np.nonzero(gaps.min(axis=0) < NEAR)
                kept.append([a[rows], b[columns]])
        return cls(covers, np.concatenate(kept, axis=1)) if kept else None

    def admit(self, q: Array) -> None:
        """Shrink the spheres that overlap at q (n,), as far as the true shapes are apart there."""
        for group in np.flatnonzero(self.distances(q) < NEAR):
            room = min(self.exact.distance(q, self.bodies[group]), NEAR)
            if room > 0:
                mine = self.group == group
                gaps = self.gaps(self.cover.placed(self.kinematics.bodies(q[None])))[0]
                self.reach[mine] -= np.maximum(room - gaps[mine], 0)
                self.reach[mine] -= max(room / 2 - self.distances(q)[group], 0)

    def gaps(self, centers: Array) -> Array:
        squares = _squared_distances(centers, centers).reshape(len(centers), -1).take(self.flat, 1)
        return np.sqrt(np.abs(squares, out=squares), out=squares) - self.reach

    def widening(self, centers: Array, rows: Array, gaps: Array) -> tuple[Array, Array]:
        points = centers[rows, self.a[gaps]]
        return points, unit(points - centers[rows, self.b[gaps]])


def _squared_distances(a: Array, b: Array) -> Array:
    """(B, S, T) between points (B, S, 3) and (B, T, 3), as one product: |a|² - 2 a·b + |b|²."""
    left, right = np.ones((*a.shape[:2], 5), a.dtype), np.ones((len(b), 5, b.shape[1]), b.dtype)
    left[..., :3], left[..., 3] = -2 * a, length(a) ** 2
    right[:, :3], right[:, 4] = b.swapaxes(1, 2), length(b) ** 2
    return left @ right


class _Exact:
    """The URDF's own shapes: too slow for a motion, but right about a single posture."""

    def __init__(self, covers: Covers) -> None:
        self.kinematics, self.shapes = covers.kinematics, covers.collision_model

    def collide(self, q: Array, bodies: Iterable[int]) -> bool:
        model, data = self._placed(q, bodies)
        return bool(pin.computeCollisions(model, data, True))

    def distance(self, q: Array, bodies: Iterable[int]) -> float:
        model, data = self._placed(q, bodies)
        pin.computeDistances(model, data)
        return float(min(result.min_distance for result in data.distanceResults))

    def _placed(
        self, q: Array, bodies: Iterable[int]
    ) -> tuple[pin.GeometryModel, pin.GeometryData]:
        robot, model = self.kinematics.robot, self.shapes
        owners = [self.kinematics.body_of_joint[s.parentJoint] for s in model.geometryObjects]
        model.removeAllCollisionPairs()
        for pair in product(*(np.flatnonzero(np.equal(owners, body)).tolist() for body in bodies)):
            model.addCollisionPair(pin.CollisionPair(*pair))
        data = pin.GeometryData(model)
        pin.updateGeometryPlacements(robot.model, robot.data, model, data, q[robot.to_model])
        return model, data
