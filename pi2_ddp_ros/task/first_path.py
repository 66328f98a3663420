"""The path that a first rollout follows."""

from itertools import pairwise

import numpy as np

from ..config.error_list import ErrorList
from ..policy import Array
from ..robot.arm import Arm
from .demonstration import Demonstration
from .paths import detour, least_distance
from .route import Route


def direct_path(route: Route, demonstration: Demonstration | None) -> tuple[Array, list[int]]:
    """The way to the goal that ignores obstacles, and the steps at which it must stay as it is."""
    if demonstration is None:
        return route.path(), sorted(route.states)
    robot, steps = route.arm.robot, route.scene.arrival
    path = demonstration.path(steps, route.start[: robot.n], route.goal[: robot.n])
    return np.clip(path, robot.limits.lower, robot.limits.upper), [0, steps]


def clear_path(path: Array, fixed: list[int], arm: Arm, errors: ErrorList) -> Array:
    """The path, bent between its `fixed` steps so that it touches nothing."""
    path = path.copy()
    for first, last in pairwise(fixed):
        leg = path[first : last + 1]
        bent = detour(leg, arm.robot.limits, arm.clearances)
        if bent is None:
            names = ", ".join(c.name for c in arm.clearances if least_distance(leg, [c]) <= 0)
            errors.add(
                "terms",
                f"found no way round {names}; lead the arm with a via_point or task.demonstration",
                depends_on=("task", "robot"),
            )
            break
        leg[:] = bent
    return path
