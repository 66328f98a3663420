"""All the joints that a driver commands: those that learn, then those that are held."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...config import Config
from ...config.error_list import ErrorList
from ...config.vectors import vector
from ...errors import ConfigError
from ...policy import Array
from ...problem import Problem
from ...robot import Robot
from ...robot.arm import Arm
from ...safety.guard import Guard

OVERHEAD = 4e-4  # s a state, for all but the guard
HEADROOM = 1.4  # times the guard's quickest run, since it is slower near a limit
LEAST_INERTIA = 1e-3  # kg·m² for each N·m of effort; a geared joint's rotor alone has more


@dataclass(frozen=True)
class WholeArm:
    arm: Arm
    home: Array  # (n,) the task's start, then where the other joints are held

    @property
    def robot(self) -> Robot:
        return self.arm.robot


def require_real_time(problem: Problem, config: Config) -> None:
    """If the config's arm has its own clock, refuse what cannot run on such an arm."""
    if not config.own_clock:
        return
    if obstacles := real_time_obstacles(problem, config):
        raise ConfigError(*obstacles, source=str(config.path))


def real_time_obstacles(problem: Problem, config: Config) -> list[str]:
    found = config.control.missing_for_driver()
    if problem.robot.m < problem.robot.n:
        found.append("robot.passive: an arm with passive joints cannot be homed in real time")
    return found


def least_period(whole: WholeArm) -> float:
    """The time that this computer needs for a state. With collision geometry, the guard sets it."""
    guard, costs = Guard(whole.arm, period=0.002), []
    x, u = np.r_[whole.home, np.zeros_like(whole.home)], np.zeros_like(whole.home)
    for _ in range(10):
        began = time.thread_time()
        guard.filter(x[None], u[None])
        costs.append(time.thread_time() - began)
    return OVERHEAD + HEADROOM * min(costs)


def whole_arm(problem: Problem, config: Config, commanded: Sequence[str]) -> WholeArm:
    """The problem's arm and start, widened to the driver's other joints."""
    robot = problem.robot
    held = [name for name in commanded if name not in robot.joint_names]
    errors = ErrorList()
    if missing := [name for name in robot.joint_names if name not in commanded]:
        errors.add("robot.joints", f"the driver commands {list(commanded)}, but not {missing}")
    if unknown := [name for name in held if name not in problem.arm.held]:
        errors.add("robot.urdf", f"the driver commands {unknown}, which the URDF lacks")
    errors.raise_any(str(config.path))
    if not held:
        return WholeArm(problem.arm, problem.start[: robot.n])

    rotors = vector("control.held_armature", config.control.held_armature or 0.0, len(held))
    arm = problem.arm.widened(held, rotors, errors)
    held_at = [problem.arm.held[name] for name in held]
    home = np.r_[problem.start[: robot.n], held_at]
    light = np.diag(arm.robot.mass_matrix(home)) < LEAST_INERTIA * arm.robot.limits.effort
    by_torques = not arm.interface.has_servo
    if by_torques and config.control.held_armature is None and light[robot.n :].any():
        errors.add(
            "control.held_armature",
            f"expected the rotor inertias of {held}, which the driver commands too; "
            "by the URDF alone they are too light to be held firmly",
        )
    errors.raise_any(str(config.path))
    arm = arm.with_room_at(home).with_room_at(np.r_[problem.goal[: robot.n], held_at])
    return WholeArm(arm, home)
