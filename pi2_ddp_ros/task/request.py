"""A move with another start, goal or duration."""

from dataclasses import replace

import numpy as np

from ..config import Config
from ..config.error_list import ErrorList
from ..costs import Scene
from ..policy import Array, Request
from ..robot.arm import Arm
from .goal import joint_goal, tool_goal
from .moves import Move
from .objective import build_terms, weighed_cost
from .reading import read_task
from .task import Task
from .weights import effort_weights


def requested_config(move: Move, request: Request) -> Config:
    """Without the settings that belong to one motion, or to the other kind of goal."""
    config = move.config
    task = replace(
        config.task,
        start=request.start,
        goal=request.goal,
        tool_goal=request.tool_goal,
        tool_orientation=request.tool_orientation,
        steps=request.steps,
        tool_start=None,
        goal_region=None,
        duration=None,
        demonstration=None,
        track=None,
        policy=None,
    )
    if bool(request.tool_goal) == bool(config.task.tool_goal):
        return replace(config, task=task)
    # A track's tolerance is the tool's, though it ends in joint positions.
    tolerance = task.tolerance if config.task.track else None
    task = replace(task, tolerance=tolerance, goal_velocity=None, tool_velocity=None)
    return replace(config, task=task, cost=replace(config.cost, terminal=None, tool_terminal=None))


def requested_task(move: Move, request: Request, arm: Arm, x: Array) -> Task:
    """The task of a motion (N+1, 2n) that was planned for a request, and so is within reach."""
    config, errors, n = requested_config(move, request), ErrorList(), arm.robot.n
    start, goal = request.first_state, x[request.steps]
    scene = requested_scene(move, request, arm)
    if request.tool_goal:
        targets = tool_goal(config, scene)
    else:
        targets = joint_goal(config, scene, None, errors)
    terms = build_terms(config.terms, scene, errors)
    effort, unit = effort_weights(config, arm.robot, x[: request.steps + 1, :n])
    cost = weighed_cost(config, scene, goal, targets, terms, effort, unit, errors)
    errors.raise_any()
    return Task(start, goal, cost, scene.dt, scene.steps, hold=scene.hold)


def routed_task(move: Move, request: Request, arm: Arm) -> Task:
    """The task with a first path of its own, or a ConfigError if the goal is out of reach."""
    errors = ErrorList()
    with errors.caught():
        task = read_task(requested_config(move, request), arm, errors)[1]
    errors[:] = [replace(error, setting=error.setting.removeprefix("task.")) for error in errors]
    errors.raise_any()
    return task


def requested_scene(move: Move, request: Request, arm: Arm) -> Scene:
    task, folder = move.task, move.config.path.parent
    steps = request.steps + task.hold
    return Scene(arm, np.array(request.start), task.dt, steps, folder, hold=task.hold)
