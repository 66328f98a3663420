"""The sum of a task's terms."""

from dataclasses import dataclass
from functools import cached_property

from ..policy import Array
from .term import Miss, Stages, Sum, Term


@dataclass(frozen=True)
class Cost:
    terms: dict[str, Term]
    effort: Array  # (m,) the diagonal of R, which also scales the paper's exploration

    @cached_property
    def total(self) -> Sum:
        return Sum(self.terms.values())

    def step_costs(self, x: Array, u: Array) -> Array:
        """The cost of each stage (..., N+1) of states (..., N+1, 2n) and torques (..., N, m)."""
        return self.total.step_costs(Stages(x, u))

    def by_term(self, x: Array, u: Array) -> dict[str, Array]:
        stages = Stages(x, u)
        return {name: term.step_costs(stages).sum(axis=-1) for name, term in self.terms.items()}

    def misses(self, x: Array) -> list[Miss]:
        return self.total.misses(x)

    def quadratic(self, x: Array, u: Array) -> tuple[Array, Array]:
        """The gradient and Hessian of each stage of one motion, by z (see Stages)."""
        return self.total.quadratic(Stages(x, u))
