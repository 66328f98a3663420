"""An arm's links: their shapes as the URDF gives them, and the spheres that cover them."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

from ...config.files import locate_mesh
from ...errors import ConfigError
from ...policy import Array
from ..description import Description
from ..kinematics import Kinematics
from .shapes import length
from .spheres import SphereSet, balls
from .urdf_shape import UrdfShape, read_shape

SURFACE_POINTS = 1500  # of each body
BARE_RADIUS = 0.05  # m, of a body whose shape the URDF does not tell
LONGEST_MESH = 20.0  # m; a longer one is in millimetres


class LinkGeometry:
    """Reads the URDF's shapes when they are first needed. Unusable meshes are skipped."""

    def __init__(self, description: Description, kinematics: Kinematics) -> None:
        self.description, self.kinematics = description, kinematics
        self.cautions: list[str] = []  # about what has been read so far
        self.unscaled: str | None = None  # why some collision meshes must be in millimetres

    @cached_property
    def collision_model(self) -> pin.GeometryModel:
        return self._read("collision", self.description.links)

    @cached_property
    def collision_spheres(self) -> SphereSet:
        """The bodies that have collision geometry."""
        return _sphere_set({body: _scatter(faces) for body, faces in self._collision_faces.items()})

    @cached_property
    def faces(self) -> dict[int, Array]:
        """Triangles (T, 3, 3) in each body's frame: its collision geometry, else its visuals."""
        links, solid = self.kinematics.links, self._collision_faces
        bare = [name for name, link in links.items() if link.body not in solid]
        return solid | self._faces(self._read("visual", bare))

    @cached_property
    def spheres(self) -> SphereSet:
        """Every body that moves. One whose shape is unknown is taken for a tube."""
        return _sphere_set({body: self.surface(body) for body in range(self.kinematics.base)})

    def surface(self, body: int, count: int = SURFACE_POINTS) -> Array:
        """Points on a body, in its frame."""
        points = _scatter(self.faces[body], count) if body in self.faces else self._tubes(body)
        if body != self.kinematics.tool.body:
            return points
        # The tool's tip may lie beyond all that the URDF draws.
        tip = self.kinematics.tool.placement[:3, 3]
        return np.r_[points, np.linspace(points[length(points - tip).argmin()], tip, count // 30)]

    @cached_property
    def _collision_faces(self) -> dict[int, Array]:
        return self._faces(self.collision_model)

    def _read(self, tag: str, links: list[str]) -> pin.GeometryModel:
        """The `tag` elements of some links, as Pinocchio's collision geometry."""
        geometry, skipped, oversized = pin.GeometryModel(), {}, {}
        for link in self.description.root.findall("link"):
            name = link.get("name", "")
            for element in link.findall(tag) if name in links else ():
                try:
                    given = read_shape(element)
                    shape = _coal_shape(given, self.description.path.parent)
                except ConfigError as error:
                    raise ConfigError.at(
                        "robot.urdf", f"the {tag} of link {name}: {error}"
                    ) from None
                if shape is None:
                    skipped[name] = given.filename
                elif given.kind == "mesh" and (size := _longest_side(shape)) > LONGEST_MESH:
                    oversized[name] = size
                else:
                    frame = self.kinematics.links[name]
                    joint = self.kinematics.body_of_joint.index(frame.body)
                    pose = pin.SE3(frame.placement) * pin.SE3(given.placement)
                    geometry.addGeometryObject(pin.GeometryObject(name, joint, pose, shape))
        if skipped and tag == "collision":
            self.cautions.append(
                f"robot.urdf: the collision meshes of {', '.join(skipped)} cannot be found or "
                f"read, so they are not kept clear. The first is {next(iter(skipped.values()))}."
            )
        if oversized and tag == "collision":
            self.unscaled = (
                f"a collision mesh is {max(oversized.values()):.0f} m long, so it must be in "
                f'millimetres; give each <mesh> of {", ".join(oversized)} scale="0.001 0.001 0.001"'
            )
            self.cautions.append(f"robot.urdf: {self.unscaled}.")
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


def mesh_triangles(shape: UrdfShape, folder: Path) -> Array:
    """The surface (T, 3, 3) in the link's frame; empty if it is unreadable, or in millimetres."""
    mesh = _coal_shape(shape, folder)
    if mesh is None or _longest_side(mesh) > LONGEST_MESH:
        return np.empty((0, 3, 3))
    return _triangles(mesh) @ shape.placement[:3, :3].T + shape.placement[:3, 3]


def _coal_shape(shape: UrdfShape, folder: Path) -> Any:
    """None for a mesh that cannot be found or read."""
    # The collision library is named coal, or hppfcl in older releases of Pinocchio.
    coal = import_module("coal" if find_spec("coal") else "hppfcl")
    if shape.kind == "box":
        return coal.Box(*shape.size)
    if shape.kind == "sphere":
        return coal.Sphere(shape.size[0] / 2)
    if shape.kind == "cylinder":
        return coal.Cylinder(shape.size[0] / 2, shape.size[2])
    path, scale = locate_mesh(shape.filename, folder), np.array(shape.size)
    with suppress(ValueError, RuntimeError):
        if path and (mesh := coal.MeshLoader().load(str(path), scale)).num_tris:
            return mesh
    return None


def _longest_side(mesh: Any) -> float:
    return float(np.ptp(mesh.vertices(), axis=0).max())


def _triangles(shape: Any) -> Array:
    """The surface (T, 3, 3) of one of Pinocchio's collision shapes."""
    if hasattr(shape, "tri_indices"):
        faces = map(shape.tri_indices, range(shape.num_tris))
        corners = np.array([(face[0], face[1], face[2]) for face in faces])
        return np.asarray(shape.vertices())[corners]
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


def _scatter(triangles: Array, count: int = SURFACE_POINTS) -> Array:
    """Points spread over triangles, with a corner for each place that has corners."""
    random = np.random.default_rng(0)
    areas = length(np.cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1))) + 1e-15
    chosen = triangles[random.choice(len(areas), count, p=areas / areas.sum())]
    inner = (random.dirichlet(np.ones(3), count)[:, None] @ chosen)[:, 0]
    corners = triangles.reshape(-1, 3)
    cells = np.round(corners / (np.ptp(corners, axis=0).max() / 100 + 1e-9)) @ [1, 1e3, 1e6]
    return np.r_[inner, corners[np.unique(cells, return_index=True)[1]]]


def _sphere_set(surfaces: dict[int, Array]) -> SphereSet:
    return SphereSet.of({body: balls(points) for body, points in surfaces.items()})
