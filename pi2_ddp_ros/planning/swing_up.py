"""Motions that the motors cannot make slowly, and for which the arm must gather momentum.

Each number of swings is a local optimum of its own, so the search has several starts.
"""

from dataclasses import replace

import numpy as np

from ..costs import Cost
from ..costs.effort import Effort
from ..costs.joint_goal import JointGoal
from ..model import Motion
from ..robot.arm import Arm
from ..task.task import Task
from ..task.weights import SWINGING_TORQUE
from .guess import first_guess
from .plan import Plan

SWING = 1.0  # rad; over less than this, the dynamics are so nearly linear that any start will do
REVERSALS = (0, 1, 2, 3, 5)  # of the swing, in each start
POSTURES = 12  # along the first path, at which to ask whether the arm could be held
REFINED = 3  # sketches, at most
HOPELESS = 5.0  # times the best sketch's cost
NEAR, SLOW = 0.2, 1.0  # rad and rad/s by which a sketch may miss, for the price of its effort


def must_swing(arm: Arm, task: Task) -> bool:
    """Whether the goal is far, and the motors could not hold the arm still on the way."""
    robot = arm.robot
    if robot.m == robot.n and not arm.interface.motors_carry_gravity:
        return False
    if np.abs(task.goal - task.start)[: robot.n].max() < SWING:
        return False
    low, high = arm.torque_bounds(task.path()[:: task.steps // POSTURES + 1])
    return robot.m < robot.n or bool((low > 0).any() or (high < 0).any())


def gets_there(motion: Motion, task: Task) -> bool:
    """Whether it stays within a swing of the goal, from the arrival on."""
    n = len(task.goal) // 2
    return bool(np.abs(motion.x[-1 - task.hold :, :n] - task.goal[:n]).max() < SWING)


def sketched(arm: Arm, task: Task) -> Task:
    """Just getting near the goal with little effort. The solver can take long steps on that."""
    effort = 2 / (task.arrival * (SWINGING_TORQUE * arm.robot.limits.effort) ** 2)
    weights = np.zeros((task.arrival + 1, len(task.goal)))
    weights[-1] = 2 / np.repeat([NEAR, SLOW], arm.robot.n) ** 2
    cost = Cost({"goal": JointGoal(task.goal, weights), "effort": Effort(effort)}, effort)
    return replace(
        task, cost=cost, steps=task.arrival, hold=0, first_path=task.path()[: len(weights)]
    )


def swinging_guesses(task: Task) -> list[Motion]:
    """The first path, turned into ever wider swings round the start."""
    path, remaining = task.path(), np.linspace(1, 0, task.steps + 1)[:, None]
    swings = (path[0] + (path - path[0]) * np.cos(k * np.pi * remaining) for k in REVERSALS)
    return [first_guess(replace(task, first_path=swing)) for swing in swings]


def promising(sketches: list[Plan]) -> list[Motion]:
    """The cheapest few that differ from each other, and at least one."""
    best, *others = sorted(sketches, key=lambda plan: np.nan_to_num(plan.cost, nan=np.inf))
    chosen = [best.motion]
    for plan in others:
        n = plan.motion.x.shape[1] // 2
        differs = all(np.abs(plan.motion.x - each.x)[:, :n].max() > SWING / 2 for each in chosen)
        if differs and plan.cost < HOPELESS * best.cost:
            chosen.append(plan.motion)
    return chosen[:REFINED]


def with_hold(sketch: Motion, task: Task) -> Motion:
    x = np.r_[sketch.x, np.tile(task.goal, (task.hold, 1))]
    return Motion(x, np.pad(sketch.u, ((0, task.hold), (0, 0))))
