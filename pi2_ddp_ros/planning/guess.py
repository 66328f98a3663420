"""Where the search for a plan begins."""

import numpy as np

from ..model import Motion
from ..problem import Problem


def first_guess(problem: Problem) -> Motion:
    """The task's own path, or a smooth straight line to the goal. It need not be feasible."""
    n, path = problem.robot.n, problem.task.first_path
    if path is None:
        phase = np.linspace(0, 1, problem.steps + 1)[:, None]
        path = (problem.start + (problem.goal - problem.start) * phase**2 * (3 - 2 * phase))[:, :n]
    x = np.hstack([path, np.gradient(path, problem.dt, axis=0)])
    x[0], x[-1, n:] = problem.start, problem.goal[n:]
    return Motion(x, np.zeros((problem.steps, problem.robot.m)))
