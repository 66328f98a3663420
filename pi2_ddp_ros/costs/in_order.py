"""Passing via-points one after the other, at whatever time suits."""

from collections.abc import Sequence

import numpy as np

from ..policy import Array
from .target import Target
from .term import Miss, Stages, Sum, Term


class InOrder(Term):
    """Each via-point's targets count at one step: the rising steps at which they cost the least."""

    def __init__(self, via_points: Sequence[Sequence[Target]], arrival: int) -> None:
        self.via_points, self.arrival = via_points, arrival

    def calibrate(self, effort: Array, unit: float) -> None:
        for targets in self.via_points:
            for target in targets:
                target.calibrate(effort, unit)

    def passing_steps(self, x: Array) -> list[int]:
        """For one motion (N+1, 2n), by dynamic programming. They lie from 1 to the arrival."""
        on_the_way = x[: self.arrival + 1]
        so_far = np.zeros(len(on_the_way))  # the least cost of those passed before, by this step
        totals = []
        for targets in self.via_points:
            here = sum(target.costs_at(on_the_way) for target in targets)
            totals.append(here + np.r_[np.inf, so_far[:-1]])
            so_far = np.minimum.accumulate(totals[-1])
        steps = [len(on_the_way)]
        for total in reversed(totals):
            steps.insert(0, int(total[: max(steps[0], 1)].argmin()))
        return steps[:-1]

    def step_costs(self, stages: Stages) -> Array:
        costs = np.zeros(stages.x.shape[:-1])
        for row in np.ndindex(costs.shape[:-1]):
            motion = Stages(stages.x[row], stages.u[row])
            costs[row] = self._timed(motion.x).step_costs(motion)
        return costs

    def quadratic(self, stages: Stages) -> tuple[Array, Array]:
        return self._timed(stages.x).quadratic(stages)

    def misses(self, x: Array) -> list[Miss]:
        return self._timed(x).misses(x)

    def _timed(self, x: Array) -> Sum:
        pairs = zip(self.via_points, self.passing_steps(x), strict=True)
        return Sum(target.moved_to(step) for targets, step in pairs for target in targets)
