"""What there is to draw: the arm's joints and solids, the tool and the obstacles."""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import pinocchio as pin

from ..errors import ConfigError
from ..policy import Array
from ..problem import Problem
from ..robot.collision.distances import ToolBounds
from ..robot.collision.shapes import Box, Sphere
from ..robot.collision.urdf_shape import read_shape
from ..robot.elements import read_numbers
from ..robot.kinematics import Kinematics
from ..robot.limits import random_positions

GREY, DARK, OBSTACLE = (0.78, 0.8, 0.83), (0.3, 0.35, 0.42), (0.85, 0.35, 0.25)
BOUND = (0.95, 0.6, 0.1)
SLAB = (1.2, 1.2, 0.005)  # m, the part of a plane that is drawn


@dataclass(frozen=True)
class Solid:
    """A box, a sphere or a cylinder along z, centred on `placement` (4, 4) in a body's frame."""

    kind: str
    size: tuple[float, ...]  # along x, y and z, m
    placement: Array
    body: int  # as in Kinematics
    color: tuple[float, ...]


def scene(problem: Problem) -> dict[str, Any]:
    """Enough to draw the arm at any position with neither the URDF nor Pinocchio."""
    tool = problem.kinematics.tool
    return {
        "joints": joint_frames(problem),
        "held": problem.arm.held,
        "tool": {"body": tool.body, "placement": tool.placement},
        "solids": [asdict(solid) for solid in arm_solids(problem)],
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


def arm_solids(problem: Problem) -> list[Solid]:
    """The URDF's visuals. A body that has a mesh, or no visual, becomes rods between its joints."""
    kinematics, root = problem.kinematics, deepcopy(problem.arm.description.root)
    materials = {material.get("name"): material for material in root.findall("material")}
    solids, meshed = [], set()
    for link in root.findall("link"):
        frame = kinematics.links[link.get("name", "")]
        for visual in link.findall("visual"):
            try:
                kind, size, placement, color = _visual(visual, materials)
                solids.append(Solid(kind, size, frame.placement @ placement, frame.body, color))
            except ConfigError:
                meshed.add(frame.body)
    drawn = {solid.body for solid in solids} - meshed
    return solids + [solid for solid in _rods(kinematics) if solid.body not in drawn]


def _visual(
    visual: Element, materials: dict[str | None, Element]
) -> tuple[str, tuple[float, ...], Array, tuple[float, ...]]:
    shape = read_shape(visual)
    if shape.kind == "mesh":
        raise ConfigError("not a primitive")
    material = next(visual.iterfind("material"), visual)
    if material.find("color") is None:
        material = materials.get(material.get("name"), material)
    color = read_numbers(material, "color", "rgba", "{} {} {} 1".format(*GREY))[:3]
    return shape.kind, shape.size, shape.placement, tuple(color)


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
