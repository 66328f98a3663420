"""A cost that only a measurement can tell."""

from dataclasses import dataclass

import numpy as np

from ..policy import Array
from .outcome import Adjusting, Awaited
from .scene import Scene
from .term import Term


@dataclass(frozen=True)
class Measured(Adjusting):
    """A cost that your node or plant gives each rollout. Without `adjust`, the learner samples."""

    def build(self, scene: Scene) -> Term:
        return MeasuredCost(scene.name, self, scene.steps + 1)


class MeasuredCost(Awaited):
    """One cost, or one for each state. Only a learner that samples has a use for the latter."""

    def __init__(self, name: str, settings: Adjusting, stages: int) -> None:
        super().__init__(name, settings)
        self.stages, self.size = stages, 1 if settings.adjust else stages

    def _sized(self, values: Array) -> Array:
        if len(values) == 1:
            values = np.r_[np.zeros(self.stages - 1), values]
        if len(values) == self.stages and self.adjust:
            values = values.sum(keepdims=True)
        return super()._sized(values)

    def _expected(self) -> str:
        return f"1 or {self.stages} finite costs"
