"""The `learner.*` settings of the model-free algorithms."""

from dataclasses import dataclass

from .schema import integer, setting


@dataclass(frozen=True)
class SamplingSettings:
    samples: int = setting(15, integer(2, 10_000), "K, the exploring rollouts of a generation.")
