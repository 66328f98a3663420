"""The sum of a task's terms."""

from dataclasses import dataclass

import numpy as np

from ..policy import Array
from .term import Stages, Term


@dataclass(frozen=True)
class Cost:
    terms: dict[str, Term]
    effort: Array  # (m,) the diagonal of R, which also scales the paper's exploration

    def step_costs(self, x: Array, u: Array) -> Array:
        """The cost of each stage (..., N+1) of states (..., N+1, 2n) and torques (..., N, m)."""
        stages = Stages(x, u)
        return np.sum([term.step_costs(stages) for term in self.terms.values()], axis=0)

    def by_term(self, x: Array, u: Array) -> dict[str, Array]:
        stages = Stages(x, u)
        return {name: term.step_costs(stages).sum(axis=-1) for name, term in self.terms.items()}

    def quadratic(self, x: Array, u: Array) -> tuple[Array, Array]:
        """The gradient and Hessian of each stage of one motion, by z (see Stages)."""
        stages = Stages(x, u)
        gradients, hessians = zip(*(t.quadratic(stages) for t in self.terms.values()), strict=True)
        return np.sum(gradients, axis=0), np.sum(hessians, axis=0)
