"""What there is to draw: the arm's joints and solids, the tool and the obstacles."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import pinocchio as pin

from ..errors import ConfigError
from ..policy import Array
from ..problem import Problem
from ..robot.collision.distances import ToolBounds
from ..robot.collision.geometry import mesh_triangles
from ..robot.collision.shapes import Box, Sphere
from ..robot.collision.urdf_shape import read_shape
from ..robot.elements import read_numbers
from ..robot.kinematics import Frame, Kinematics
from ..robot.limits import random_positions
from .coarse_mesh import coarse_mesh

GREY, DARK, OBSTACLE = (0.78, 0.8, 0.83), (0.3, 0.35, 0.42), (0.85, 0.35, 0.25)
BOUND = (0.95, 0.6, 0.1)
SLAB = (1.2, 1.2, 0.005)  # m, the part of a plane that is drawn
MOST_FACES = 1500  # of a link, which then adds about 40 kB to the journal
MESH_DECIMALS = 4  # a tenth of a millimetre


@dataclass(frozen=True)
class Solid:
    """A box, a sphere or a cylinder along z, centred on `placement` (4, 4) in a body's frame."""

    kind: str
    size: tuple[float, ...]  # along x, y and z, m
    placement: Array
    body: int  # as in Kinematics
    color: tuple[float, ...]


@dataclass(frozen=True)
class Mesh:
    vertices: Array  # (V, 3) in a body's frame, m
    faces: Array  # (F, 3) indices of vertices
    body: int
    color: tuple[float, ...]


def scene(problem: Problem) -> dict[str, Any]:
    """Enough to draw the arm at any position with neither the URDF nor Pinocchio."""
    tool = problem.kinematics.tool
    solids, meshes = arm_looks(problem)
    return {
        "joints": joint_frames(problem),
        "held": problem.arm.held,
        "tool": {"body": tool.body, "placement": tool.placement},
        "solids": [asdict(solid) for solid in solids],
        "meshes": [asdict(mesh) for mesh in meshes],
        "obstacles": [asdict(solid) for solid in obstacle_solids(problem)],
    }


def joint_frames(problem: Problem) -> list[dict[str, Any]]:
    """Each joint's parent, its placement (4, 4) there, its axis, and whether it turns.

    Mimic joints come last, and say which joint they follow and how.
    """
    kinematics, robot = problem.kinematics, problem.robot
    placements = [robot.model.jointPlacements[i + 1].homogeneous for i in robot.from_model.tolist()]
    rows = zip(kinematics.parents, placements, kinematics.axes, kinematics.body_turns, strict=True)
    frames = [dict(zip(("parent", "placement", "axis", "turns"), row, strict=True)) for row in rows]
    for frame, mimic in zip(frames[robot.n :], robot.coupling.mimics, strict=True):
        frame["mimic"] = asdict(mimic)
    return frames


def arm_looks(problem: Problem) -> tuple[list[Solid], list[Mesh]]:
    """The URDF's visuals. A body that has none, or one that cannot be read, becomes rods."""
    kinematics, description = problem.kinematics, problem.arm.description
    materials = {each.get("name"): each for each in description.root.findall("material")}
    solids, meshes, unread = [], [], set()
    for link in description.root.findall("link"):
        frame = kinematics.links[link.get("name", "")]
        try:
            visuals = [(read_shape(v), _color(v, materials)) for v in link.findall("visual")]
            for shape, color in visuals:
                placement = frame.placement @ shape.placement
                if shape.kind != "mesh":
                    solids.append(Solid(shape.kind, shape.size, placement, frame.body, color))
            if colors := [color for shape, color in visuals if shape.kind == "mesh"]:
                meshes.append(_mesh(link, frame, description.path.parent, colors[0]))
        except ConfigError:
            unread.add(frame.body)
    drawn = ({solid.body for solid in solids} - unread) | {mesh.body for mesh in meshes}
    return solids + [rod for rod in _rods(kinematics) if rod.body not in drawn], meshes


def _color(visual: Element, materials: dict[str | None, Element]) -> tuple[float, ...]:
    material = next(visual.iterfind("material"), visual)
    if material.find("color") is None:
        material = materials.get(material.get("name"), material)
    return tuple(read_numbers(material, "color", "rgba", "{} {} {} 1".format(*GREY))[:3])


def _mesh(link: Element, frame: Frame, folder: Path, color: tuple[float, ...]) -> Mesh:
    """Of the link's collision meshes if it has any, since they are far quicker to read."""
    for tag in ("collision", "visual"):
        shapes = (shape for shape in map(read_shape, link.findall(tag)) if shape.kind == "mesh")
        triangles = [each for shape in shapes if len(each := mesh_triangles(shape, folder))]
        if triangles:
            vertices, faces = coarse_mesh(np.concatenate(triangles), MOST_FACES)
            in_body = vertices @ frame.placement[:3, :3].T + frame.placement[:3, 3]
            return Mesh(in_body.round(MESH_DECIMALS), faces, frame.body, color)
    raise ConfigError("its meshes cannot be read")


def _rods(kinematics: Kinematics) -> Iterator[Solid]:
    robot, tool = kinematics.robot, kinematics.tool
    ends = [robot.model.jointPlacements[i + 1].translation for i in robot.from_model.tolist()]
    ends.append(tool.placement[:3, 3])
    lengths = np.linalg.norm(ends, axis=1)
    width = float(np.clip(lengths.sum() / 20, 0.01, 0.1))
    for body, end, length in zip([*kinematics.parents, tool.body], ends, lengths, strict=True):
        yield Solid("sphere", (1.3 * width,) * 3, np.eye(4), body, DARK)
        if length > 1e-6:
            yield Solid("cylinder", (width, width, length), pose(end / 2, along(end)), body, GREY)


def obstacle_solids(problem: Problem) -> list[Solid]:
    solids, base = [], problem.kinematics.base
    for shape in problem.arm.obstacles:
        if isinstance(shape, Sphere):
            kind, size, placement = "sphere", (2 * shape.radius,) * 3, pose(shape.center, np.eye(3))
        elif isinstance(shape, Box):
            kind, size, placement = "box", tuple(shape.size), pose(shape.center, shape.rotation)
        else:
            # A slab whose face is the plane, centred on the point nearest to the base.
            center = shape.normal * (shape.point @ shape.normal - SLAB[2] / 2)
            kind, size, placement = "box", SLAB, pose(center, along(shape.normal))
        solids.append(Solid(kind, size, placement, base, GREY if size is SLAB else OBSTACLE))
    bounds = (each for each in problem.arm.clearances if isinstance(each, ToolBounds))
    return solids + [bar for each in bounds for bar in _outline(each, problem)]


def _outline(bounds: ToolBounds, problem: Problem) -> Iterator[Solid]:
    """Bars round each wall of the tool's floor or box, as far as the tool can reach."""
    n = problem.robot.n
    q = np.r_[random_positions(problem.robot.limits, 500), [problem.start[:n], problem.goal[:n]]]
    reached, walls = problem.kinematics.position(q), np.array([bounds.lower, bounds.upper])
    span = np.ptp(reached, axis=0).max()
    corners = np.clip(walls, reached.min(axis=0) - span / 10, reached.max(axis=0) + span / 10)
    for axis, *sides in product(range(3), (0, 1), (0, 1)):
        across = [other for other in range(3) if other != axis]
        if (corners == walls)[sides, across].any():
            center, size = corners.mean(axis=0), np.full(3, span / 150)
            center[across], size[axis] = corners[sides, across], np.ptp(corners[:, axis])
            yield Solid("box", tuple(size), pose(center, np.eye(3)), problem.kinematics.base, BOUND)


def pose(position: Array, orientation: Array) -> Array:
    return np.array(pin.SE3(orientation, position).homogeneous)


def along(direction: Array) -> Array:
    """A rotation that takes z to this direction."""
    return np.array(pin.Quaternion.FromTwoVectors(np.array([0.0, 0, 1]), direction).matrix())
