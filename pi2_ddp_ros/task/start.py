"""Where a task starts."""

import numpy as np

from ..config.error_list import ErrorList
from ..config.task import TaskSettings
from ..costs.quantities import Position
from ..costs.scene import joint_positions
from ..costs.target import Target
from ..policy import Array
from ..robot.arm import Arm
from ..robot.limits import middle
from .demonstration import PAST_STOP
from .goal import TOOL_TOLERANCE
from .initial_guess import InitialGuess
from .inverse_kinematics import inverse_kinematics
from .route import TOOL_SETTINGS, out_of_reach

POLICY_START = 0.05  # rad or m from a policy's own start: further off, its feedback would jerk
START_SETTINGS = ("task.start", "task.tool_start", "task.demonstration", "task.policy")


def read_start(task: TaskSettings, arm: Arm, guess: InitialGuess, errors: ErrorList) -> Array:
    """The positions (n,). If the settings do not tell them, the middle of the ranges stands in."""
    n, before = arm.robot.n, len(errors)
    of_policy = guess.policy.x_ref[0, :n] if guess.policy else None
    q = guess.end(0) if guess.demonstration else of_policy
    if task.start is not None or (q is None and not task.tool_start):
        with errors.caught(depends_on=START_SETTINGS):
            q = joint_positions(arm.kinematics, "task.start", task.start, slack=PAST_STOP)
    if q is None:
        q = middle(arm.robot.limits)
    if task.tool_start:
        position = Position(arm.kinematics, arm.kinematics.tool)
        target = Target("start", position, 0, task.tool_start, TOOL_TOLERANCE)
        x, misses = inverse_kinematics([target], 0, q, arm.robot.limits, arm.clearances)
        q = x[:n]
        for miss in misses:
            errors.add("task.tool_start", out_of_reach(miss), TOOL_SETTINGS)
    known = len(errors) == before
    if known and of_policy is not None and np.abs(q - of_policy).max() > POLICY_START:
        errors.add(
            "task.policy",
            f"starts at {of_policy.round(3).tolist()}, not at this task's start; "
            "learner.memory carries what was learned over to another motion",
            START_SETTINGS,
        )
    return q
