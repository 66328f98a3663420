"""The fewest steps in which a task's tolerances can be met.

Targets are costs, so a plan exists at any duration: one that is too short misses them. The search
takes steps out of a plan that meets them, and plans again from there, until that fails.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..costs.in_order import InOrder
from ..costs.obstacle import KeepAway
from ..errors import ConfigError
from ..interpolation import between_rows
from ..model import Motion
from ..policy import Array
from ..robot import Robot
from ..task.shortest import time_scale
from ..task.task import Task
from .plan import Plan

# Plans a task of a given duration from a warm start, as `Planner.plan` does. It may add terms.
Planning = Callable[[Task, Motion | None], Plan]

# Of each tolerance, what a plan may use; the rest is the arm's. The second serves where no duration
# allows the first, as with a goal inside a margin.
TOLERANCE_SHARES = (0.4, 0.95)
LONGEST = 4  # times the careful first motion: what that is too short for, time will not mend
# Of the steps, what to take out at once of a motion that has met a limit.
FIRST_STRIDE, MOST_STRIDE = 0.1, 0.2


def shortest_plan(
    robot: Robot, plan: Planning, task: Task, near: Motion | None = None, fewest_steps: int = 0
) -> Plan:
    """The quickest plan that meets the tolerances, or else the plan of the first duration tried.

    `task.shortest` must hold. The search begins at the duration of `near`, or of the task's first
    motion.
    """
    steps = max(task.steps if near is None else len(near.u), fewest_steps)
    warm = None if near is None else stretched(near, task, steps)
    first = plan(task.lasting(steps), warm)
    for share in TOLERANCE_SHARES:
        search = Search(robot, plan, task, share, fewest_steps)
        if long_enough := search.lengthened(first):
            return search.shortened(long_enough)
    return first


@dataclass(frozen=True)
class Search:
    """A motion's legs are the steps between its start, its untimed via-points and its arrival."""

    robot: Robot
    plan: Planning
    task: Task
    tolerance_share: float
    fewest_steps: int

    def lengthened(self, plan: Plan) -> Plan | None:
        """The plan if it meets the tolerances, or else one of more steps that does."""
        if self._meets(plan):
            return plan
        legs, stride = self._legs(plan), 1
        while legs.sum() + stride <= LONGEST * self.task.arrival:
            if longer := self._replanned(plan, _scaled(legs, legs.sum() + stride)):
                return longer
            stride *= 3
        return None

    def shortened(self, plan: Plan) -> Plan:
        """All legs together, and then each alone, until none can lose another step."""
        plan, stride = self._at_a_limit(plan)
        plan = self._shortened(plan, None, stride)
        count, leg, unchanged = len(self._legs(plan)), 0, 0
        while count > 1 and unchanged < count:
            shorter = self._shortened(plan, leg, 1)
            unchanged = unchanged + 1 if shorter is plan else 1
            plan, leg = shorter, (leg + 1) % count
        return plan

    def _at_a_limit(self, plan: Plan) -> tuple[Plan, int]:
        """The plan sped up until it meets a limit, and the steps that may then be to spare."""
        robot, motion, legs = self.robot, plan.motion, self._legs(plan)
        scale = time_scale(robot, motion.x[:, robot.n :], motion.u, self.task.dt, share=1.0)
        if scale > 1 - FIRST_STRIDE:
            return plan, 1
        arrival = max(int(np.ceil(scale * legs.sum())), self.fewest_steps - self.task.hold)
        plan = self._replanned(plan, _scaled(legs, arrival)) or plan
        return plan, int(np.ceil(FIRST_STRIDE * self._legs(plan).sum()))

    def _shortened(self, plan: Plan, leg: int | None, stride: int) -> Plan:
        """The stride doubles until a plan fails, and halves from then on."""
        growing = True
        while True:
            legs = self._legs(plan)
            if leg is None:
                legs = _scaled(legs, legs.sum() - stride)
            else:
                legs[leg] -= stride
            shorter = self._replanned(plan, legs)
            if shorter is None and stride == 1:
                return plan
            if shorter is None:
                growing = False
            else:
                plan = shorter
            longest_stride = int(MOST_STRIDE * legs.sum())
            stride = max(min(2 * stride, longest_stride) if growing else stride // 2, 1)

    def _replanned(self, plan: Plan, legs: Array) -> Plan | None:
        """A plan with these legs that meets the tolerances, if one is found."""
        steps = int(legs.sum()) + self.task.hold
        if legs.min() < 1 or steps < self.fewest_steps:
            return None
        try:
            task = self.task.lasting(steps)
        except ConfigError:  # a term names a later time
            return None
        plan = self.plan(task, _retimed(plan.motion, task, self._legs(plan), legs))
        return plan if self._meets(plan) else None

    def _meets(self, plan: Plan) -> bool:
        """An obstacle's margin may be used up, since the constraints keep the arm clear."""
        terms = self.task.lasting(len(plan.motion.u)).cost.total.parts()
        asked = (term for term in terms if not isinstance(term, KeepAway))
        misses = (miss for term in asked for miss in term.misses(plan.motion.x))
        return plan.sound and all(m.error <= self.tolerance_share * m.tolerance for m in misses)

    def _legs(self, plan: Plan) -> Array:
        task = self.task.lasting(len(plan.motion.u))
        terms = (term for term in task.cost.terms.values() if isinstance(term, InOrder))
        passing = [step for term in terms for step in term.passing_steps(plan.motion.x)]
        return np.diff(np.unique([0, *passing, task.arrival]))


def _scaled(legs: Array, total: int) -> Array:
    ends = np.round(np.cumsum(legs) * total / legs.sum()).astype(int)
    return np.diff(ends, prepend=0)


def stretched(motion: Motion, task: Task, steps: int) -> Motion:
    """The same path in another number of steps."""
    legs = np.array([[len(motion.u)], [steps]]) - task.hold
    return _retimed(motion, task, *legs)


def _retimed(motion: Motion, task: Task, legs: Array, new_legs: Array) -> Motion:
    """The same path, each leg of it in another number of steps. The hold stays as it is."""
    ends, new_ends = (np.cumsum([0, *each, task.hold]) for each in (legs, new_legs))
    places = np.interp(np.arange(new_ends[-1] + 1), new_ends, ends)  # in the old motion's steps
    speed_up = np.gradient(places)[:, None]
    q, dq = np.split(between_rows(motion.x, places), 2, axis=1)
    torque = between_rows(motion.u, (places[:-1] + places[1:] - 1) / 2)
    return Motion(np.hstack([q, speed_up * dq]), speed_up[:-1] ** 2 * torque)
