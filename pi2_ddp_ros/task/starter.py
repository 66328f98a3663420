"""A first config for a URDF: a short move that is clear of the arm itself and easy to make."""

import json
import math
import re
import textwrap
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..config.error_list import ErrorList
from ..config.robot import RobotSettings
from ..policy import Array
from ..robot import Robot
from ..robot.arm import Arm
from ..robot.description import Description
from ..robot.limits import middle, random_positions
from .assumptions import Assumed, applied, left_out, one_arm, robot_assumptions, sim_assumptions
from .gravity_load import overloads
from .paths import least_distance
from .present_posture import RunningArm, held_where_they_are, small_move

COMMENT_WIDTH = 92  # characters
GENTLE = 1.5  # s, the least that a real arm's first motion takes
EXAMPLE = "An example move: put in your own. Positions are in radians or metres."
FROM_HERE = (
    "A small move from where the arm was. Nothing is known of its surroundings, so see that there "
    "is room. Then put in your own; positions are in radians or metres."
)


def starter_config(
    description: Description, settings: RobotSettings, running: RunningArm | None = None
) -> str:
    """The text of a config. `settings` has the URDF's name as it is to be written there."""
    errors = ErrorList()
    if running:
        names, held = running.joints, held_where_they_are(description, running)
    else:
        names, held = tuple(joint.name for joint in one_arm(description, settings.tool)), {}
    settings = replace(
        settings, joints=names, held_joints=tuple(held), held_positions=tuple(held.values())
    )
    assumed = robot_assumptions(description, settings)
    arm = Arm.build(description, applied(settings, assumed), errors)
    errors.raise_any()
    robot, kinematics = arm.robot, arm.kinematics
    start, goal = small_move(arm, running.positions) if running else _move(arm)
    duration = max(_duration(robot, start, goal), GENTLE if running else 0)

    lines = [f"urdf: {_word(settings.urdf)}"]
    if settings.xacro_arguments:
        lines.append(f"xacro_arguments: {_list(map(_word, settings.xacro_arguments))}")
    lines.append("# These joints learn, and every list below follows their order.")
    lines += _comments(left_out(description, names))
    lines += [f"joints: {_list(map(_word, names))}", *_settings(assumed)]
    if held:
        lines += [
            f"held_joints: {_list(map(_word, held))}",
            f"held_positions: {_numbers(held.values())}",
        ]
    tool_goal = _numbers(kinematics.position(goal).round(3))
    task = [
        *_comments([FROM_HERE if running else EXAMPLE]),
        f"start: {_numbers(start)}",
        f"goal: {_numbers(goal)}",
        f"# tool_goal: {tool_goal}  # in place of goal: where the tool ends",
        "tolerance: 0.005  # how near the goal is near enough",
        f"duration: {duration:g}  # s",
    ]
    body = ["robot:", *_indented(lines), "task:", *_indented(task)]
    if running:
        body += ["control:", *_indented(_settings(running.control))]
    elif sim := sim_assumptions(description, robot):
        body += ["sim:  # the friction of the URDF's <dynamics>", *_indented(_settings(sim))]
    command = "pi2-ddp check" if running else "pi2-ddp learn"
    head = [f"# Run `{command}` on this file. Correct what is ASSUMED before a real arm moves."]
    too_weak = overloads(robot, {"start": start, "goal": goal})
    cautions = [*arm.cautions, *(f"robot.effort_limit: {each}." for each in too_weak)]
    head += _comments(f"WARNING: {caution}" for caution in cautions)
    return "\n".join([*head, "/**:", "  ros__parameters:", *_indented(_indented(body)), ""])


def _settings(assumed: dict[str, Assumed]) -> list[str]:
    lines = []
    for name, each in assumed.items():
        if each.why:
            lines += _comments([f"ASSUMED: {each.why}"])
        if isinstance(each.value, tuple):
            lines.append(f"{name}: {_numbers(each.value)}")
        elif isinstance(each.value, str):
            lines.append(f"{name}: {_word(each.value)}")
        else:
            lines.append(f"{name}: {json.dumps(each.value)}")
    return lines


def _comments(texts: Iterable[str]) -> list[str]:
    """A line break in a name becomes a space, so that it cannot end the comment."""
    wrapped = (
        textwrap.wrap(" ".join(text.split()), COMMENT_WIDTH, break_long_words=False)
        for text in texts
    )
    return [f"# {line}" for lines in wrapped for line in lines]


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


def _word(name: str) -> str:
    """A name as YAML reads it back."""
    plain = re.fullmatch(r"[A-Za-z_/][\w./-]*(://[\w./-]+)?", name)
    special = name.lower() in ("true", "false", "yes", "no", "on", "off", "null")
    return name if plain and not special else json.dumps(name, ensure_ascii=False)


def _list(words: Iterable[str]) -> str:
    return f"[{', '.join(words)}]"


def _numbers(values: Iterable[float]) -> str:
    return _list(repr(float(value) + 0.0) for value in values)


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]
