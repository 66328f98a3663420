"""The distances between an arm's links and an obstacle."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...errors import ConfigError
from ...policy import Array
from ..kinematics import Kinematics
from ..limits import random_positions
from .distances import ROOM, SOFTNESS, SphereDistances
from .geometry import LinkGeometry
from .shapes import Shape
from .spheres import SphereSet, balls

DENSE_POINTS = 40_000  # on a body whose spheres are refined
FINE_SOFTNESS = SOFTNESS / 8  # m; blending so many small spheres would else use up the room
MOUNTED = 0.01  # m; a sphere that never gets further from the obstacle is where the arm stands


@dataclass(frozen=True, eq=False)
class ObstacleDistances(SphereDistances):
    """The distance of each moving body from one obstacle."""

    geometry: LinkGeometry
    shape: Shape
    close_poses: tuple[tuple[int, Array], ...] = ()  # each body and pose that was refined for

    @classmethod
    def between(cls, geometry: LinkGeometry, shape: Shape) -> ObstacleDistances:
        spheres = _unmounted(geometry.kinematics, geometry.spheres, shape)
        return cls(shape.name, geometry.kinematics, spheres, SOFTNESS, geometry, shape)

    @property
    def keys(self) -> Array:
        return self.spheres.body

    @cached_property
    def bodies(self) -> Array:
        return self.spheres.body[self.firsts]

    @cached_property
    def moves(self) -> Array:
        return self.kinematics.moves[self.bodies]

    @property
    def labels(self) -> list[str]:
        links = map(self.kinematics.body_name, self.bodies)
        return [f"{link} in the obstacle {self.name}" for link in links]

    def pair_distances(self, centers: Array) -> Array:
        return self.shape.distance(centers) - self.spheres.radii

    def witnesses(self, centers: Array, rows: Array, pairs: Array) -> tuple[Array, Array]:
        points = centers[rows, pairs]
        return points, self.shape.outward(points)

    def refined(self, q: Array) -> ObstacleDistances:
        """With more and smaller spheres where these hide the room that there is at q (n,)."""
        poses, result = self.kinematics.bodies(q), self
        for body in self.bodies[self.distances(q) < ROOM].tolist():
            if body in self.geometry.faces:
                result = result._refined_body(body, poses[body])
        return result

    def _refined_body(self, body: int, pose: Array) -> ObstacleDistances:
        points = self.geometry.surface(body, DENSE_POINTS)
        if self._point_distances(points, pose).min() <= 0:
            return self  # it truly touches
        close_poses = (*self.close_poses, (body, pose))
        poses = np.array([each for owner, each in close_poses if owner == body])
        true = np.array([self._point_distances(points, each).min() for each in poses])
        # The spheres are to show most of the true distance, but need show little more than ROOM.
        wanted = np.minimum(0.85 * true, 1.2 * ROOM)

        def excess(center: Array, radius: float) -> float:
            return radius + float(max(wanted - self._point_distances(center, poses)))

        spheres = self.spheres.replacing(body, balls(points, excess))
        spheres = _unmounted(self.kinematics, spheres, self.shape)
        return replace(self, spheres=spheres, softness=FINE_SOFTNESS, close_poses=close_poses)

    def _point_distances(self, points: Array, pose: Array) -> Array:
        """Of points (P, 3) in a body at one pose, or of one point at several poses."""
        return self.shape.distance(points @ pose[..., :3, :3].swapaxes(-1, -2) + pose[..., :3, 3])


def _unmounted(kinematics: Kinematics, spheres: SphereSet, shape: Shape) -> SphereSet:
    """The spheres that can get clear of the shape."""
    poses = kinematics.bodies(random_positions(kinematics.robot.limits, 200))
    distances = shape.distance(spheres.placed(poses)) - spheres.radii
    free = distances.max(axis=0) > MOUNTED
    if not free[spheres.body == kinematics.tool.body].all():
        raise ConfigError.at("type", "expected an obstacle that the arm can be outside of")
    return spheres[free]
