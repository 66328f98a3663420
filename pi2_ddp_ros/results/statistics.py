"""The count of a session's rollouts, and the best policies among them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..control.feedback import as_commanded
from ..policy import Policy, Purpose, Request, Rollouts, Trials
from ..problem import Miss
from ..safety.response import Response
from ..skills import Experience
from .assessment import Assessment, Assessments
from .candidate import SAME_STATE, Candidate, Run, Standing
from .coverage import Coverage
from .peak import Peak, furthest_over
from .rollout_sample import RolloutSample

MOST_CANDIDATES = 3  # the best, and those to fall back on if replays refute it


class SessionStatistics:
    def __init__(self, dt: float) -> None:
        self.dt = dt
        self.rollouts = self.limit_violations = self.guarded_rollouts = self.spoiled_rollouts = 0
        self.braked_rollouts = 0  # of the spoiled ones, those that were aborted and watched to rest
        self.response: Response | None = None  # that the last rollout ran with
        self.unwatched_time = 0.0  # s without joint states, as a controller has reported them
        self.abandoned = False  # an earlier run of the session ended in an error or a kill
        self.over_limit: Peak | None = None  # the worst whole torque that is over its limit
        self.repeatable = True  # until a start is inexact, or a replay differs
        self.candidates: list[Candidate] = []  # the best first; none was aborted or passed a limit
        self.sample = RolloutSample()
        # Of a region or a sequence, whose rollouts each have a request of their own.
        self.coverage, self.experience = Coverage(), Experience()
        self.latest: tuple[Request, Rollouts] | None = None

    @property
    def best(self) -> Candidate | None:
        return self.candidates[0] if self.candidates else None

    @property
    def misses(self) -> list[Miss]:
        return self.best.misses if self.best else []

    @property
    def limited_by_scatter(self) -> bool:
        """No policy is within its tolerances, and replays have shown scatter to be the cause."""
        none_met = all(each.standing == Standing.NOT_MET for each in self.candidates)
        return none_met and any(each.misses_by_scatter for each in self.candidates)

    def skill_is_confirmed(self, moves: list[str]) -> bool:
        """Whether untried goals of these moves would be met, and the task's own has been."""
        met = self.best is not None and all(miss.met for miss in self.misses)
        return met and all(map(self.coverage.confirmed, moves))

    def candidate(self, policy: Policy) -> Candidate | None:
        return next((each for each in self.candidates if each.has(policy)), None)

    def unconfirmed(self) -> Candidate | None:
        """The policy whose replay could change the result, if there is one."""
        best = self.best
        if best is None:
            return None
        if not best.confirmed:
            return best if best.promising or best.scatter is None else None
        # Only a newer policy may challenge it: an older one's lower cost is likely luck.
        challengers = (
            each
            for each in self.candidates
            if each.promising
            and each.number > best.runs[-1].number
            and each.guarded == best.guarded
            and each.cost < best.cost
        )
        return next(challengers, None)

    def count(self, trials: Trials, rollouts: Rollouts, assessments: Assessments) -> None:
        """Count the rollouts, which belong to the first of the trials."""
        start_errors = (rollouts.x[:, 0] - trials.start[: len(rollouts)])[~rollouts.spoiled]
        if (np.abs(start_errors) > SAME_STATE).any():
            self._note_scatter()
        self.response = trials.response or self.response
        unsafe = rollouts.violated | (rollouts.cause > 0)
        for k in np.flatnonzero(unsafe & ~trials.exploring[: len(rollouts)]).tolist():
            self._keep([each for each in self.candidates if not each.has(trials.policy(k))])
        if request := trials.request:
            self.coverage.count(self.rollouts + 1, request, rollouts, assessments.get(0))
            self.experience = self.experience.adding(request.load, trials, rollouts, self.dt)
            self.latest = request, rollouts
            # Only a policy for the task's own goal can become the result.
            assessments = assessments if request.purpose is Purpose.CENTRE else {}
            trials = replace(trials, request=None)
        for k, assessment in assessments.items():
            if np.isfinite(rollouts.costs[k]) and not unsafe[k]:
                number = self.rollouts + k + 1
                self._consider(trials.policy(k), rollouts[k : k + 1], assessment, number)
        sound = np.flatnonzero(~rollouts.spoiled)
        self.sample.add(
            rollouts.x[sound], as_commanded(trials, rollouts).u[sound], trials.exploring[sound]
        )
        self.rollouts += len(rollouts)
        self.limit_violations += int(rollouts.violated.sum())
        self.guarded_rollouts += int(rollouts.guarded.any(axis=1).sum())
        self.spoiled_rollouts += int(rollouts.spoiled.sum())
        self.braked_rollouts += int(np.count_nonzero(rollouts.cause))

    def count_aborted(self, rollouts: int) -> None:
        """Count rollouts that began on an arm and of which nothing came back."""
        self.rollouts += rollouts
        self.spoiled_rollouts += rollouts

    def withdraw_policies(self) -> None:
        self.candidates = []

    def note_over_limit(self, peak: Peak | None) -> None:
        self.over_limit = furthest_over([self.over_limit, peak])

    def _consider(
        self, policy: Policy, rollout: Rollouts, assessment: Assessment, number: int
    ) -> None:
        run = Run.of(number, rollout, assessment)
        if known := self.candidate(policy):
            self.candidates.remove(known)
            candidate = known.replayed(run, rollout)
            if not candidate.repeatable:
                self._note_scatter()
        else:
            repeatable = self.repeatable and assessment.noise_free
            candidate = Candidate(policy, rollout, (run,), repeatable)
        self._keep([*self.candidates, candidate])

    def _note_scatter(self) -> None:
        """One rollout no longer vouches for any policy."""
        if self.repeatable:
            self.repeatable = False
            self._keep([replace(each, repeatable=False) for each in self.candidates])

    def _keep(self, candidates: list[Candidate]) -> None:
        self.candidates = sorted(candidates, key=lambda each: each.rank)[:MOST_CANDIDATES]


def representative(trials: Trials, rollouts: Rollouts) -> int:
    """The rollout that stands for a batch: its best check, or else its best exploring one."""
    exploring, guarded = trials.exploring[: len(rollouts)], rollouts.guarded.any(axis=1)
    keys = rollouts.costs, guarded, rollouts.violated, exploring, rollouts.spoiled
    return int(np.lexsort(keys)[0])
