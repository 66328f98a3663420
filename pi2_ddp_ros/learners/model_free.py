"""What the learners that fit no dynamics have in common."""

import numpy as np

from ..policy import Array, Policy
from ..problem import Problem


def first_policy(problem: Problem) -> Policy:
    """The user's earlier policy, or no torque at all."""
    if problem.first_policy is not None:
        return problem.first_policy
    steps, n, m = problem.steps, problem.robot.n, problem.robot.m
    x_ref = np.tile(problem.start, (steps + 1, 1))
    return Policy(x_ref, np.zeros((steps, m)), np.zeros((steps, m, 2 * n)))


def largest_noise(problem: Problem) -> Array:
    """The greatest standard deviation (m,) of exploring torques, whatever the cost's weights."""
    return (0.05 if problem.hardware else 0.5) * problem.robot.limits.effort
