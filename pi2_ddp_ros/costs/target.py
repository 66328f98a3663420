"""The term behind goals, via-points, paths and kept orientations."""

from __future__ import annotations

from copy import copy

import numpy as np
from numpy.typing import ArrayLike

from ..policy import Array
from .quantities import Quantity
from .term import Miss, Stages, Term


class Target(Term):
    """1/2 e' W e at some steps, where e is a quantity minus the value that is asked for.

    Without raw weights, missing by the tolerance at every one of them costs as much as the
    effort of a plain move. The effort that a miss saves is in proportion to its share of the
    whole way, so the optimum lies far inside the tolerance.
    """

    open_ended = False  # whether even an error that is well inside the tolerance is worth lowering

    def __init__(
        self,
        name: str,
        quantity: Quantity,
        steps: ArrayLike,
        values: ArrayLike,
        tolerance: float,
        weights: ArrayLike | None = None,
    ) -> None:
        self.name, self.quantity, self.tolerance = name, quantity, tolerance
        self.steps = np.atleast_1d(steps)  # (S,)
        self.values = np.zeros((len(self.steps), 1)) + np.asarray(values)  # (S, k)
        self.relative = weights is None
        self.weights = np.ones(self.values.shape[1]) * (1 if weights is None else np.array(weights))

    def calibrate(self, effort: Array, unit: float) -> None:
        if self.relative:
            self.weights[:] = 2 * unit / (len(self.steps) * self.tolerance**2)

    def moved_to(self, step: int) -> Target:
        """A target of one step, at another."""
        moved = copy(self)
        moved.steps = np.array([step])
        return moved

    def costs_at(self, x: Array) -> Array:
        """What a target of one step would cost at each of the states (P, 2n)."""
        return 0.5 * (self.weights * (self.quantity.value(x) - self.values) ** 2).sum(axis=-1)

    def errors(self, x: Array) -> Array:
        return self.quantity.value(x[..., self.steps, :]) - self.values

    def step_costs(self, stages: Stages) -> Array:
        costs = np.zeros(stages.x.shape[:-1])
        costs[..., self.steps] = 0.5 * (self.weights * self.errors(stages.x) ** 2).sum(axis=-1)
        return costs

    def quadratic(self, stages: Stages) -> tuple[Array, Array]:
        jacobian = self.quantity.jacobian(stages.x[self.steps])
        weighted = jacobian.swapaxes(1, 2) * self.weights
        gradient, hessian = stages.zeros()
        state = slice(stages.x.shape[-1])
        gradient[self.steps, state] = (weighted @ self.errors(stages.x)[..., None])[..., 0]
        hessian[self.steps, state, state] = weighted @ jacobian  # Gauss-Newton
        return gradient, hessian

    def misses(self, x: Array) -> list[Miss]:
        if not self.weights.any():
            return []
        error = self.quantity.size(self.errors(x) * (self.weights > 0)).max()
        return [Miss(self.name, float(error), self.quantity.unit, self.tolerance)]

    def misses_at(self, step: int, x: Array) -> list[Miss]:
        """The miss of one state (2n,) at a step, if it is beyond the tolerance."""
        sizes = self.quantity.size(self.quantity.value(x) - self.values[self.steps == step])
        misses = (Miss(self.name, float(e), self.quantity.unit, self.tolerance) for e in sizes)
        return [miss for miss in misses if not miss.met]
