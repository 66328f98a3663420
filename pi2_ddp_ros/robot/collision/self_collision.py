"""The distances between an arm's own links."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np
import pinocchio as pin

from ...errors import ConfigError
from ...policy import Array
from ..limits import middle, random_positions
from ..margins import GUARD
from .distances import ROOM, SOFTNESS, SphereDistances
from .geometry import LinkGeometry
from .shapes import length, unit

SAMPLES = 400  # postures at which the spheres are compared with the URDF's own shapes
NESTED_SAMPLES = 9  # of those, at which shapes that are always near are tested for a gap
USUAL = 0.03  # the share of free postures at which two spheres may show less


@dataclass(frozen=True, eq=False)
class SelfDistances(SphereDistances):
    """One distance for each pair of bodies that can collide."""

    geometry: LinkGeometry
    pairs: Array  # (2, G) of spheres
    reach: Array  # (G,) m between the centres at which each pair counts as touching

    def __post_init__(self) -> None:
        self.reach.setflags(write=False)

    @classmethod
    def find(cls, geometry: LinkGeometry, may_touch: Iterable[set[int]]) -> SelfDistances | None:
        """Leave out neighbours, and the bodies that never meet or that overlap by design."""
        kinematics, spheres = geometry.kinematics, geometry.collision_spheres
        limits = kinematics.robot.limits
        if geometry.unscaled:
            raise ConfigError.at("robot.urdf", geometry.unscaled, ("robot.self_collision",))
        skipped = [*may_touch, *({body, up} for body, up in enumerate(kinematics.parents))]
        of_body = {
            body: np.flatnonzero(spheres.body == body) for body in set(spheres.body.tolist())
        }
        candidates = [pair for pair in combinations(sorted(of_body), 2) if set(pair) not in skipped]
        if not candidates:
            return None
        q, pairs, reaches = np.r_[[middle(limits)], random_positions(limits, SAMPLES)], [], []
        centers = spheres.placed(kinematics.bodies(q))
        overlapping = 0
        for bodies in candidates:
            a, b = (of_body[body] for body in bodies)
            squares = _squared_distances(centers[:, a], centers[:, b]).reshape(len(q), -1)
            reach = (spheres.radii[a, None] + spheres.radii[b]).ravel()
            near = squares < (reach + ROOM) ** 2
            used, suspect = np.flatnonzero(near.any(axis=0)), near.any(axis=1)
            touching = np.zeros(len(q), bool)
            shapes = ExactShapes(geometry, bodies)
            touching[suspect] = shapes.touch(q[suspect])
            by_design = touching.mean() > 0.5 or (touching[0] and touching.mean() > 0.25)
            if not by_design and suspect.mean() > 0.5 and touching.any():
                # The guard would never let go of two that turn in each other, as in some wrists.
                by_design = np.mean(shapes.touch(q[:NESTED_SAMPLES], GUARD.clearance)) > 0.5
            overlapping += bool(by_design)
            if len(used) and not by_design and (touching.any() or suspect.mean() < 0.5):
                pairs.append([a[used // len(b)], b[used % len(b)]])
                reaches.append(_fitted(reach[used], np.sqrt(np.abs(squares[:, used])), touching))
        if overlapping and not pairs:
            geometry.cautions.append(
                "robot.urdf: no links are kept apart, because the collision shapes of all that can "
                "meet overlap in most postures. Check their sizes and origins."
            )
        if not pairs:
            return None
        table = np.concatenate(pairs, axis=1), np.concatenate(reaches)
        return cls("self-collision", kinematics, spheres, SOFTNESS, geometry, *table)

    @property
    def keys(self) -> Array:
        first, second = self.spheres.body[self.pairs]
        return first * (self.kinematics.base + 1) + second

    @cached_property
    def bodies(self) -> Array:
        """(groups, 2)."""
        return self.spheres.body[self.pairs[:, self.firsts]].T

    @cached_property
    def moves(self) -> Array:
        return np.subtract(*self.kinematics.moves[self.bodies.T].astype(float))

    @property
    def labels(self) -> list[str]:
        return [" against ".join(map(self.kinematics.body_name, pair)) for pair in self.bodies]

    def pair_distances(self, centers: Array) -> Array:
        rows = np.ascontiguousarray(centers.transpose(1, 2, 0))  # the quickest layout to pick from
        between = rows.take(self.pairs[0], axis=0)
        between -= rows.take(self.pairs[1], axis=0)
        return np.sqrt(np.einsum("gib,gib->bg", between, between)) - self.reach

    def witnesses(self, centers: Array, rows: Array, pairs: Array) -> tuple[Array, Array]:
        points = centers[rows, self.pairs[0, pairs]]
        return points, unit(points - centers[rows, self.pairs[1, pairs]])

    def admitting(self, q: Array) -> SelfDistances:
        """With the spheres that overlap at q (n,) shrunk, as far as the true shapes are apart."""
        result = self
        for group in np.flatnonzero(self.distances(q) < ROOM).tolist():
            room = min(ExactShapes(self.geometry, self.bodies[group]).distance(q), ROOM)
            if room > 0:
                centers = self.spheres.placed(self.kinematics.bodies(q[None]))
                result = result._shrunk(group, room - result.pair_distances(centers)[0])
                # The soft minimum of many pairs lies below each. It is to show most of the room.
                result = result._shrunk(group, 0.9 * room - result.distances(q)[group])
        return result

    def _shrunk(self, group: int, by: Array | float) -> SelfDistances:
        return replace(self, reach=self.reach - np.where(self.group == group, np.maximum(by, 0), 0))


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


class ExactShapes:
    """The URDF's own shapes of two bodies: exact, but too slow for planning."""

    def __init__(self, geometry: LinkGeometry, bodies: Iterable[int]) -> None:
        self.robot, self.model = geometry.kinematics.robot, pin.GeometryModel()
        body_of, shapes = (
            geometry.kinematics.body_of_joint,
            geometry.collision_model.geometryObjects,
        )
        sides = [
            [self.model.addGeometryObject(s) for s in shapes if body_of[s.parentJoint] == body]
            for body in bodies
        ]
        for pair in product(*sides):
            self.model.addCollisionPair(pin.CollisionPair(*pair))
        self.data = pin.GeometryData(self.model)

    def touch(self, q: Array, margin: float = 0.0) -> list[bool]:
        """Whether they come within `margin` m of each other, at each of the positions (P, n)."""
        for request in self.data.collisionRequests:
            request.security_margin = margin
        arguments = self.robot.model, self.robot.data, self.model, self.data
        rows = self.robot.coupling.positions(q)[:, self.robot.to_model]
        return [pin.computeCollisions(*arguments, row, True) for row in rows]

    def distance(self, q: Array) -> float:
        if self.touch(q[None])[0]:
            return 0.0
        pin.computeDistances(self.model, self.data)
        return float(min(result.min_distance for result in self.data.distanceResults))
