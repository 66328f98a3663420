"""Distance from a goal in joint space."""

import numpy as np

from ..policy import Array
from .term import Stages, Term


class JointGoal(Term):
    """1/2 e' W_j e with e = x - goal, for diagonal weights (N+1, 2n)."""

    def __init__(self, goal: Array, weights: Array) -> None:
        self.goal, self.weights = goal, weights

    def step_costs(self, stages: Stages) -> Array:
        return 0.5 * (self.weights * (stages.x - self.goal) ** 2).sum(axis=-1)

    def quadratic(self, stages: Stages) -> tuple[Array, Array]:
        rows = np.eye(stages.size)[: len(self.goal)]
        gradient = (self.weights * (stages.x - self.goal)) @ rows
        return gradient, (self.weights @ rows)[..., None] * np.eye(stages.size)
