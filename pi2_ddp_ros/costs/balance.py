"""The reward of the cart-pole benchmark, as a cost."""

from dataclasses import dataclass

import numpy as np

from ..config.schema import Numbers, numbers, setting
from ..config.terms import TermSettings
from ..config.vectors import vector
from ..policy import Array
from .scene import Scene
from .term import Miss, Stages, Term


@dataclass(frozen=True)
class Balance(TermSettings):
    """Each step costs 0 with every joint near zero, 2 once one has strayed too far, and else 1."""

    target: Numbers = setting(0.05, numbers(0, above=True), "How near zero, rad or m.")
    failure: Numbers = setting(0.7, numbers(0, above=True), "How far is too far, rad or m.")

    def build(self, scene: Scene) -> Term:
        n = scene.robot.n
        return Region(vector("target", self.target, n), vector("failure", self.failure, n))


class Region(Term):
    differentiable = False

    def __init__(self, target: Array, failure: Array) -> None:
        self.target, self.failure = target, failure

    def failed(self, q: Array) -> Array:
        """Whether the episode is over, at each stage of the positions (..., N+1, n)."""
        return np.logical_or.accumulate((np.abs(q) > self.failure).any(axis=-1), axis=-1)

    def step_costs(self, stages: Stages) -> Array:
        return np.where(self.failed(stages.q), 2.0, (np.abs(stages.q) > self.target).any(axis=-1))

    def misses(self, x: Array) -> list[Miss]:
        final = np.abs(x[-1, : len(self.target)]) / self.target
        return [Miss("final distance from zero", float(final.max()), "target widths", 1.0)]
