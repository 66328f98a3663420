"""What a first config has to supply beside a URDF: the arm, its tool, and what the URDF lacks."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..config.error_list import ErrorList, nearest
from ..config.robot import RobotSettings
from ..config.sim import SimSettings
from ..config.task import TaskSettings
from ..errors import ConfigError
from ..policy import Array
from ..robot import Robot
from ..robot.anatomy import joints_of_arms, likely_tool
from ..robot.description import Description
from ..robot.elements import Joint
from ..robot.limits import random_positions
from ..robot.plausibility import moving_mass, placeholder_efforts
from ..robot.roles import arm_joints, named_like_a_tool
from ..robot.urdf import build_robot
from .simulation import friction_rate, friction_slope

ROTOR = 0.003  # kg·m² for each N·m of the effort limit: the order of a geared motor's
HEAVIEST_ROTOR, LIGHTEST_ROTOR = 0.5, 1e-5  # kg·m²
ASSUMED_SPEED = {"rad": 3.0, "m": 0.5}  # a second
ASSUMED_RANGE = {"rad": 3.14, "m": 0.2}  # to either side
LARGEST_LIMIT = 1e3  # of a position; more stands for none
BRISK = 20.0  # rad/s² or m/s², which an assumed effort limit allows for
LEAST_EFFORT = 0.1  # N·m or N
MOST_FRICTION = 0.25  # of the effort limit, at 1 rad/s or m/s; more is a simulator's placeholder
MOST_SUBSTEPS = 10  # friction that would need more implies a gearbox, and so a heavier rotor
POSTURES = 50  # over which loads and inertias are compared


@dataclass(frozen=True)
class Assumed:
    """The value of a setting, and why it needs checking, if it does."""

    value: Any
    why: str = ""


def one_arm(description: Description, tool: str | None) -> list[Joint]:
    """The joints that carry the tool; without one, the longest chain."""
    if tool and tool not in description.links:
        guess = nearest(tool, description.links)
        raise ConfigError(f"--tool: the URDF has no link {tool}; did you mean {guess}?")
    free, ends = joints_of_arms(description), [tool] if tool else description.links
    chain = max(([j for j in description.chain(link) if j in free] for link in ends), key=len)
    if not chain:
        reason = f"no joint turns or slides {tool or 'any link'}"
        raise ConfigError.at(f"{description.path}", reason)
    return chain


def left_out(description: Description, names: tuple[str, ...]) -> list[str]:
    """Comments on the joints that are held, though their names do not say that they are fingers."""
    of_arms, comments = joints_of_arms(description), []
    others = [joint for joint in arm_joints(description) if joint.name not in names]
    if fingers := [joint.name for joint in others if joint not in of_arms]:
        comments.append(f"ASSUMED: a gripper's, and so held: {', '.join(fingers)}.")
    if count := len(others) - len(fingers):
        comments.append(f"The URDF's {count} others are held; `init --tool` picks another arm.")
    return comments


def robot_assumptions(description: Description, settings: RobotSettings) -> dict[str, Assumed]:
    """The `robot.*` settings that the URDF does not supply, for `settings.joints`."""
    joints = [description.joints[name] for name in settings.joints or ()]
    assumed = _ranges_and_speeds(joints)
    bare = build_robot(description, applied(settings, assumed), ErrorList())
    tool = settings.tool or likely_tool(description, bare.tree_names)
    sure = settings.tool or named_like_a_tool(tool)
    why = "" if sure else "no link is named like a tool; this one lies at the end of the arm."
    return {"tool": Assumed(tool, why)} | assumed | _motors(description, joints, bare)


def applied(settings: RobotSettings, assumed: dict[str, Assumed]) -> RobotSettings:
    return replace(settings, **{name: each.value for name, each in assumed.items()})


def _ranges_and_speeds(joints: list[Joint]) -> dict[str, Assumed]:
    units = ["m" if joint.kind == "prismatic" else "rad" for joint in joints]
    lower, upper, velocity = (_listed(joints, name) for name in ("lower", "upper", "velocity"))
    assumed = {}
    if (fixed := lower >= upper).any():
        span = np.array([ASSUMED_RANGE[unit] for unit in units])
        lower, upper = np.clip([lower, upper], -LARGEST_LIMIT, LARGEST_LIMIT)
        why = f"the URDF gives no range for {_names(joints, fixed)}."
        assumed["lower_limit"] = Assumed(_values(np.where(fixed, -span, lower)), why)
        assumed["upper_limit"] = Assumed(_values(np.where(fixed, span, upper)))
    if (lacking := _unusable(velocity)).any():
        speeds = np.where(lacking, [ASSUMED_SPEED[unit] for unit in units], velocity)
        why = f"the URDF gives no velocity limit for {_names(joints, lacking)}."
        assumed["velocity_limit"] = Assumed(_values(speeds), why)
    return assumed


def _motors(description: Description, joints: list[Joint], bare: Robot) -> dict[str, Assumed]:
    """The effort limits, where the URDF's cannot be used, and the rotor inertias."""
    postures, effort = random_positions(bare.limits, POSTURES), _listed(joints, "effort")
    inertia = np.diagonal(bare.mass_matrix(postures), axis1=1, axis2=2).max(axis=0)
    lacking = _unusable(effort)
    placeholder = placeholder_efforts(description, bare) & ~lacking
    reasons, assumed = [], {}
    if lacking.any():
        reasons.append(f"the URDF gives no effort limit for {_names(joints, lacking)}")
    if placeholder.any():
        reasons.append(
            f"the URDF's effort limit of {effort[placeholder].max():g} for "
            f"{_names(joints, placeholder)} is implausible for links of {moving_mass(bare):.2g} kg"
        )
    if reasons:
        # Enough to hold the arm anywhere twice over, and to accelerate it briskly.
        needed = 2 * np.abs(bare.gravity(postures)).max(axis=0) + BRISK * inertia + LEAST_EFFORT
        needed += (_listed(joints, "damping") + _listed(joints, "friction")) / MOST_FRICTION
        effort = np.where(lacking | placeholder, _rounded(needed), effort)
        assumed["effort_limit"] = Assumed(_values(effort), f"{', and '.join(reasons)}.")

    rotors = np.minimum(ROTOR * effort, HEAVIEST_ROTOR)
    rotors = np.where(placeholder, np.minimum(rotors, inertia), rotors)
    of_gearbox = friction_slope(*_friction(joints, effort)) * TaskSettings.dt / MOST_SUBSTEPS
    rotors = np.maximum(rotors, np.maximum(of_gearbox - inertia, LIGHTEST_ROTOR))
    why = "rotor inertia (motor inertia × gear ratio², kg·m²), which a URDF cannot tell."
    return assumed | {"armature": Assumed(_values(_rounded(rotors)), why)}


def sim_assumptions(description: Description, robot: Robot) -> dict[str, Assumed]:
    """The `sim.*` settings that give the simulator the friction of the URDF's <dynamics>."""
    joints = [description.joints[name] for name in robot.joint_names]
    viscous, coulomb = _friction(joints, robot.limits.effort)
    if not (viscous.any() or coulomb.any()):
        return {}
    lowered = (viscous < _listed(joints, "damping")) | (coulomb < _listed(joints, "friction"))
    why = f"less than the URDF's, which would all but lock {_names(joints, lowered)}."
    assumed = {
        "viscous_friction": Assumed(_values(viscous), why if lowered.any() else ""),
        "coulomb_friction": Assumed(_values(coulomb)),
    }
    slope = friction_slope(viscous, coulomb)
    rate = max(friction_rate(robot, slope, q)[0] for q in random_positions(robot.limits, POSTURES))
    if (substeps := math.ceil(rate * TaskSettings.dt)) > SimSettings.substeps:
        assumed["substeps"] = Assumed(substeps)
    return assumed


def _friction(joints: list[Joint], effort: Array) -> tuple[Array, Array]:
    """The URDF's viscous and Coulomb friction, as far as the motors can overcome them."""
    listed = np.array([_listed(joints, "damping"), _listed(joints, "friction")])
    total = listed.sum(axis=0)
    locking = total > 2 * MOST_FRICTION * effort
    share = MOST_FRICTION * effort / np.where(locking, total, 1)
    viscous, coulomb = (np.where(locking, _rounded(share * row), row) for row in listed)
    return viscous, coulomb


def _listed(joints: list[Joint], name: str) -> Array:
    return np.array([getattr(joint, name) for joint in joints])


def _unusable(ratings: Array) -> Array:
    return ~np.isfinite(ratings) | (ratings <= 0)


def _names(joints: list[Joint], chosen: Array) -> str:
    return ", ".join(joints[i].name for i in np.flatnonzero(chosen))


def _rounded(values: Array) -> Array:
    return np.array([float(f"{value:.2g}") for value in values])


def _values(values: Array) -> tuple[float, ...]:
    return tuple(values.tolist())
