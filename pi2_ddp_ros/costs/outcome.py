"""What came of a rollout, such as where a ball landed. No model predicts it: it is measured."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..config.error_list import shown
from ..config.schema import Numbers, accuracy, names, numbers, setting, text
from ..config.terms import TermSettings
from ..errors import ConfigError
from ..policy import Array
from .scene import Scene
from .term import Miss, Stages, Term

MOST_NUMBERS = 8  # in an outcome; the time of its fit grows with their cube
LARGEST = 1e100  # of those numbers, so that their squares are finite


def _setting_names(value: Any) -> tuple[str, ...]:
    return names([value] if isinstance(value, str) else value)


@dataclass(frozen=True)
class Adjusting(TermSettings):
    """Of a term whose value is measured after each rollout."""

    adjust: tuple[str, ...] = setting(
        (), _setting_names, "The settings that the default learner may move, by their full names."
    )
    step: Numbers | None = setting(
        None,
        numbers(0),
        "How far each of their numbers moves at first; 0 holds it. Default: 0.02 m, 0.1 m/s, "
        "0.05 rad, 0.2 rad/s, or a tenth of the setting.",
    )

    def unused(self) -> dict[str, str]:
        return {} if self.adjust else {"step": "the term has no adjust"}


@dataclass(frozen=True)
class Outcome(Adjusting):
    """Asks that what is measured after a rollout meet a target, or that one score be least."""

    target: Numbers | None = setting(
        None, numbers(), "What the outcome is to be. Default: it is one score, to be minimised."
    )
    tolerance: float | None = setting(None, accuracy, "How far from `target` is near enough.")
    unit: str = setting("m", text, "That of `target` and `tolerance`, for messages and typing.")

    def unused(self) -> dict[str, str]:
        return super().unused() | ({"unit": "it needs target"} if self.target is None else {})

    def build(self, scene: Scene) -> Term:
        if self.target is None:
            if self.tolerance is not None:
                raise ConfigError.at("target", "expected what tolerance refers to, found nothing")
            return Awaited(scene.name, self)
        target = np.atleast_1d(self.target)
        if not 1 <= len(target) <= MOST_NUMBERS:
            raise ConfigError.at(
                "target", f"expected 1 to {MOST_NUMBERS} numbers, found {len(target)}"
            )
        if self.tolerance is None:
            raise ConfigError.at("tolerance", "expected how near to target is near enough")
        return Awaited(scene.name, self, target, self.tolerance, self.unit)


class Awaited(Term):
    """Counts nothing of a motion: its cost is added once the outcome is known."""

    def __init__(
        self,
        name: str,
        settings: Adjusting,
        target: Array | None = None,
        tolerance: float = 1.0,
        unit: str = "",
    ) -> None:
        self.name, self.adjust = name, settings.adjust
        self.step = None if settings.step is None else np.atleast_1d(settings.step)
        self.target, self.tolerance, self.unit = target, tolerance, unit
        self.size = 1 if target is None else len(target)  # of the outcome
        self.differentiable = bool(self.adjust)  # a plan then serves it through those settings
        # Not so a cost for a learner that samples: nobody types thousands of those.
        self.one_by_one = settings.type == "outcome" or bool(self.adjust)
        self.weight = 1.0  # what a miss by the tolerance costs

    def calibrate(self, effort: Array, unit: float) -> None:
        self.weight = 1.0 if self.adjust else unit

    def step_costs(self, stages: Stages) -> Array:
        return np.zeros(stages.x.shape[:-1])

    def quadratic(self, stages: Stages) -> tuple[Array, Array]:
        return stages.zeros()

    def read(self, answer: Any) -> Array:
        """The outcome (size,), all NaN if the try is discarded. Raise ValueError for a bad one."""
        try:
            values = np.array(np.nan if answer is None else answer, float).ravel()
        except (TypeError, ValueError):
            raise ValueError(f"expected {self._expected()}, found {shown(answer)}") from None
        if np.isnan(values).any() or not values.size:
            return np.full(self.size, np.nan)
        return self._sized(values)

    def costs(self, outcome: Array, stages: int) -> Array:
        """What outcomes (K, size) add to each stage (K, N+1); nothing where there is none."""
        if self.target is not None:
            errors = (outcome - self.target) / self.tolerance
            outcome = self.weight * np.sum(errors**2, axis=1, keepdims=True)
        return np.pad(np.nan_to_num(outcome), ((0, 0), (stages - outcome.shape[1], 0)))

    def misses_of(self, outcome: Array) -> list[Miss]:
        if self.target is None:
            return []
        error = float(np.linalg.norm(outcome - self.target))
        return [Miss(self.name, error, self.unit, self.tolerance)]

    def _sized(self, values: Array) -> Array:
        if len(values) != self.size or np.abs(values).max() > LARGEST:
            raise ValueError(f"expected {self._expected()}, found {shown(values.tolist())}")
        return values

    def _expected(self) -> str:
        if self.target is None:
            return "one finite score"
        return f"{self.size} finite number{'s' * (self.size > 1)}, as in terms.{self.name}.target"
