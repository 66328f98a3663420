"""The goals that a skill was tried on, and what they say of those that it was not.

Each was planned before the arm had been there, just as `Result.plan` plans. So its errors are a
sample of those at an untried goal, and a harsh one: it was the goal that the model knew least.
"""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ..policy import Purpose, Request, Rollouts
from ..problem import Miss
from .assessment import Assessment
from .candidate import RELIABLE, relative_errors
from .confidence import chance_within

LEAST_TRIES = 4  # in a row; fewer cannot show that a goal here and there is missed
MOST_JUDGED = 40  # of the latest, which bounds the time


@dataclass(frozen=True)
class Try:
    number: int  # of its rollout, from 1
    request: Request
    misses: list[Miss]  # none if it was aborted
    safe: bool  # it needed no guard, and passed no limit

    @property
    def met(self) -> bool:
        return self.safe and all(miss.met for miss in self.misses)


@dataclass
class Coverage:
    tries: dict[str, list[Try]] = field(default_factory=dict)  # by move

    def count(
        self, number: int, request: Request, rollout: Rollouts, assessment: Assessment | None
    ) -> None:
        """Take in one rollout. One that the operator or a late message cut short shows nothing."""
        if request.purpose in (Purpose.TRYING, Purpose.CENTRE) and (assessment or rollout.cause[0]):
            safe = not (rollout.cause[0] or rollout.violated[0] or rollout.guarded.any())
            misses = assessment.misses if assessment else []
            self.tries.setdefault(request.move, []).append(Try(number, request, misses, safe))

    def streak(self, move: str) -> list[Try]:
        """The latest tries, as far back as all met the tolerances."""
        tries = self.tries.get(move, [])[-MOST_JUDGED:]
        missed = [index for index, each in enumerate(tries) if not each.met]
        return tries[missed[-1] + 1 :] if missed else tries

    def chance(self, move: str) -> float | None:
        """That an untried goal is met, or None while too few in a row have been.

        The model gets better, so early tries may be left out; but no more than half of all.
        """
        streak, count = self.streak(move), min(len(self.tries.get(move, [])), MOST_JUDGED)
        least = max(LEAST_TRIES, math.ceil(count / 2))
        if len(streak) < least:
            return None
        errors = np.array([relative_errors(each.misses) for each in streak])
        return max(chance_within(errors[-latest:]) for latest in range(least, len(streak) + 1))

    def least_chance(self, moves: list[str]) -> float | None:
        return min((self.chance(move) or 0.0 for move in moves), default=0.0) or None

    def confirmed(self, move: str) -> bool:
        return (self.chance(move) or 0.0) >= RELIABLE

    def summary(self, move: str) -> dict[str, Any]:
        return {
            "confirmed": self.confirmed(move),
            "chance": self.chance(move),
            "met_in_a_row": len(self.streak(move)),
            "tries": [
                {
                    "rollout": each.number,
                    "tool_goal": each.request.tool_goal,
                    "met": each.met,
                    "misses": [asdict(miss) | {"met": miss.met} for miss in each.misses],
                }
                for each in self.tries.get(move, [])
            ],
        }
