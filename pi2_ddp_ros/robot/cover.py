"""An arm's links, covered with spheres, whose distances are cheap for whole batches."""

from __future__ import annotations

import logging
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import pinocchio as pin

from ..config.files import locate
from ..errors import ConfigError
from ..policy import Array
from .description import Description, read_numbers
from .kinematics import Kinematics, rotation
from .shapes import length

SPHERES_PER_BODY = 14
SURFACE_POINTS = 1500  # of each body
BARE_RADIUS = 0.05  # m, of a body whose shape the URDF does not tell


@dataclass(frozen=True)
class Cover:
    """Spheres, sorted by the body that carries them."""

    body: Array  # (S,)
    centers: Array  # (S, 3) in the body's frame
    radii: Array  # (S,)

    def __getitem__(self, rows: Array) -> Cover:
        return Cover(self.body[rows], self.centers[rows], self.radii[rows])

    def placed(self, bodies: Array) -> Array:
        """The centres (B, S, 3), given the bodies' poses (B, n + 1, 4, 4)."""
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


class Covers:
    """Reads the URDF's shapes when they are first needed. Meshes that are not found are skipped."""

    def __init__(self, description: Description, kinematics: Kinematics) -> None:
        self.description, self.kinematics = description, kinematics

    @cached_property
    def collision_model(self) -> pin.GeometryModel:
        return self._read("collision", self.description.links)

    @cached_property
    def collision(self) -> Cover:
        """The bodies that have collision geometry."""
        return _cover({body: _scatter(faces) for body, faces in self._collision_faces.items()})

    @cached_property
    def faces(self) -> dict[int, Array]:
        """Triangles (T, 3, 3) in each body's frame: its collision geometry, else its visuals."""
        links, solid = self.kinematics.links, self._collision_faces
        bare = [name for name, link in links.items() if link.body not in solid]
        return solid | self._faces(self._read("visual", bare))

    @cached_property
    def whole(self) -> Cover:
        """Every body that moves. One whose shape is unknown is taken for a tube."""
        kinematics = self.kinematics
        surfaces = {body: _scatter(faces) for body, faces in self.faces.items()}
        for body in range(kinematics.n):
            if body not in surfaces:
                surfaces[body] = self._tubes(body)
        # The tool's tip may lie beyond all that the URDF draws.
        tool = kinematics.tool
        points = surfaces[tool.body]
        tip = tool.placement[:3, 3]
        stem = np.linspace(points[length(points - tip).argmin()], tip, 50)
        surfaces[tool.body] = np.r_[points, stem]
        surfaces.pop(kinematics.n, None)
        return _cover(surfaces)

    @cached_property
    def _collision_faces(self) -> dict[int, Array]:
        return self._faces(self.collision_model)

    def _read(self, tag: str, links: list[str]) -> pin.GeometryModel:
        """The `tag` elements of some links, as Pinocchio's collision geometry."""
        geometry, skipped = pin.GeometryModel(), []
        for link in self.description.root.findall("link"):
            name = link.get("name", "")
            for element in link.findall(tag) if name in links else ():
                try:
                    shape = _shape(element, self.description.path.parent)
                    xyz, rpy = (read_numbers(element, "origin", a, "0 0 0") for a in ("xyz", "rpy"))
                except ConfigError as error:
                    raise ConfigError(f"robot.urdf: the {tag} of link {name}: {error}") from None
                if shape is None:
                    skipped.append(name)
                else:
                    frame = self.kinematics.links[name]
                    joint = self.kinematics.body_of_joint.index(frame.body)
                    pose = pin.SE3(frame.placement) * pin.SE3(rotation(tuple(rpy)), np.array(xyz))
                    geometry.addGeometryObject(pin.GeometryObject(name, joint, pose, shape))
        if skipped and tag == "collision":
            logging.getLogger(__name__).warning(
                "The collision meshes of %s cannot be found or read, so they are not kept clear.",
                ", ".join(dict.fromkeys(skipped)),
            )
        return geometry

    def _faces(self, geometry: pin.GeometryModel) -> dict[int, Array]:
        triangles: dict[int, list[Array]] = {}
        for item in geometry.geometryObjects:
            local = _triangles(item.geometry) @ item.placement.rotation.T
            body = self.kinematics.body_of_joint[item.parentJoint]
            triangles.setdefault(body, []).append(local + item.placement.translation)
        return {body: np.concatenate(parts) for body, parts in triangles.items()}

    def _tubes(self, body: int) -> Array:
        """Points round the lines from a body's joint to its links and to the next joints."""
        kinematics = self.kinematics
        poses = kinematics.bodies(np.zeros(kinematics.n))
        ends = [link.placement[:3, 3] for link in kinematics.links.values() if link.body == body]
        for child in np.flatnonzero(np.equal(kinematics.parents, body)):
            ends.append(np.linalg.solve(poses[body], poses[child])[:3, 3])
        lines = np.linspace(0, ends, 30).reshape(-1, 1, 3)
        return (lines + BARE_RADIUS * np.r_[np.eye(3), -np.eye(3)]).reshape(-1, 3)


def _shape(element: Element, folder: Path) -> Any:
    """A <collision> or <visual> as a shape; None for a mesh that cannot be found or read."""
    # The collision library is named coal, or hppfcl in older releases of Pinocchio.
    coal = import_module("coal" if find_spec("coal") else "hppfcl")
    kind = next(element.iterfind("geometry/*"), element)

    def read(attribute: str, default: str = "0") -> list[float]:
        return read_numbers(element, f"geometry/{kind.tag}", attribute, default)

    if kind.tag == "box":
        return coal.Box(*read("size", "0 0 0"))
    if kind.tag == "sphere":
        return coal.Sphere(*read("radius"))
    if kind.tag == "cylinder":
        return coal.Cylinder(*read("radius"), *read("length"))
    if kind.tag == "capsule":
        return coal.Cylinder(*read("radius"), read("length")[0] + 2 * read("radius")[0])
    path = locate(kind.get("filename", "").replace("\\", "/"), folder)
    scale = np.array(read("scale", "1 1 1"))
    with suppress(ValueError, RuntimeError):
        if os.path.isfile(path) and (mesh := coal.MeshLoader().load(str(path), scale)).num_tris:
            return mesh
    return None


def _triangles(shape: Any) -> Array:
    """The surface (T, 3, 3) of one of Pinocchio's collision shapes."""
    if hasattr(shape, "tri_indices"):
        faces = map(shape.tri_indices, range(shape.num_tris))
        return np.asarray(shape.vertices())[[(face[0], face[1], face[2]) for face in faces]]
    # The primitives are all outlines turned about z: a box's in four steps.
    if hasattr(shape, "halfSide"):
        sides, scale = 4, shape.halfSide * [np.sqrt(2), np.sqrt(2), 1]
    else:
        sides, scale = 24, [shape.radius, shape.radius, getattr(shape, "halfLength", shape.radius)]
    radius, z = np.array([0, 1, 1, 0]), np.array([-1, -1, 1, 1])
    if not hasattr(shape, "halfSide") and not hasattr(shape, "halfLength"):
        radius, z = np.sin(latitude := np.linspace(0, np.pi, 13)), np.cos(latitude)
    angle = (np.arange(sides + 1)[:, None] + 0.5) * 2 * np.pi / sides
    grid = np.dstack([radius * np.cos(angle), radius * np.sin(angle), z + 0 * angle]) * scale
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    return np.array([np.stack(corners, axis=2) for corners in ((a, b, c), (a, c, d))]).reshape(
        -1, 3, 3
    )


def _scatter(triangles: Array) -> Array:
    """Points spread over triangles, with a corner for each place that has corners."""
    random = np.random.default_rng(0)
    areas = length(np.cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1))) + 1e-15
    chosen = triangles[random.choice(len(areas), SURFACE_POINTS, p=areas / areas.sum())]
    inner = (random.dirichlet(np.ones(3), SURFACE_POINTS)[:, None] @ chosen)[:, 0]
    corners = triangles.reshape(-1, 3)
    cells = np.round(corners / (np.ptp(corners, axis=0).max() / 100 + 1e-9)) @ [1, 1e3, 1e6]
    return np.r_[inner, corners[np.unique(cells, return_index=True)[1]]]


def _cover(surfaces: dict[int, Array]) -> Cover:
    rows = [(body, *ball) for body in sorted(surfaces) for ball in _balls(surfaces[body])]
    table = np.array(rows).reshape(-1, 5)
    return Cover(table[:, 0].astype(int), table[:, 1:4], table[:, 4])


def _balls(points: Array) -> list[Array]:
    """Spheres (x, y, z, radius) that contain the points: halve whichever part gains the most."""
    _, axes = np.linalg.eigh(np.cov(points.T))
    upright = min(np.eye(3), axes, key=lambda turn: np.ptp(points @ turn, axis=0).prod())
    parts = [_Part(np.ascontiguousarray((points @ upright).T))]
    while len(parts) < SPHERES_PER_BODY:
        part = max(parts, key=lambda part: part.gain)
        if part.gain < max(0.002, 0.06 * part.radius):
            break
        parts.remove(part)
        parts += part.halves
    # The sampled points may just miss the surface's furthest ones.
    return [np.r_[upright @ part.center, 1.02 * part.radius + 0.001] for part in parts]


class _Part:
    def __init__(self, points: Array) -> None:
        self.points = points  # (3, P)
        self.center = (points.min(axis=1) + points.max(axis=1)) / 2
        self.radius = float(length(points.T - self.center).max())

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
