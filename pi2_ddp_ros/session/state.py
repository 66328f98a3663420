"""A session's state: what to run next, and the best so far. It does no input or output."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..config import Config
from ..errors import ConfigError, SessionError
from ..learners import Learner, make_learner
from ..plants import Simulator
from ..policy import Rollouts, Trials
from ..problem import Miss, Problem
from ..results.journal import Aborted, Batch, Entry, Restart
from ..results.resume import remembered
from ..results.statistics import Result, SessionStatistics


class Session(SessionStatistics):
    """Counts rollouts and keeps the best checked policy. The caller executes what it asks."""

    def __init__(self, config: Config, *, simulated: bool = True) -> None:
        super().__init__()
        self.config = config
        self.simulated = simulated and not config.control.driver
        self.problem = Problem.from_config(config, simulated=self.simulated)
        self.lockstep = self.simulated and not config.sim.real_time  # else it counts as an arm
        self._begin_learning(self.problem)
        self.max_rollouts = config.learner.max_rollouts or self.learner.default_rollouts
        self.stop_reason = ""

    def _begin_learning(self, problem: Problem) -> None:
        true_model = Simulator(problem.robot, self.config).advance if self.simulated else None
        self.learner = make_learner(problem, self.config.learner, true_model)
        self._asked: Trials | None = None  # the learner's batch, until all of it has run
        self._done: list[Rollouts] = []  # the part of it that has
        self._closing = False  # the last trial handed out was the closing check
        self._last_check: Trials | None = None  # which need not run again to close
        if self.config.learner.memory and not self._has_memory:
            raise ConfigError(
                f"learner.memory: {self.config.learner.algorithm} cannot reuse earlier sessions; "
                "remove the setting, or set learner.algorithm to pi2_ddp_memory",
                source=str(self.config.path),
            )
        for x, u, dt in remembered(self.config, problem.robot):
            self.learner.remember(x, u, dt)

    @property
    def _has_memory(self) -> bool:
        return type(self.learner).remember is not Learner.remember

    def ask(self) -> Trials | None:
        """The trials to execute next, or None when the session is over."""
        remaining = self.max_rollouts - self.rollouts
        if self.learner.converged and self.best is not None:
            reached = all(miss.met for miss in self.misses())
            self.stop_reason = "converged" if reached else "goal_not_reached"
            return None
        if remaining > 0 and not self.learner.converged:
            if self._asked is None:
                self._asked = self.learner.ask(remaining)
            trials = self._asked[sum(map(len, self._done)) :] if self._done else self._asked
            # Exploring is wasted unless a rollout is left to check what it taught.
            self._closing = len(trials) + bool(self._asked.exploring.all()) > remaining
            if not self._closing:
                return trials
        self._closing = True
        if remaining > 0:
            check = Trials.checking(self.learner.policy, self.problem.start)
            if not _begins_with(self._last_check, check, tolerance=0):
                return check
        self.stop_reason = "max_rollouts"
        return None

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        """Take the rollouts of all the trials last asked for, or of the first few.

        A spoiled rollout counts and never teaches. The sound ones before it are kept, and its
        trial runs again; if there are none, the learner is asked for a new batch.
        """
        self.count(trials, rollouts)
        if len(checks := np.flatnonzero(~trials.exploring[: len(rollouts)] & ~rollouts.spoiled)):
            self._last_check = trials[checks[-1:]]
        if self._closing or self._asked is None:
            return
        spoiled = rollouts.spoiled
        if len(sound := rollouts[: int(spoiled.argmax())] if spoiled.any() else rollouts):
            self._done.append(sound)
        asked, done = self._asked, self._done
        if sum(map(len, done)) in (0, len(asked)):
            self._asked, self._done = None, []
            if done:
                self.learner.tell(asked, done[0] if len(done) == 1 else Rollouts.join(done))

    def misses(self) -> list[Miss]:
        """How far the best checked policy is from each thing asked for."""
        return self.problem.misses(self.best.rollout.x[0]) if self.best else []

    def result(self) -> Result:
        if self.best is None:
            raise SessionError("the session ended before any policy had been checked on the arm")
        return Result(
            self.best.policy,
            self.best.cost,
            self.rollouts,
            self.limit_violations,
            self.guarded_rollouts,
            self.stop_reason,
            self.misses(),
        )

    def replay(self, entries: Iterable[Entry]) -> bool:
        """Restore this new session from a journal, by asking and telling as it did.

        Another release may ask for other trials. Then return False: a new learner goes on from
        the best policy, with the rollouts so far if it has a memory.
        """
        budget, faithful = self.max_rollouts, True
        seen: list[Rollouts] = []
        for entry in entries:
            if isinstance(entry, Aborted):
                self.count_aborted(entry.count)
            elif isinstance(entry, Restart):
                self._restart(seen)
                faithful = True
            elif isinstance(entry, Batch):
                self.max_rollouts = entry.record["max_rollouts"]
                faithful = faithful and _begins_with(self.ask(), entry.trials)
                (self.tell if faithful else self.count)(entry.trials, entry.rollouts)
                if self._has_memory:
                    seen.append(entry.rollouts[~entry.rollouts.spoiled])
        if not faithful:
            self._restart(seen)
        self.max_rollouts = budget
        return faithful

    def _restart(self, seen: list[Rollouts]) -> None:
        first_policy = self.best.policy if self.best else self.problem.task.first_policy
        task = replace(self.problem.task, first_policy=first_policy)
        self._begin_learning(replace(self.problem, task=task))
        if seen and len(rollouts := Rollouts.join(seen)):
            self.learner.remember(rollouts.x, rollouts.u, self.problem.dt)


def _begins_with(asked: Trials | None, executed: Trials, tolerance: float = 1e-6) -> bool:
    """Whether the trials are the same, but for another processor's rounding."""
    if asked is None or len(asked) < len(executed):
        return False
    pairs = zip(asked[: len(executed)].arrays().values(), executed.arrays().values(), strict=True)
    return all(a.shape == b.shape and np.allclose(a, b, tolerance, tolerance) for a, b in pairs)
