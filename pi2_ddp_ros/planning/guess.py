"""Where the search for a plan begins."""

import numpy as np

from ..model import Motion
from ..task.task import Task


def first_guess(task: Task) -> Motion:
    """The task's own path, or a cubic along the straight line. It need not be feasible."""
    n, path = len(task.start) // 2, task.path()
    x = np.hstack([path, np.gradient(path, task.dt, axis=0)])
    x[0], x[task.arrival :, n:] = task.start, task.goal[n:]
    return Motion(x, np.zeros((task.steps, len(task.cost.effort))))


def standing(task: Task) -> Motion:
    """Staying at the start, which keeps every limit."""
    x = np.tile(task.start, (task.steps + 1, 1))
    return Motion(x, np.zeros((task.steps, len(task.cost.effort))))
