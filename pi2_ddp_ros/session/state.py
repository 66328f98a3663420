"""A session's state: what to run next, and why it ends. It does no input or output."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..config import Config
from ..errors import ConfigError
from ..learners import Learner, make_learner
from ..model import DataSet
from ..plants import Simulator
from ..policy import Cause, Rollouts, Trials
from ..problem import Miss, Problem
from ..results.assessment import Assessments, assess_batch
from ..results.candidate import MOST_RUNS, Candidate
from ..results.journal import UNFINISHED, End
from ..results.memory import joined_by_length, remembered, remembered_data
from ..results.statistics import SessionStatistics
from ..skills import Experience
from .ending import ending
from .precautions import Precautions, require_room_to_commission, require_safe_first_policy
from .result import Result

REPLAY_SHARE = 1 / 3  # of the budget, at most, is held back for confirming a policy


@dataclass(frozen=True)
class Budget:
    rollouts: int
    reserve: int  # of those, kept for replays while a policy awaits confirmation

    @classmethod
    def of(cls, rollouts: int, most_replays: float) -> Budget:
        return cls(rollouts, int(min(REPLAY_SHARE * rollouts, MOST_RUNS - 1, most_replays)))


class Session:
    """Decides what to run next. The caller executes it, and tells what happened.

    Any arm but the lockstep simulator is commissioned first, and a fault that would recur ends all.
    The learner's batches run until it converges or gives up, or the next would not fit the budget.
    In that last case its latest policy is checked. Then the best policy is replayed until it is
    confirmed or refuted, unless the plant is repeatable. If it is refuted, learning may go on.
    """

    def __new__(cls, config: Config, *, simulated: bool = False) -> Session:
        """A region of goals, or a sequence, gets the subclass that learns those."""
        from .skill_session import SkillSession

        return super().__new__(SkillSession if config.task.is_skill else cls)

    def __init__(self, config: Config, *, simulated: bool = False) -> None:
        self.config = config
        self.simulated = simulated and not config.control.driver
        self.lockstep = self.simulated and not config.own_clock  # else it counts as an arm
        self.problem = Problem.from_config(config, simulated=self.simulated)
        require_safe_first_policy(config, self.problem)
        self.statistics = SessionStatistics(self.problem.dt)
        self.end = UNFINISHED
        self._begin_learning(self.problem)
        rollouts = config.learner.max_rollouts or self.learner.default_rollouts
        self.budget = Budget.of(rollouts, self.learner.most_replays)
        self.unmeasured: tuple[Trials, Rollouts] | None = None  # they ran before it was resumed
        if self.precautions.due:
            require_room_to_commission(config, self.problem, self.max_rollouts)

    def _begin_learning(self, problem: Problem) -> None:
        known = self.simulated and not self.config.sim.scene
        true_model = Simulator(problem.robot, self.config).advance if known else None
        self.learner = make_learner(problem, self.config.learner, true_model)
        self.precautions = Precautions(problem, on_an_arm=not self.lockstep)
        self._batch: Trials | None = None  # the learner's, until all of it has run
        self._done: list[Rollouts] = []  # the part of it that has
        self._last_check: Trials | None = None  # which need not run again to close
        self._from_learner = False  # the trials last handed out are of its batch
        self._replaying: Candidate | None = None  # or else a replay of this
        if self.config.learner.memory and not self.has_memory:
            raise ConfigError(
                f"learner.memory: {self.config.learner.algorithm} cannot reuse earlier sessions; "
                "remove the setting, or set learner.algorithm to pi2_ddp_memory",
                source=str(self.config.path),
            )
        earlier = list(remembered(self.config, problem))
        for x, u, dt in earlier:
            self.learner.remember(x, u, dt)
        self._memory = remembered_data(earlier)

    @property
    def data(self) -> DataSet:
        """What the session's model is fitted to, whichever learner ran."""
        if (data := self.learner.without_contact()) is not None:
            return data
        return self._memory.adding(*self.statistics.sample.records(self.problem.dt))

    @property
    def experience(self) -> Experience:
        """The same, for planning other goals."""
        return Experience.of(self.data, self.statistics.response)

    @property
    def fault(self) -> End | None:
        """Why the arm may not go on, if it may not."""
        return self.precautions.end

    @property
    def rollouts(self) -> int:
        return self.statistics.rollouts

    @property
    def max_rollouts(self) -> int:
        return self.budget.rollouts

    @property
    def best(self) -> Candidate | None:
        return self.statistics.best

    @property
    def has_memory(self) -> bool:
        return type(self.learner).remember is not Learner.remember

    def misses(self) -> list[Miss]:
        """How far the best checked policy is from each thing asked for."""
        return self.statistics.misses

    def ask(self) -> Trials | None:
        """The trials to execute next, or None when the session is over."""
        self._from_learner, self._replaying = False, None
        precautions = self.precautions
        if self.rollouts < self.max_rollouts and not precautions.end:
            if precautions.due:
                return precautions.commissioning()
            if (trials := self._next_trials()) is not None:
                return replace(trials, response=precautions.response)
        self.end = precautions.end or ending(self.problem, self.learner, self.statistics)
        return None

    def _next_trials(self) -> Trials | None:
        if (trials := self._learners_trials()) is not None:
            self._from_learner = True
            return trials
        if (trials := self._closing_check()) is not None:
            return trials
        if candidate := self._candidate_to_replay():
            self._replaying = candidate
            return Trials.checking(candidate.policy, self.problem.start)
        return None

    def assess(self, trials: Trials, rollouts: Rollouts) -> Assessments:
        return assess_batch(self.problem, trials, rollouts, lockstep=self.lockstep)

    def tell(
        self, trials: Trials, rollouts: Rollouts, assessments: Assessments | None = None
    ) -> None:
        """Take the rollouts of all the trials last asked for, or of the first few.

        A spoiled rollout counts and never teaches. The sound ones before it are kept, and its
        trial runs again; if there are none, the learner is asked for a new batch. So it is
        after an aborted rollout, once it has adapted to a softer response.
        """
        if assessments is None:
            assessments = self.assess(trials, rollouts)
        self.statistics.count(trials, rollouts, assessments)
        if response := self.precautions.tell(trials, rollouts):
            self._batch, self._done = None, []
            if rollouts.cause.any() and not trials.commissioning:
                self.learner.aborted(trials, rollouts)
            self.learner.adapt(response, rollouts if trials.commissioning else None)
        if response or self.precautions.end:
            return
        if rollouts.cause[0] == Cause.FORCE:
            self._batch, self._done = None, []
            self.learner.turned_back(trials, rollouts)
            return
        if rollouts.cause.any():  # behind a servo, which has no response to soften
            self.learner.aborted(trials, rollouts)
        if self._replaying and not rollouts.void[0]:
            self._review(trials, rollouts, self._replaying)
        if assessments and not self._replaying:
            k = max(assessments)
            self._last_check = trials[k : k + 1]
        if self._from_learner:
            self._tell_learner(rollouts)
        if self.learner.withdraws:
            self.statistics.withdraw_policies()

    def result(self) -> Result:
        return Result.of(self.config, self.problem, self.statistics, self.end, self.experience)

    def restart(self, seen: list[Rollouts]) -> None:
        """Go on with a new learner, from the best policy and these unspoiled rollouts."""
        first_policy = self.best.policy if self.best else self.problem.task.first_policy
        task = replace(self.problem.task, first_policy=first_policy)
        self._begin_learning(replace(self.problem, task=task))
        # Rollouts in contact would teach the new learner's model the surroundings.
        for rollouts in joined_by_length([each for each in seen if each.force is None]):
            self.learner.remember(rollouts.x, rollouts.u, self.problem.dt)

    @property
    def _left_for_learning(self) -> int:
        statistics = self.statistics
        if statistics.best is None:
            replays_due = not statistics.repeatable
        else:
            replays_due = (each := statistics.unconfirmed()) is not None and each.promising
        return self.max_rollouts - self.rollouts - (self.budget.reserve if replays_due else 0)

    def _learners_trials(self) -> Trials | None:
        """What is left of the learner's batch, if that fits the budget."""
        left = self._left_for_learning
        if left <= 0 or self.learner.converged or self.learner.gave_up:
            return None
        if self._batch is None:
            self._batch = self.learner.ask(left)
        trials = self._batch[sum(map(len, self._done)) :] if self._done else self._batch
        # Exploring is wasted unless a rollout is left to check what it taught.
        needed = len(trials) + (1 if self._batch.exploring.all() else 0)
        # It may have given up in the course of being asked.
        return trials if needed <= left and not self.learner.gave_up else None

    def _closing_check(self) -> Trials | None:
        """The learner's latest policy, unless it has run."""
        if self.learner.gave_up:
            return None
        if self.best and (self.learner.converged or self._left_for_learning <= 0):
            return None
        check = Trials.checking(self.learner.policy, self.problem.start)
        has_run = begins_with(self._last_check, check, tolerance=0)
        return None if has_run or self.learner.gave_up else check

    def _candidate_to_replay(self) -> Candidate | None:
        """The best policy, while its verdict or its cost is in doubt."""
        candidate = self.statistics.unconfirmed()
        if candidate is None or (self.learner.gave_up and not candidate.promising):
            return None
        return candidate

    def _tell_learner(self, rollouts: Rollouts) -> None:
        """Collect the batch's rollouts, and hand them over once it is whole."""
        void = rollouts.void
        if len(sound := rollouts[: int(void.argmax())] if void.any() else rollouts):
            self._done.append(sound)
        batch, done = self._batch, self._done
        if batch is not None and sum(map(len, done)) in (0, len(batch)):
            self._batch, self._done = None, []
            if done:
                self.learner.tell(batch, done[0] if len(done) == 1 else Rollouts.join(done))
            elif not rollouts.spoiled[0]:  # it was discarded, so the same is tried again
                self._batch = batch

    def _review(self, trials: Trials, rollouts: Rollouts, before: Candidate) -> None:
        after = self.statistics.candidate(before.policy)
        refuted = before.promising and not (after and (after.promising or after.confirmed))
        self.learner.review(trials, rollouts, refuted=refuted)


def begins_with(asked: Trials | None, executed: Trials, tolerance: float = 1e-6) -> bool:
    """Whether the trials are the same, but for another processor's rounding."""
    if asked is None or len(asked) < len(executed):
        return False
    again, then = asked[: len(executed)].arrays(), executed.arrays()
    if again.keys() != then.keys():
        return False
    pairs = ((again[name], array) for name, array in then.items())
    return all(a.shape == b.shape and np.allclose(a, b, tolerance, tolerance) for a, b in pairs)
