"""A first motion for an arm that is running: small, from where it is, and not downwards."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..errors import ConfigError
from ..policy import Array
from ..robot.arm import Arm
from ..robot.description import Description
from ..robot.elements import MOVING
from .assumptions import Assumed
from .paths import least_distance

STRIDE = {"rad": 0.15, "m": 0.03}  # of each joint, at most
SWEEP = 0.08  # m by which the tool or any joint moves, at most: the surroundings are not known
FROM_STOPS = 0.04  # rad or m, which leaves a plan its margins
MISFIT = 0.1  # rad or m past a limit; an arm that is further out is not the URDF's
ROOM = 0.02  # m between the links, beyond which more is no better
CANDIDATES = 256
# What a metre of each is worth, in choosing among them. A metre of the tool's way is worth 1.
ROOM_WEIGHT, DROP_WEIGHT = 50.0, 10.0


@dataclass(frozen=True)
class RunningArm:
    """What a driver has told."""

    joints: tuple[str, ...]  # that are to learn
    positions: Mapping[str, float]  # of every joint in its states
    control: dict[str, Assumed]  # the `control.*` settings that reach it


def held_where_they_are(description: Description, running: RunningArm) -> dict[str, float]:
    """The joints that do not learn, such as a gripper's or another arm's."""
    held = {}
    for name, joint in description.joints.items():
        free = joint.kind in MOVING and not joint.mimic and name not in running.joints
        if free and name in running.positions:
            position = round(running.positions[name], 3)
            has_range = joint.lower < joint.upper
            held[name] = min(max(position, joint.lower), joint.upper) if has_range else position
    return held


def small_move(arm: Arm, positions: Mapping[str, float]) -> tuple[Array, Array]:
    """A start at these positions, or just clear of a stop that they touch, and a goal near it."""
    kinematics, limits, names = arm.kinematics, arm.robot.limits, arm.robot.joint_names
    q = np.array([positions[name] for name in names])
    if (outside := np.maximum(limits.lower - q, q - limits.upper)).max() > MISFIT:
        i = outside.argmax()
        raise ConfigError(
            f"{names[i]} is at {q[i]:.3f}, but its range in the robot's URDF is "
            f"{limits.lower[i]:g} to {limits.upper[i]:g}; check the driver's calibration"
        )
    inset = np.minimum(FROM_STOPS, (limits.upper - limits.lower) / 4)
    lower, upper = limits.lower + inset, limits.upper - inset
    start = np.clip(q, lower, upper).round(3)

    def displacements(goals: Array) -> Array:
        """Of each joint's origin and, last, of the tool, (K, points, 3)."""
        postures = np.vstack([start, goals])
        origins = kinematics.bodies(postures)[..., :3, 3]
        points = np.concatenate([origins, kinematics.position(postures)[:, None]], axis=1)
        return points[1:] - points[0]

    directions = np.random.default_rng(0).choice([-1, 1], (CANDIDATES, len(q)))
    strides = directions * np.array([STRIDE[unit] for unit in kinematics.units])
    sweeps = np.linalg.norm(displacements(start + strides), axis=2).max(axis=1, keepdims=True)
    goals = np.clip(start + strides * SWEEP / np.maximum(sweeps, SWEEP), lower, upper).round(3)

    moved = displacements(goals)
    drop, way = -moved[..., 2].min(axis=1), np.linalg.norm(moved[:, -1], axis=1)
    after_the_start = np.linspace(start, goals, 5, axis=1)[:, 1:]
    room = np.minimum(least_distance(after_the_start, arm.clearances), ROOM)
    return start, goals[np.argmax(ROOM_WEIGHT * room - DROP_WEIGHT * drop + way)]
