"""A cost that only a measurement can tell."""

from dataclasses import dataclass

import numpy as np

from ..config.terms import TermSettings
from ..policy import Array
from .scene import Scene
from .term import Stages, Term


@dataclass(frozen=True)
class Measured(TermSettings):
    """Adds the score that another node gives each rollout. Needs ROS and a sampling learner."""

    def build(self, scene: Scene) -> Term:
        return Unknown()


class Unknown(Term):
    """Counts nothing here: the learner node adds the score when it arrives."""

    differentiable = False

    def step_costs(self, stages: Stages) -> Array:
        return np.zeros(stages.x.shape[:-1])
