"""The gaps between an arm's own links."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations, product

import numpy as np
import pinocchio as pin

from ...policy import Array
from ..limits import middle, random_positions
from .cover import Covers
from .gaps import ROOM, Gaps
from .shapes import length, unit

SAMPLES = 400  # postures at which the spheres are compared with the URDF's own shapes
USUAL = 0.03  # the share of free postures at which two spheres may show less


class SelfGaps(Gaps):
    """One distance for each pair of bodies that can collide."""

    name = "self-collision"

    def __init__(self, covers: Covers, pairs: Array, reach: Array) -> None:
        """Each gap lies between two spheres `pairs` (2, G), and closes at a distance `reach`."""
        kinematics, cover = covers.kinematics, covers.collision
        self.covers, self.reach = covers, reach
        self.a, self.b = pairs
        ends = cover.body[pairs]
        super().__init__(kinematics, cover, ends[0] * (kinematics.n + 1) + ends[1])
        self.bodies = ends[:, self.firsts].T
        self.moves = np.subtract(*kinematics.moves[self.bodies.T].astype(float))
        self.labels = [" against ".join(map(kinematics.body_name, pair)) for pair in self.bodies]

    @classmethod
    def find(cls, covers: Covers, may_touch: Iterable[set[int]]) -> SelfGaps | None:
        """Leave out neighbours, and the bodies that never meet or that overlap by design."""
        kinematics, cover, limits = (
            covers.kinematics,
            covers.collision,
            covers.kinematics.robot.limits,
        )
        skipped = [*may_touch, *({body, up} for body, up in enumerate(kinematics.parents))]
        spheres = {body: np.flatnonzero(cover.body == body) for body in set(cover.body.tolist())}
        candidates = [pair for pair in combinations(sorted(spheres), 2) if set(pair) not in skipped]
        if not candidates:
            return None
        q, pairs, reaches = np.r_[[middle(limits)], random_positions(limits, SAMPLES)], [], []
        centers = cover.placed(kinematics.bodies(q))
        for bodies in candidates:
            a, b = (spheres[body] for body in bodies)
            squares = _squared_distances(centers[:, a], centers[:, b]).reshape(len(q), -1)
            reach = (cover.radii[a, None] + cover.radii[b]).ravel()
            near = squares < (reach + ROOM) ** 2
            used, suspect = np.flatnonzero(near.any(axis=0)), near.any(axis=1)
            touching = np.zeros(len(q), bool)
            touching[suspect] = Shapes(covers, bodies).touch(q[suspect])
            by_design = touching.mean() > 0.5 or (touching[0] and touching.mean() > 0.25)
            if len(used) and not by_design and (touching.any() or suspect.mean() < 0.5):
                pairs.append([a[used // len(b)], b[used % len(b)]])
                reaches.append(_fitted(reach[used], np.sqrt(np.abs(squares[:, used])), touching))
        return (
            cls(covers, np.concatenate(pairs, axis=1), np.concatenate(reaches)) if pairs else None
        )

    def admit(self, q: Array) -> None:
        """Shrink the spheres that overlap at q (n,), as far as the true shapes are apart there."""
        for group in np.flatnonzero(self.distances(q) < ROOM):
            room = min(Shapes(self.covers, self.bodies[group]).distance(q), ROOM)
            if room > 0:
                mine = self.group == group
                gaps = self.gaps(self.cover.placed(self.kinematics.bodies(q[None])))[0]
                self.reach[mine] -= np.maximum(room - gaps[mine], 0)
                self.reach[mine] -= max(0.9 * room - self.distances(q)[group], 0)

    def gaps(self, centers: Array) -> Array:
        rows = np.ascontiguousarray(centers.transpose(1, 2, 0))  # the quickest layout to pick from
        between = rows.take(self.a, axis=0)
        between -= rows.take(self.b, axis=0)
        return np.sqrt(np.einsum("gib,gib->bg", between, between)) - self.reach

    def widening(self, centers: Array, rows: Array, gaps: Array) -> tuple[Array, Array]:
        points = centers[rows, self.a[gaps]]
        return points, unit(points - centers[rows, self.b[gaps]])


def _fitted(reach: Array, distances: Array, touching: Array) -> Array:
    """Shrink the pairs of spheres that overlap in ordinary use, as they do round a wrist.

    `distances` (P, G) are between their centres, at postures where the shapes are `touching` or
    not. Every such contact stays covered, by the pair that costs the fewest free postures.
    """
    free, contacts = np.sort(distances[~touching], axis=0), distances[touching]
    fitted = np.minimum(reach, free[int(USUAL * len(free))] - ROOM)
    for contact in contacts:
        needed = np.minimum(contact + 0.003, reach)
        if not (contact < fitted).any():
            lost = (free < needed + ROOM).sum(axis=0) + np.where(contact < reach, 0, np.inf)
            best = np.lexsort([needed - fitted, lost])[0]
            fitted[best] = max(fitted[best], needed[best])
    return fitted


def _squared_distances(a: Array, b: Array) -> Array:
    """(B, S, T) between points (B, S, 3) and (B, T, 3), as one product: |a|² - 2 a·b + |b|²."""
    left, right = np.ones((*a.shape[:2], 5)), np.ones((len(b), 5, b.shape[1]))
    left[..., :3], left[..., 3] = -2 * a, length(a) ** 2
    right[:, :3], right[:, 4] = b.swapaxes(1, 2), length(b) ** 2
    return left @ right


class Shapes:
    """The URDF's own shapes of two bodies: exact, but too slow for planning."""

    def __init__(self, covers: Covers, bodies: Iterable[int]) -> None:
        self.robot, self.model = covers.kinematics.robot, pin.GeometryModel()
        body_of, shapes = covers.kinematics.body_of_joint, covers.collision_model.geometryObjects
        sides = [
            [self.model.addGeometryObject(s) for s in shapes if body_of[s.parentJoint] == body]
            for body in bodies
        ]
        for pair in product(*sides):
            self.model.addCollisionPair(pin.CollisionPair(*pair))
        self.data = pin.GeometryData(self.model)

    def touch(self, q: Array) -> list[bool]:
        """Whether they collide at each of the positions (P, n)."""
        arguments = self.robot.model, self.robot.data, self.model, self.data
        return [pin.computeCollisions(*arguments, row, True) for row in q[:, self.robot.to_model]]

    def distance(self, q: Array) -> float:
        if self.touch(q[None])[0]:
            return 0.0
        pin.computeDistances(self.model, self.data)
        return float(min(result.min_distance for result in self.data.distanceResults))
