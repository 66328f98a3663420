"""A search for settings, from what came of the motions that the arm really made.

Settings are measured in their steps here; see `Adjustment`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...adjustment import Attained
from ...policy import Array


@dataclass(frozen=True)
class Wall:
    """Limits or reach have shown that the arm cannot get past a point in some direction."""

    point: Array  # (p,)
    normal: Array  # (p,) of length 1, towards what cannot be had

    def room(self, points: Array) -> Array:
        return (self.point - points) @ self.normal


class Search(ABC):
    settled = False  # the last rollout's settings are as good as further rollouts would find
    exhausted = False  # they are not, but further rollouts get no nearer
    mistaken = False  # they are clearly off, so it is no use to replay them further

    def __init__(self) -> None:
        self.tried: list[Attained] = []
        self.outcomes: list[Array] = []

    def observe(self, attained: Attained, outcome: Array) -> None:
        self.tried.append(attained)
        self.outcomes.append(outcome)

    @abstractmethod
    def propose(self, here: Attained, walls: Sequence[Wall], *, exploring: bool) -> Array:
        """The settings (p,) to try next. `here` is what the arm would attain with no change.

        Unless it is `exploring`, they are those of which the most is expected.
        """

    def offsets(self, here: Attained) -> tuple[Array, Array]:
        """How each rollout differed from `here`: in its settings (K, p), and otherwise (K, q)."""
        settings = np.array([each.settings for each in self.tried])
        other_errors = np.array([each.other_errors for each in self.tried])
        return settings - here.settings, other_errors - here.other_errors
