"""The cost of a motion whose duration is free."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..policy import Array
from .cost import Cost
from .term import Miss

# Missing a target by its tolerance costs 1, and so does a second at the effort limits. So of two
# motions that meet their tolerances, the one with fewer steps is the cheaper.
STEP_PRICE = 10.0


@dataclass(frozen=True)
class AnyDuration(Cost):
    """Takes motions of any length, and charges for each step. `terms` are those of the first."""

    lasting: Callable[[int], Cost]  # the cost for so many steps, without that charge

    def step_costs(self, x: Array, u: Array) -> Array:
        costs = self.lasting(u.shape[-2]).step_costs(x, u)
        costs[..., :-1] += STEP_PRICE
        return costs

    def by_term(self, x: Array, u: Array) -> dict[str, Array]:
        terms = self.lasting(u.shape[-2]).by_term(x, u)
        return terms | {"duration": np.full(u.shape[:-2], STEP_PRICE * u.shape[-2])}

    def quadratic(self, x: Array, u: Array) -> tuple[Array, Array]:
        return self.lasting(len(u)).quadratic(x, u)

    def misses(self, x: Array) -> list[Miss]:
        return self.lasting(len(x) - 1).misses(x)
