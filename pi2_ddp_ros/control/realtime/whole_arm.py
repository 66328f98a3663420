"""All the joints that a driver commands: those that learn, then those that are held."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...config import Config
from ...config.error_list import ErrorList
from ...config.vectors import vector
from ...errors import ConfigError
from ...policy import Array
from ...problem import Problem
from ...robot.collision.cover import Covers
from ...robot.collision.gaps import ObstacleGaps
from ...robot.kinematics import Kinematics
from ...robot.urdf import build_robot
from ...safety.guard import Guard
from ...task.workspace import Workspace

OVERHEAD = 4e-4  # s a state, for all but the guard
HEADROOM = 1.4
LEAST_INERTIA = 1e-3  # kg·m² for each N·m of effort; a geared joint's rotor alone has more


def require_real_time(problem: Problem, config: Config) -> None:
    """If the config's arm has its own clock, refuse what cannot run on such an arm."""
    if not config.control.driver and not config.sim.real_time:
        return
    problems = config.control.missing_for_driver()
    if problem.robot.m < problem.robot.n:
        problems.append("robot.passive: an arm with passive joints cannot be homed in real time")
    if problems:
        raise ConfigError(*problems, source=str(config.path))


def least_period(body: Problem) -> float:
    """The time that this computer needs for a state. With collision geometry, the guard sets it."""
    guard, costs = Guard(body, 0.002), []
    for _ in range(10):
        began = time.thread_time()
        guard.filter(body.start[None], np.zeros((1, body.robot.n)))
        costs.append(time.thread_time() - began)
    return OVERHEAD + HEADROOM * min(costs)


def whole_body(problem: Problem, config: Config, commanded: Sequence[str]) -> Problem:
    """The robot, start and clearances of the problem, widened to the driver's other joints."""
    robot, limits = problem.robot, problem.robot.limits
    held = [name for name in commanded if name not in robot.joint_names]
    problems = ErrorList()
    if missing := [name for name in robot.joint_names if name not in commanded]:
        problems.append(f"robot.joints: the driver commands {list(commanded)}, but not {missing}")
    if unknown := [name for name in held if name not in problem.arm.held]:
        problems.append(f"robot.urdf: the driver commands {unknown}, which the URDF lacks")
    problems.raise_any(str(config.path))
    if not held:
        return problem

    def widened(ours: Array, name: str) -> tuple[float, ...]:
        return (*ours.tolist(), *(getattr(problem.arm.description.joints[j], name) for j in held))

    rotors = vector("control.held_armature", config.control.held_armature or 0.0, len(held))
    others = {name: at for name, at in problem.arm.held.items() if name not in held}
    settings = replace(
        config.robot,
        joints=(*robot.joint_names, *held),
        held_joints=tuple(others),
        held_positions=tuple(others.values()),
        armature=(*vector("robot.armature", config.robot.armature, robot.n), *rotors),
        lower_limit=widened(limits.lower, "lower"),
        upper_limit=widened(limits.upper, "upper"),
        velocity_limit=widened(limits.velocity, "velocity"),
        effort_limit=widened(limits.effort, "effort"),
    )
    whole = build_robot(problem.arm.description, settings, problems)
    home = np.r_[problem.start[: robot.n], [problem.arm.held[name] for name in held]]
    light = np.diag(whole.mass_matrix(home)) < LEAST_INERTIA * whole.limits.effort
    if config.control.held_armature is None and light[robot.n :].any():
        problems.append(
            f"control.held_armature: expected the rotor inertias of {held}, which the driver "
            "commands too; by the URDF alone they are too light to be held firmly"
        )
    problems.raise_any(str(config.path))
    tool = problem.kinematics.tool.name
    kinematics = Kinematics(whole, tool, settings.tool_offset)
    covers = Covers(problem.arm.description, kinematics)
    workspace = Workspace(settings, covers, problems)
    workspace.clearances += [
        ObstacleGaps(kinematics, covers.whole, s) for s in problem.arm.obstacles
    ]
    for x in (problem.start, problem.goal):
        workspace.make_room(np.r_[x[: robot.n], home[robot.n :]])
    clearances = tuple(workspace.clearances)
    arm = replace(problem.arm, robot=whole, kinematics=kinematics, clearances=clearances)
    return replace(problem, arm=arm, task=replace(problem.task, start=np.r_[home, 0 * home]))
