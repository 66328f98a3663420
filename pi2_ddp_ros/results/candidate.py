"""A policy that may become a session's result, and all that its rollouts say of it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..policy import Array, Policy, Rollouts
from ..problem import Miss
from .assessment import Assessment
from .confidence import chance_within

RELIABLE = 0.95  # the promise: 19 of 20 replays meet the tolerances
# The chance that confirms it. It is higher, since a policy is picked for a good first rollout and
# replayed only until it passes; benchmarks/verdicts.py measures the outcome.
CONFIRMING = 0.98
MOST_RUNS = 10  # of one policy; by then, luck has little say and RELIABLE decides
SAME_STATE = 1e-6  # rad and rad/s: rounding, and less than any arm repeats to


class Standing(IntEnum):
    """From the best to the worst."""

    CONFIRMED = 0
    BEING_CONFIRMED = 1
    MET_ONCE = 2
    NOT_MET = 3


@dataclass(frozen=True)
class Run:
    """One rollout of a policy, without exploration noise."""

    number: int  # counted from 1
    cost: float
    misses: list[Miss]
    guarded: bool

    @classmethod
    def of(cls, number: int, rollout: Rollouts, assessment: Assessment) -> Run:
        return cls(number, float(rollout.costs[0]), assessment.misses, bool(rollout.guarded.any()))


@dataclass(frozen=True, eq=False)
class Candidate:
    policy: Policy
    rollout: Rollouts  # its first
    runs: tuple[Run, ...]
    repeatable: bool  # a replay would do exactly the same

    def replayed(self, run: Run, rollout: Rollouts) -> Candidate:
        same = np.allclose(rollout.x, self.rollout.x, 0, SAME_STATE)
        if rollout.outcome is not None and self.rollout.outcome is not None:
            same = same and np.allclose(rollout.outcome, self.rollout.outcome, 0, SAME_STATE)
        repeatable = same and (self.repeatable or len(self.runs) == 1)
        return replace(self, runs=(*self.runs, run), repeatable=repeatable)

    def has(self, policy: Policy) -> bool:
        return all(map(np.array_equal, self.policy.arrays().values(), policy.arrays().values()))

    @property
    def number(self) -> int:
        return self.runs[0].number

    @cached_property
    def cost(self) -> float:
        """The mean, so that one lucky rollout does not decide."""
        return float(np.mean([run.cost for run in self.runs]))

    @cached_property
    def guarded(self) -> bool:
        return any(run.guarded for run in self.runs)

    @cached_property
    def errors(self) -> Array:
        """(runs, things asked for)."""
        return np.array([[miss.error for miss in run.misses] for run in self.runs])

    @cached_property
    def misses(self) -> list[Miss]:
        """The largest error of each kind in any of its rollouts."""
        worst = zip(self.runs[0].misses, self.errors.max(axis=0).tolist(), strict=True)
        return [replace(miss, error=error) for miss, error in worst]

    @property
    def scatter(self) -> list[float] | None:
        """The standard deviation of each error, or None if nothing has shown it."""
        if self.repeatable:
            return [0.0] * len(self.misses)
        return self.errors.std(axis=0, ddof=1).tolist() if len(self.runs) > 1 else None

    @cached_property
    def chance(self) -> float | None:
        """That a replay meets every tolerance, or None if nothing has shown the scatter."""
        if self.repeatable:
            return float(all(miss.met for miss in self.misses))
        if not np.isfinite(self.errors).all():
            return 0.0
        return chance_within(self._relative_errors) if len(self.runs) > 1 else None

    @cached_property
    def standing(self) -> Standing:
        if not all(miss.met for miss in self.misses):
            return Standing.NOT_MET
        if self.chance is None:
            return Standing.MET_ONCE
        if self.chance >= (CONFIRMING if len(self.runs) < MOST_RUNS else RELIABLE):
            return Standing.CONFIRMED
        more_of_the_same = np.tile(self._relative_errors, (MOST_RUNS // 2, 1))
        hopeful = len(self.runs) < MOST_RUNS and chance_within(more_of_the_same) >= RELIABLE
        return Standing.BEING_CONFIRMED if hopeful else Standing.NOT_MET

    @property
    def confirmed(self) -> bool:
        return self.standing == Standing.CONFIRMED

    @property
    def promising(self) -> bool:
        """Within its tolerances so far, but not yet confirmed."""
        return self.standing in (Standing.MET_ONCE, Standing.BEING_CONFIRMED)

    @property
    def misses_by_scatter(self) -> bool:
        """Whether it is right on average, or else would scatter too widely even if it were."""
        if self.standing != Standing.NOT_MET or not any(self.scatter or ()):
            return False
        errors = self._relative_errors
        return bool((errors.mean(axis=0) <= 1).all() or (2 * errors.std(axis=0, ddof=1) > 1).any())

    @property
    def rank(self) -> tuple[bool, Standing, float]:
        """A policy that needed the guard is unsafe without it, so any that did not is better."""
        if self.policy.adjusted is not None and self.promising:
            # Each aim rests on all the outcomes before it, and so says more than one lucky hit.
            return self.guarded, Standing.MET_ONCE, -self.number
        return self.guarded, self.standing, self.cost

    @property
    def _relative_errors(self) -> Array:
        return np.array([relative_errors(run.misses) for run in self.runs])


def relative_errors(misses: list[Miss]) -> list[float]:
    """Each as a share of its tolerance."""
    return [miss.error / max(miss.tolerance, float(np.finfo(float).eps)) for miss in misses]
