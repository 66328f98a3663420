"""The count of a session's rollouts, and the best policy among them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..policy import Policy, Rollouts, Trials
from ..problem import Miss


@dataclass(frozen=True)
class Result:
    policy: Policy  # executed on the plant without exploration noise
    cost: float  # what it measured there
    rollouts: int
    limit_violations: int  # rollouts that passed a limit
    guarded_rollouts: int
    stop_reason: str
    misses: list[Miss]

    @property
    def goal_reached(self) -> bool:
        return all(miss.met for miss in self.misses)


@dataclass(frozen=True)
class Checked:
    """A policy, and its one rollout without exploration noise."""

    policy: Policy
    rollout: Rollouts
    number: int  # counted from 1

    @property
    def cost(self) -> float:
        return float(self.rollout.costs[0])

    @property
    def rank(self) -> tuple[bool, bool, float]:
        """A policy that needed the guard is unsafe without it, so any that did not is better."""
        return bool(self.rollout.violated[0]), bool(self.rollout.guarded.any()), self.cost


class SessionStatistics:
    def __init__(self) -> None:
        self.rollouts = self.limit_violations = self.guarded_rollouts = self.spoiled_rollouts = 0
        self.best: Checked | None = None

    def count(self, trials: Trials, rollouts: Rollouts) -> None:
        """Count the rollouts, which belong to the first of the trials."""
        checks = ~trials.exploring[: len(rollouts)] & ~rollouts.spoiled
        for k in np.flatnonzero(checks).tolist():
            checked = Checked(trials.policy(k), rollouts[k : k + 1], self.rollouts + k + 1)
            if np.isfinite(checked.cost) and (self.best is None or checked.rank < self.best.rank):
                self.best = checked
        self.rollouts += len(rollouts)
        self.limit_violations += int(rollouts.violated.sum())
        self.guarded_rollouts += int(rollouts.guarded.any(axis=1).sum())
        self.spoiled_rollouts += int(rollouts.spoiled.sum())

    def count_aborted(self, rollouts: int) -> None:
        """Count rollouts that began on an arm and of which nothing came back."""
        self.rollouts += rollouts
        self.spoiled_rollouts += rollouts


def representative(trials: Trials, rollouts: Rollouts) -> int:
    """The rollout that stands for a batch: its best check, or else its best exploring one."""
    exploring, guarded = trials.exploring[: len(rollouts)], rollouts.guarded.any(axis=1)
    keys = rollouts.costs, guarded, rollouts.violated, exploring, rollouts.spoiled
    return int(np.lexsort(keys)[0])
