"""Keeping the whole arm away from spheres, boxes and planes."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..config.schema import REQUIRED, angles, coordinates, direction, point, positive, setting
from ..config.terms import TermSettings
from ..policy import Array
from ..robot import Clearance
from ..robot.collision.obstacles import ObstacleDistances
from ..robot.collision.shapes import Box, Plane, Shape, Sphere
from ..robot.kinematics import rotation
from .scene import Scene
from .term import Miss, Stages, Term

GRAZING = 0.1  # the share of a motion for which using up the margin costs as much as a plain move


@dataclass(frozen=True)
class Obstacle(TermSettings):
    """The shape belongs to the Arm, which keeps clear of it; the term prices coming near."""

    margin: float = setting(0.02, positive, "Coming nearer than this costs, m.")
    weight: float | None = setting(None, positive, "A raw weight for each step inside the margin.")

    @abstractmethod
    def shape(self, name: str) -> Shape: ...

    def build(self, scene: Scene) -> Term:
        obstacles = {c.name: c for c in scene.arm.clearances if isinstance(c, ObstacleDistances)}
        return KeepAway(obstacles[scene.name], self.margin, self.weight)


@dataclass(frozen=True)
class SphereObstacle(Obstacle):
    """A ball that no link may touch."""

    center: tuple[float, ...] = setting(REQUIRED, point, "Its centre [x, y, z], m.")
    radius: float = setting(REQUIRED, positive, "Its radius, m.")

    def shape(self, name: str) -> Shape:
        return Sphere(name, np.array(self.center), self.radius)


@dataclass(frozen=True)
class BoxObstacle(Obstacle):
    """A box that no link may touch."""

    center: tuple[float, ...] = setting(REQUIRED, point, "Its centre [x, y, z], m.")
    size: tuple[float, ...] = setting(
        REQUIRED, coordinates("x", "y", "z", low=0), "The lengths of its three sides, m."
    )
    orientation: tuple[float, ...] = setting((0.0, 0.0, 0.0), angles, "Roll, pitch and yaw, rad.")

    def shape(self, name: str) -> Shape:
        return Box(name, np.array(self.center), np.array(self.size), rotation(self.orientation))


@dataclass(frozen=True)
class PlaneObstacle(Obstacle):
    """A table or a wall that no link may cross. The arm may be mounted on it."""

    point: tuple[float, ...] = setting(REQUIRED, point, "Any point on it [x, y, z], m.")
    normal: tuple[float, ...] = setting((0.0, 0.0, 1.0), direction, "Points to the free side.")

    def shape(self, name: str) -> Shape:
        return Plane(
            name, np.array(self.point), np.divide(self.normal, np.linalg.norm(self.normal))
        )


def obstacle_shapes(terms: Mapping[str, TermSettings]) -> list[Shape]:
    return [term.shape(name) for name, term in terms.items() if isinstance(term, Obstacle)]


class KeepAway(Term):
    """1/2 w d², for the depth d of each link inside the margin.

    The planner and the guard rule out contact itself.
    """

    def __init__(self, clearance: Clearance, margin: float, raw: float | None) -> None:
        self.clearance, self.margin, self.raw = clearance, margin, raw

    def calibrate(self, effort: Array, unit: float) -> None:
        self.unit = unit

    def _weight(self, stages: Stages) -> float:
        return self.raw or 2 / GRAZING * self.unit / (stages.x.shape[-2] * self.margin**2)

    def step_costs(self, stages: Stages) -> Array:
        depths = np.maximum(self.margin - self.clearance.distances(stages.q), 0)
        return 0.5 * self._weight(stages) * (depths**2).sum(axis=-1)

    def quadratic(self, stages: Stages) -> tuple[Array, Array]:
        distances, jacobian = self.clearance.linearize(stages.q)
        depths, n = np.maximum(self.margin - distances, 0), jacobian.shape[-1]
        weighted = jacobian.swapaxes(1, 2) * (self._weight(stages) * (depths > 0))[:, None]
        gradient, hessian = stages.zeros()
        gradient[:, :n] = -(weighted @ depths[..., None])[..., 0]
        hessian[:, :n, :n] = weighted @ jacobian
        return gradient, hessian

    def misses(self, x: Array) -> list[Miss]:
        least = self.clearance.distances(x[:, : x.shape[1] // 2]).min(initial=self.margin)
        return [
            Miss(f"{self.clearance.name} margin used", float(self.margin - least), "m", self.margin)
        ]
