"""Obstacles, in the frame of the URDF's root link."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ...policy import Array

# Each `distance` gives signed distances (...) of points (..., 3), and `outward` their gradients.


@dataclass(frozen=True)
class Sphere:
    name: str
    center: Array
    radius: float

    def distance(self, points: Array) -> Array:
        return length(points - self.center) - self.radius

    def outward(self, points: Array) -> Array:
        return unit(points - self.center)


@dataclass(frozen=True)
class Box:
    name: str
    center: Array
    size: Array  # (3,) the full length of each side
    rotation: Array  # (3, 3); its columns are the box's axes

    def distance(self, points: Array) -> Array:
        beyond = np.abs((points - self.center) @ self.rotation) - self.size / 2
        return length(np.maximum(beyond, 0)) + np.minimum(beyond.max(axis=-1), 0)

    def outward(self, points: Array) -> Array:
        local = (points - self.center) @ self.rotation
        beyond = np.abs(local) - self.size / 2
        furthest = beyond.max(axis=-1, keepdims=True)
        away = unit(np.where(furthest > 0, np.maximum(beyond, 0), beyond == furthest))
        return np.copysign(away, local) @ self.rotation.T


@dataclass(frozen=True)
class Plane:
    name: str
    point: Array
    normal: Array  # of length 1, towards the free side

    def distance(self, points: Array) -> Array:
        return (points - self.point) @ self.normal

    def outward(self, points: Array) -> Array:
        return np.broadcast_to(self.normal, points.shape)


Shape: TypeAlias = Sphere | Box | Plane


def length(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(length(vectors), 1e-12)[..., None]
