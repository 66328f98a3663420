"""The things of a simulated scene as solids to draw. Those that move are shown where they begin."""

from collections.abc import Iterator

import numpy as np

from ..config import Config
from ..policy import Array
from ..problem import Problem
from .drawing import SLAB, Solid, pose


def scene_solids(config: Config, problem: Problem) -> list[Solid]:
    """Those of `sim.scene`. The tool's and the ball's move with the tool's body."""
    if not config.sim.scene or config.control.driver:
        return []
    from ..plants.scene import World  # MuJoCo is optional

    world, kinematics = World.read(problem.arm, config), problem.kinematics
    # MuJoCo's model stands at zero joint positions.
    from_base = np.linalg.inv(kinematics.bodies(np.zeros(problem.robot.n))[kinematics.tool.body])
    solids = []
    for geom in world.geoms():
        body = kinematics.tool.body if geom.on_tool else kinematics.base
        placement = from_base @ geom.placement if geom.on_tool else geom.placement
        for kind, size, height in _parts(geom.kind, geom.size):
            part = placement @ pose(np.array([0, 0, height]), np.eye(3))
            solids.append(Solid(kind, tuple(map(float, size)), part, body, geom.color))
    return solids


def _parts(kind: str, size: Array) -> Iterator[tuple[str, Array, float]]:
    """The kind, the size and the height of each solid that makes up a geom of this extent."""
    if kind == "plane":
        yield "box", np.r_[np.where(size[:2] > 0, size[:2], SLAB[:2]), SLAB[2]], -SLAB[2] / 2
    elif kind == "capsule":
        diameter, length = size[0], size[2] - size[0]
        yield "cylinder", np.array([diameter, diameter, length]), 0.0
        yield from (("sphere", np.full(3, diameter), end * length / 2) for end in (-1, 1))
    else:  # a mesh is drawn as its bounding box
        yield (
            {"sphere": "sphere", "ellipsoid": "sphere", "cylinder": kind}.get(kind, "box"),
            size,
            0,
        )
