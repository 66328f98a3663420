"""From what a caller asks for to a request, with every error noted on the way."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..config.error_list import ErrorList
from ..config.parsing import read_values
from ..config.schema import declared
from ..config.task import TaskSettings
from ..costs.scene import joint_positions
from ..errors import ConfigError
from ..policy import Request
from ..problem import Problem
from ..task.initial_guess import steps_in
from ..task.moves import Move
from ..task.shortest import untimed_via_points

AT_THE_START = 1e-3  # m; a goal this near to where the task starts is a return to there


def read_request(problem: Problem, move: Move, **given: Any) -> Request:
    """`given` holds settings of `task`; those that are None stay as the move has them."""
    errors, request, kinematics = ErrorList(), move.request, problem.kinematics
    listed = {k: v.tolist() if hasattr(v, "tolist") else v for k, v in given.items()}
    listed = {name: value for name, value in listed.items() if value is not None}
    values = read_values(declared(TaskSettings), listed, "", errors)
    errors[:] = [replace(error, setting=error.setting.lstrip(".")) for error in errors]
    for name in sorted({"start", "goal"} & values.keys()):
        with errors.caught():
            values[name] = tuple(joint_positions(kinematics, name, values[name]).tolist())
    if isinstance(duration := values.pop("duration", None), float):
        with errors.caught("duration"):
            values["steps"] = steps_in(duration, problem.dt)
    elif duration:
        errors.add("duration", "expected a time in seconds")
    if "goal" in values and {"tool_goal", "tool_orientation"} & values.keys():
        errors.add("goal", "expected joint positions or the tool's pose, found both")
    if "tool_orientation" in values and not (request.tool_goal or "tool_goal" in values):
        errors.add(
            "tool_orientation", "needs tool_goal, since the task's goal is in joint positions"
        )
    if problem.outcome:
        reason = "an outcome is learned for one motion, and cannot be planned for another"
        errors.add(f"terms.{problem.outcome.name}", reason)
    for name in untimed_via_points(move.config):
        errors.add(f"terms.{name}.time", "expected a time, without which no other goal is planned")
    errors.raise_any()

    if "goal" in values:
        request = replace(request, tool_goal=None, tool_orientation=None)
    elif "tool_goal" in values:
        request = replace(request, goal=None)
    request = replace(request, **values)
    _require_learned(problem, move, request)
    return request


def _require_learned(problem: Problem, move: Move, request: Request) -> None:
    """With a region, the goals are those in it, and the way back to the start."""
    settings, position_at = move.config.task, problem.kinematics.position
    if not settings.goal_region:
        return
    position = np.array(request.tool_goal or position_at(np.array(request.goal)))
    if move.covers(position):
        return
    if np.linalg.norm(position - position_at(problem.start[: problem.robot.n])) < AT_THE_START:
        return
    beyond = np.abs(position - settings.tool_goal) - move.half_widths
    axis = int(beyond.argmax())
    centre, half = np.array(settings.tool_goal)[axis], move.half_widths[axis]
    reason = (
        f"is {1000 * beyond[axis]:.1f} mm outside the region that was learned "
        f"({move.setting('goal_region')}): expected the tool's {'xyz'[axis]} from "
        f"{centre - half:.4g} to {centre + half:.4g} m, found {position[axis]:.4g}"
    )
    raise ConfigError.at("tool_goal" if request.tool_goal else "goal", reason)
