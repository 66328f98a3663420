"""Aim, let the arm's learner plan and execute that, and see what came of it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...adjustment import Adjustment, Attained
from ...errors import ConfigError
from ...model import Sensors
from ...policy import Array, Policy, Rollouts, Trials
from ...problem import Problem
from ...safety.response import Response
from ..learner import Learner
from .least_score import LeastScore
from .search import Search, Wall
from .to_target import ToTarget

ROLLOUTS_FOR_A_TARGET = 20
ROLLOUTS_FOR_EACH_NUMBER = 10  # of a score's settings, and once more for the arm
REPLAYS_OF_A_SCORE = 2  # no tolerance hangs on them; they only tell its mean
MOST_UNCHECKED = 7  # rollouts that explore a score, before the best settings so far become a result
SIGNIFICANT = 2.5  # standard deviations of the sensors, below which a motion counts as its plan
MOST_PLANS = 3  # for one rollout, as limits turn out to be in the way
HALVINGS = 4  # of a change that is out of reach
# A plan has met a limit if it falls short by this share of a change, and by so many steps.
SHORT_SHARE, SHORT_STEPS = 0.25, 0.1


class AimingLearner(Learner):
    """Each rollout teaches both the arm's dynamics and the effect of the settings.

    The search is told what the arm really did, and not what it was asked to do. So even the first
    rollouts count, which are far from their plans.
    """

    def __init__(self, problem: Problem, make: Callable[[Problem], Learner]) -> None:
        """`make` gives the learner of the motion."""
        adjustment = self.adjustment = Adjustment(problem)
        self.values, first = adjustment.first_values, problem.task.first_policy
        aimed = problem
        if first and first.adjusted is not None and first.adjusted.shape == self.values.shape:
            self.values, aimed = first.adjusted, problem.adjusted(first.adjusted)
        self.of_motion = make(replace(aimed, task=replace(aimed.task, first_policy=first)))
        super().__init__(problem, self.of_motion.settings)
        self.search = make_search(adjustment, self.random)
        self.scores = adjustment.term.target is None
        self.default_rollouts = ROLLOUTS_FOR_A_TARGET
        if self.scores:
            self.default_rollouts = ROLLOUTS_FOR_EACH_NUMBER * (adjustment.size + 1)
            self.most_replays = REPLAYS_OF_A_SCORE
        self.aimed = True  # with all that is known
        self.probing = False  # the aim is not where the most is expected
        self.unchecked = 0  # rollouts since the last that can be a result
        self.unguarded: Array | None = None  # the last aim that needed no guard
        self.retreat: list[Wall] = []
        self.tracking_errors: list[Attained] = []  # of the last two rollouts

    @property
    def policy(self) -> Policy:
        if self.probing or not self.aimed:
            self._aim(exploring=False)
        return replace(self.of_motion.policy, adjusted=self.values)

    def remember(self, x: Array, u: Array, dt: float) -> None:
        self.of_motion.remember(x, u, dt)

    def adapt(self, response: Response, commissioning: Rollouts | None) -> None:
        super().adapt(response, commissioning)
        self.of_motion.adapt(response, commissioning)

    def aborted(self, trials: Trials, rollouts: Rollouts) -> None:
        self.of_motion.aborted(trials, rollouts)

    def ask(self, remaining: int) -> Trials:
        due = self.search.settled or self.unchecked >= MOST_UNCHECKED
        if not self.aimed:
            self._aim(exploring=remaining > 1 and not (self.scores and due))
        self.asked = self.of_motion.ask(remaining)
        self.gave_up = self.of_motion.gave_up
        # Of many noisy scores the least is a lucky one, so only the model's choice may be a result.
        exploring = self.asked.exploring | (self.probing and self.scores)
        return replace(self.asked, exploring=exploring, adjusted=self.values[None])

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        self.of_motion.tell(self.asked, rollouts)
        self.gave_up = self.of_motion.gave_up
        if self.gave_up:
            return
        self._observe(trials, rollouts)
        is_result = not (trials.exploring[0] or rollouts.guarded.any() or rollouts.violated.any())
        self.unchecked = 0 if is_result else self.unchecked + 1
        self._mind_the_guard(bool(rollouts.guarded.any()))
        if self.scores:
            self.converged = is_result and not self.probing and self.search.settled
        else:
            self.converged = is_result and self.search.settled and self._moves_well(rollouts)
        self.converged |= self.search.exhausted

    def review(self, trials: Trials, rollouts: Rollouts, *, refuted: bool) -> None:
        self.of_motion.review(trials, rollouts, refuted=refuted)
        self._observe(trials, rollouts)
        # A policy that has once needed the guard yields to any other, however far off.
        if refuted or self.search.mistaken or rollouts.guarded.any():
            self.converged = self.search.exhausted

    def diagnostics(self) -> dict[str, float]:
        return self.of_motion.diagnostics()

    def _mind_the_guard(self, guarded: bool) -> None:
        """If a new aim has brought the guard in, the next goes only half as far."""
        aim, self.retreat = self.search.tried[-1].settings, []
        if not guarded:
            self.unguarded = aim
        elif self.unguarded is not None and (way := np.linalg.norm(aim - self.unguarded)) > 1:
            self.retreat = [Wall((aim + self.unguarded) / 2, (aim - self.unguarded) / way)]

    def _moves_well(self, rollouts: Rollouts) -> bool:
        """Whether the motion meets the tolerances that it is judged by."""
        problem = self.problem.adjusted(self.values)
        return all(miss.met for miss in problem.misses(self._true(rollouts.x[0])))

    def _observe(self, trials: Trials, rollouts: Rollouts) -> None:
        assert trials.adjusted is not None
        assert rollouts.outcome is not None
        values, x = trials.adjusted[0], rollouts.x[0]
        planned = self._attained(values, trials.x_ref[0])
        noise = self.adjustment.noise(values, x, Sensors.estimate([x], self.problem.dt).noise)
        tracking_error = (self._attained(values, x) - planned).beyond(noise * SIGNIFICANT)
        self.search.observe(planned + tracking_error, rollouts.outcome[0])
        self.tracking_errors = [*self.tracking_errors[-1:], tracking_error]
        self.aimed = False

    def _aim(self, *, exploring: bool) -> None:
        """Move the settings, and plan. Where reach or limits stop that, seek a way round."""
        values, here, walls = self.values, self._expected(), list(self.retreat)
        for _ in range(MOST_PLANS):
            wanted = self.search.propose(here, walls, exploring=exploring)
            change = wanted - here.settings
            self.values = self._within_reach(values, change)
            self.of_motion.retarget(self.problem.adjusted(self.values))
            attained = self._expected().settings
            shortfall = float(np.linalg.norm(wanted - attained))
            if shortfall < max(SHORT_SHARE * float(np.linalg.norm(change)), SHORT_STEPS):
                break
            walls.append(Wall(attained, (wanted - attained) / shortfall))
        self.aimed, self.probing = True, exploring

    def _within_reach(self, values: Array, change: Array) -> Array:
        for halvings in range(HALVINGS):
            moved = self.adjustment.moved(values, change / 2**halvings)
            try:
                self.problem.adjusted(moved)
            except ConfigError:
                continue
            return moved
        return values

    def _expected(self) -> Attained:
        """What the arm will attain by the present plan."""
        planned = self._attained(self.values, self.of_motion.policy.x_ref)
        if len(self.tracking_errors) < 2:
            return planned
        # An error recurs as far as the last one did. The rest is learned away, or is noise.
        before, last = (np.r_[each.settings, each.other_errors] for each in self.tracking_errors)
        recurring = np.clip(before @ last / max(before @ before, np.finfo(float).tiny), 0, 1)
        return planned + self.tracking_errors[-1] * recurring

    def _attained(self, values: Array, x: Array) -> Attained:
        return self.adjustment.attained(values, self._true(x))

    def _true(self, x: Array) -> Array:
        return Sensors.estimate([x], self.problem.dt).true_states(x, self.problem.dt)


def make_search(adjustment: Adjustment, random: np.random.Generator) -> Search:
    term = adjustment.term
    if term.target is None:
        return LeastScore(adjustment.size, random)
    return ToTarget(term.target, term.tolerance, adjustment.axes(term.size))
