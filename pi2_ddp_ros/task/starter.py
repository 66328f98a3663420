"""A first config for a URDF: a short move that is clear of the arm itself and easy to make."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..config.error_list import ErrorList, nearest
from ..config.robot import RobotSettings
from ..errors import ConfigError
from ..policy import Array
from ..robot import Robot
from ..robot.arm import Arm
from ..robot.description import Description, Joint
from ..robot.limits import middle, random_positions
from ..robot.roles import arm_joints
from ..robot.urdf import build_robot
from .paths import least_distance

ROTOR = 0.003  # kg·m² for each N·m of the effort limit: the order of a geared motor's
ASSUMED_SPEED = {"rad": 3.0, "m": 0.5}
ASSUMED_RANGE = {"rad": 3.14, "m": 0.2}


def starter_config(description: Description, settings: RobotSettings) -> str:
    """The text of a config. `settings` has the URDF's name as it is to be written there."""
    errors = ErrorList()
    joints = _one_arm(description, settings.tool)
    settings = replace(settings, joints=tuple(joint.name for joint in joints))
    assumed = _assumptions(description, settings, joints)
    settings = replace(settings, **{name: values for name, (values, _) in assumed.items()})  # type: ignore[arg-type]
    arm = Arm.build(description, settings, errors)
    errors.raise_any()
    robot, kinematics = arm.robot, arm.kinematics
    start, goal = _move(arm)

    lines = [f"urdf: {_word(settings.urdf)}"]
    if settings.xacro_arguments:
        lines.append(f"xacro_arguments: {_list(map(_word, settings.xacro_arguments))}")
    lines.append("# These joints learn, and every list below follows their order.")
    if others := [joint for joint in arm_joints(description) if joint not in joints]:
        lines.append(
            f"# The URDF's {len(others)} others are held; `init --tool` picks another arm."
        )
    lines += [
        f"joints: {_list(map(_word, robot.joint_names))}",
        f"tool: {_word(kinematics.tool.name)}",
    ]
    for name, (values, why) in assumed.items():
        if why:
            lines.append(f"# ASSUMED: {why}")
        lines.append(f"{name}: {_numbers(values)}")
    tool_goal = _numbers(kinematics.position(goal).round(3))
    task = [
        "# An example move: put in your own. Positions are in radians or metres.",
        f"start: {_numbers(start)}",
        f"goal: {_numbers(goal)}",
        f"# tool_goal: {tool_goal}  # in place of goal: where the tool ends",
        "tolerance: 0.005  # how near the goal is near enough",
        f"duration: {_duration(robot, start, goal):g}  # s",
    ]
    body = ["robot:", *_indented(lines), "task:", *_indented(task)]
    head = "# Run `pi2-ddp learn` on this file. Correct what is ASSUMED before a real arm moves."
    return "\n".join([head, "/**:", "  ros__parameters:", *_indented(_indented(body)), ""])


def _one_arm(description: Description, tool: str | None) -> list[Joint]:
    """The joints that carry the tool; without one, the longest chain."""
    if tool and tool not in description.links:
        guess = nearest(tool, description.links)
        raise ConfigError(f"--tool: the URDF has no link {tool}; did you mean {guess}?")
    free = arm_joints(description)
    ends = [tool] if tool else description.links
    chain = max(([j for j in description.chain(link) if j in free] for link in ends), key=len)
    if not chain:
        raise ConfigError.at(
            f"{description.path}", f"no joint turns or slides {tool or 'any link'}"
        )
    return chain


def _assumptions(
    description: Description, settings: RobotSettings, joints: list[Joint]
) -> dict[str, tuple[tuple[float, ...], str]]:
    """For each setting that the URDF does not supply: its values, and a comment."""
    units = ["m" if joint.kind == "prismatic" else "rad" for joint in joints]
    own = {
        name: np.array([getattr(joint, name) for joint in joints])
        for name in ("lower", "upper", "velocity", "effort")
    }
    assumed = {}

    def assume(name: str, lacking: Array, values: Array, what: str) -> Array:
        values = np.where(lacking, values, np.clip(own[name], -1e3, 1e3))
        if lacking.any():
            names = ", ".join(_word(joints[i].name) for i in np.flatnonzero(lacking))
            why = what and f"the URDF gives no {what} for {names}."
            assumed[f"{name}_limit"] = tuple(values.tolist()), why
        return values

    fixed, span = own["lower"] >= own["upper"], np.array([ASSUMED_RANGE[unit] for unit in units])
    assume("lower", fixed, -span, "range")
    assume("upper", fixed, span, "")
    unusable = {name: ~np.isfinite(own[name]) | (own[name] <= 0) for name in ("velocity", "effort")}
    speeds = np.array([ASSUMED_SPEED[unit] for unit in units])
    assume("velocity", unusable["velocity"], speeds, "velocity limit")
    # Enough to hold the arm anywhere twice over, and to accelerate it briskly.
    bare = build_robot(description, settings, ErrorList())
    postures = random_positions(bare.limits, 50)
    inertia = np.max([np.diag(bare.mass_matrix(q)) for q in postures], axis=0)
    needed = 2 * np.abs(bare.gravity(postures)).max(axis=0) + 20 * inertia + 0.1
    effort = assume("effort", unusable["effort"], _rounded(needed), "effort limit")
    rotors = _rounded(np.minimum(ROTOR * effort, 0.5))
    why = "rotor inertia (motor inertia × gear ratio², kg·m²), which a URDF cannot tell."
    return assumed | {"armature": (tuple(rotors.tolist()), why)}


def _move(arm: Arm) -> tuple[Array, Array]:
    """A start and a goal near the middle of the ranges, with room, height and no singularity."""
    kinematics, limits = arm.kinematics, arm.robot.limits
    centre = middle(limits)
    starts = (centre + 0.5 * (random_positions(limits, 200) - centre)).round(2)
    stride = np.minimum(0.15 * (limits.upper - limits.lower), np.minimum(limits.velocity, 0.5))
    goals = (starts + np.where(starts > centre, -stride, stride)).round(2)
    lines = np.linspace(starts, goals, 7, axis=1)
    linear, _ = kinematics.jacobian(lines)
    agility = np.linalg.svd(linear, compute_uv=False)[..., min(kinematics.n, 3) - 1].min(axis=1)
    lowest = kinematics.position(lines)[..., 2].min(axis=1)
    room = np.minimum(least_distance(lines, arm.clearances), 0.02)
    scores = agility + np.minimum(lowest, 0.2) + 50 * room - 0.05 * ((starts - centre) ** 2).sum(1)
    return starts[scores.argmax()], goals[scores.argmax()]


def _duration(robot: Robot, start: Array, goal: Array) -> float:
    """Seconds in which a cubic takes no more than half of any limit."""
    way, limits = goal - start, robot.limits
    for_speed = 1.5 * np.abs(way) / (0.5 * limits.velocity)
    for_torque = np.sqrt(6 * np.abs(robot.mass_matrix(start) @ way) / (0.5 * limits.effort))
    return math.ceil(10 * max(1, *for_speed, *for_torque) - 1e-9) / 10


def _rounded(values: Array) -> Array:
    return np.array([float(f"{value:.2g}") for value in values])


def _word(name: str) -> str:
    """A name as YAML reads it back."""
    plain = re.fullmatch(r"[A-Za-z_][\w./-]*(://[\w./-]+)?", name)
    special = name.lower() in ("true", "false", "yes", "no", "on", "off", "null")
    return name if plain and not special else json.dumps(name, ensure_ascii=False)


def _list(words: Iterable[str]) -> str:
    return f"[{', '.join(words)}]"


def _numbers(values: Iterable[float]) -> str:
    return _list(repr(float(value) + 0.0) for value in values)


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]
