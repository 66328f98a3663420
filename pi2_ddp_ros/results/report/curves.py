"""How a session went, rollout by rollout. Long curves are thinned."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...model.signals import rms
from ..candidate import Candidate
from ..journal import Batch
from .motions import MAX_MOTIONS
from .recorded_arm import RecordedArm

MAX_POINTS = 2000  # on each curve


class Curves:
    def __init__(self, arm: RecordedArm) -> None:
        self.arm = arm
        self.explored: list[tuple[int, float]] = []  # each rollout's number and cost
        self.checked: list[tuple[int, float]] = []
        self.outcomes: list[dict[str, Any]] = []
        self.generations: list[dict[str, Any]] = []  # the rollout that stands for each batch
        self.best: dict[int, dict[str, Any]] = {}  # by the rollout from which on it was
        self._leader: Candidate | None = None

    def add(self, first: int, batch: Batch, best: Candidate | None) -> None:
        trials, rollouts = batch.trials, batch.rollouts
        costs, void = rollouts.costs.tolist(), rollouts.void
        for k in np.flatnonzero(~void).tolist():
            (self.explored if trials.exploring[k] else self.checked).append((first + k, costs[k]))
            if rollouts.outcome is not None:
                # Without a target it is a score, or a cost for each step.
                outcome = rollouts.outcome[k]
                values = outcome if "target" in self.arm.outcome else [outcome.sum()]
                self.outcomes.append({"rollout": first + k, "values": values})
        if not rollouts.spoiled[batch.shown]:
            self.generations.append(self._generation(first, batch))
        if best and best is not self._leader:
            # A replay changes the best policy's mean cost, or lets an earlier policy take over.
            self._leader, number = best, max(best.runs[-1].number, first)
            errors = {error_label(miss.name, miss.unit): miss.error for miss in best.misses}
            self.best[number] = {"rollout": number, "cost": best.cost, "errors": errors}

    def typical(self) -> list[dict[str, Any]]:
        """Where checks are many, the exploring rollouts between them would only blur the curves."""
        checks = [each for each in self.generations if not each["exploring"]]
        return checks if len(checks) > MAX_MOTIONS else self.generations

    def fields(self) -> dict[str, Any]:
        return {
            "explored": _thinned(self.explored),
            "checked": _thinned(self.checked),
            "best": _thinned(list(self.best.values())),
            "generations": _thinned(self.typical()),
            "outcomes": _thinned(self.outcomes),
        }

    def _generation(self, first: int, batch: Batch) -> dict[str, Any]:
        arm, trials, k = self.arm, batch.trials, batch.shown
        astray = arm.tool_position(batch.rollouts.x[k]) - arm.tool_position(trials.x_ref[k])
        return {
            "rollout": first + k,
            "exploring": bool(trials.exploring[k]),
            "commissioning": trials.commissioning,
            "deviation": rms(np.linalg.norm(astray, axis=1)),
            **{name: batch.record[name] for name in ("terms", "misses", "learner")},
        }


def error_label(name: str, unit: str) -> str:
    """A final position may be the tool's in one session, and the joints' in another."""
    return f"{name} ({unit})"


def _thinned(rows: list[Any]) -> list[Any]:
    kept = np.linspace(0, len(rows) - 1, min(MAX_POINTS, len(rows))).round().astype(int)
    return [rows[i] for i in kept]
