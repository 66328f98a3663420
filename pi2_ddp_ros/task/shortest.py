"""`task.duration: shortest`: a task whose cost can be built anew for any number of steps."""

import math
import re
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from ..config import Config
from ..config.error_list import ErrorList
from ..config.task import CostSettings
from ..costs import Cost, Scene, Term
from ..costs.any_duration import AnyDuration
from ..costs.in_order import InOrder
from ..costs.target import Target
from ..costs.via_point import ViaPoint
from ..errors import ConfigError
from ..policy import Array
from ..robot import Robot
from .goal import joint_goal, tool_goal
from .objective import build_terms, weighed_cost
from .task import Task

VIA_POINTS = "via-points"  # the term that stands for all those that have no time
CAREFUL_SHARE = 0.4  # of any limit, which the first motion takes by the URDF's inertias
CACHED_COSTS = 64  # a search tries a dozen durations, and a session runs a few


def untimed_via_points(config: Config) -> tuple[str, ...]:
    """The terms that may be passed at any time, in the order of their names.

    ROS parameters do not keep the order in which a file lists them.
    """
    if not config.task.shortest:
        return ()
    terms = config.terms.items()
    names = [name for name, term in terms if isinstance(term, ViaPoint) and term.time is None]
    return tuple(sorted(names, key=_natural_order))


def _natural_order(name: str) -> list[str]:
    """By which via_2 comes before via_10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def open_ended(config: Config, scene: Scene, task: Task, most_steps: int) -> Task:
    """The task with a cost for any duration, and with steps enough for a careful first motion."""
    lasting = lru_cache(CACHED_COSTS)(partial(_cost, config, scene, task.goal, most_steps))
    steps = task.steps
    if task.first_policy is None and not config.task.demonstration:
        slowing = _slowing(scene.robot, task)
        steps = min(math.ceil(task.arrival * max(slowing, 1)) + task.hold, most_steps)
    first = lasting(steps)
    cost = AnyDuration(first.terms, first.effort, lasting)
    return replace(task.stretched(steps), cost=cost, first_policy=task.first_policy)


def time_scale(robot: Robot, dq: Array, torque: Array, dt: float, share: float) -> float:
    """By what factor to stretch a motion in time, so that it takes this share of a limit.

    Velocities (N+1, n) fall with the factor, and accelerations and torques (N, m) with its square.
    """
    limits = robot.limits
    of_speed = np.abs(dq / limits.velocity).max()
    of_acceleration = np.abs(np.diff(dq, axis=0) / dt / limits.acceleration).max()
    of_torque = np.abs(torque / limits.effort).max()
    return float(max(of_speed / share, math.sqrt(max(of_acceleration, of_torque) / share)))


def _slowing(robot: Robot, task: Task) -> float:
    q = task.path()
    dq = np.gradient(q, task.dt, axis=0)
    torque = robot.inverse_dynamics(q[:-1], dq[:-1], np.diff(dq, axis=0) / task.dt)
    return time_scale(robot, dq, torque[:, robot.motors], task.dt, CAREFUL_SHARE)


def _cost(config: Config, scene: Scene, goal: Array, most_steps: int, steps: int) -> Cost:
    """Raise a ConfigError if the task cannot last so long, as when a term names a later time."""
    fewest_steps = scene.hold + max(2, len(scene.untimed) + 1)
    if not fewest_steps <= steps <= most_steps:
        raise ConfigError(f"expected {fewest_steps} to {most_steps} steps, found {steps}")
    scene, errors, robot = replace(scene, steps=steps), ErrorList(), scene.robot
    # Raw weights ask for a compromise, but the shortest motion is that which meets the tolerances.
    config = replace(config, cost=CostSettings())
    if config.task.tool_goal:
        targets = tool_goal(config, scene)
    else:
        targets = joint_goal(config, scene, goal[: robot.n], errors)
    terms = build_terms(config.terms, scene, errors)
    errors.raise_any()
    if scene.untimed:
        terms[VIA_POINTS] = InOrder(
            [_targets(terms.pop(name)) for name in scene.untimed], scene.arrival
        )
    effort = 2 * scene.dt / (robot.m * robot.limits.effort**2)  # a second at the limits costs 1
    return weighed_cost(config, scene, goal, targets, terms, effort, 1.0, errors)


def _targets(via_point: Term) -> list[Target]:
    return [part for part in via_point.parts() if isinstance(part, Target)]
