"""How many steps a learner's next motion has, where the task asks for the shortest."""

import math

from ..model import Motion
from ..planning.shortest import Planning, shortest_plan, stretched
from ..problem import Problem

FAILURES = 2  # checks in a row, after which a duration is too short; one may be mended by learning
FIRST_SLOWING = 0.1  # of the motion's steps, added after that; it doubles each time


class Pace:
    """The model says what is possible, and the checks what the arm can follow.

    With a task of a given duration there is nothing to `choose`, and `problem` stays as it is.
    """

    def __init__(self, problem: Problem) -> None:
        self.asked, first_policy = problem, problem.task.first_policy
        # The task as one of the duration that is now being learned.
        self.problem = problem.lasting(len(first_policy.u_ff) if first_policy else problem.steps)
        self.fewest_steps = 0
        self.proven_steps = math.inf  # the fewest of a check that succeeded
        self.failures, self.slowing = 0, FIRST_SLOWING

    def choose(self, planning: Planning, near: Motion) -> Motion:
        """Set `problem` for the next plan, and return the true motion to plan from.

        The model must hold for any duration, so it can have no correction along one motion.
        """
        # After a failure it is not the time to go faster.
        fewest = max(self.fewest_steps, self.problem.steps if self.failures else 0)
        plan = shortest_plan(self.asked.robot, planning, self.asked.task, near, fewest)
        steps = int(min(len(plan.motion.u), self.proven_steps))
        if steps != self.problem.steps:
            self.problem, self.failures = self.asked.lasting(steps), 0
        if steps == len(near.u):
            return near
        return stretched(plan.motion, self.asked.task, steps)

    def tell(self, steps: int, *, succeeded: bool) -> None:
        """Take in a check. It succeeded if it met the tolerances without the guard."""
        if succeeded:
            self.proven_steps, self.failures = min(self.proven_steps, steps), 0
            return
        self.failures += 1
        if self.failures >= FAILURES:
            self.slow_down(steps)

    def slow_down(self, steps: int, at_least: int = 0) -> None:
        """Rule out this duration, as after an aborted rollout, and all below `at_least` steps."""
        if self.proven_steps <= steps:
            self.proven_steps = math.inf
        slower = max(steps + math.ceil(self.slowing * (steps - self.asked.task.hold)), at_least)
        self.fewest_steps = max(self.fewest_steps, min(slower, self.asked.steps))
        self.slowing *= 2
