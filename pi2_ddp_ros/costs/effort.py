"""The price of torque."""

import numpy as np

from ..policy import Array
from .term import Stages, Term


class Effort(Term):
    """1/2 u' R u, for diagonal weights (m,)."""

    def __init__(self, weights: Array) -> None:
        self.weights = weights

    def step_costs(self, stages: Stages) -> Array:
        return 0.5 * (self.weights * stages.torque**2).sum(axis=-1)

    def quadratic(self, stages: Stages) -> tuple[Array, Array]:
        rows = np.eye(stages.size)[-len(self.weights) :]
        gradient = (self.weights * stages.torque) @ rows
        return gradient, np.tile(np.diag(self.weights @ rows), (len(gradient), 1, 1))
