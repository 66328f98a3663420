"""What a cost term is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..policy import Array


@dataclass(frozen=True)
class Stages:
    """A motion as N + 1 stages. Derivatives are by z_j = (q_j, dq_j, u_{j-1}, u_j).

    There is no torque before the first step or at the final state: those count as zero.
    """

    x: Array  # (..., N+1, 2n)
    u: Array  # (..., N, m)

    @property
    def q(self) -> Array:
        return self.x[..., : self.x.shape[-1] // 2]

    @property
    def dq(self) -> Array:
        return self.x[..., self.x.shape[-1] // 2 :]

    @cached_property
    def torque(self) -> Array:
        """u_j, (..., N+1, m)."""
        return np.concatenate([self.u, np.zeros_like(self.u[..., :1, :])], axis=-2)

    @property
    def previous_torque(self) -> Array:
        """u_{j-1}, (..., N+1, m)."""
        return np.roll(self.torque, 1, axis=-2)

    @property
    def size(self) -> int:
        """The length of z."""
        return int(self.x.shape[-1] + 2 * self.u.shape[-1])

    def zeros(self) -> tuple[Array, Array]:
        """A gradient and a Hessian for one motion, to be filled in."""
        return np.zeros((len(self.x), self.size)), np.zeros((len(self.x), self.size, self.size))


@dataclass(frozen=True)
class Miss:
    """How far a motion is from one thing that the task asks for, in plain units."""

    name: str
    error: float
    unit: str
    tolerance: float

    @property
    def met(self) -> bool:
        return self.error <= self.tolerance


class Term(ABC):
    differentiable = True  # if not, only the learners that sample accept the term

    @abstractmethod
    def step_costs(self, stages: Stages) -> Array:
        """The cost of each stage, (..., N+1), for a whole batch."""

    def quadratic(self, stages: Stages) -> tuple[Array, Array]:
        """For one motion: the gradient (N+1, z) and a semi-definite Hessian (N+1, z, z)."""
        raise NotImplementedError

    def misses(self, x: Array) -> list[Miss]:
        """How far one motion (N+1, 2n) is from what the term asks for."""
        return []

    def calibrate(self, effort: Array, unit: float) -> None:  # noqa: B027
        """Set relative weights, given R's diagonal and what a plain move costs under it."""

    def parts(self) -> Sequence[Term]:
        return [self]


class Sum(Term):
    """Several terms as one."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self.terms = [part for term in terms for part in term.parts()]
        self.differentiable = all(term.differentiable for term in self.terms)

    def step_costs(self, stages: Stages) -> Array:
        return sum((term.step_costs(stages) for term in self.terms), np.zeros(stages.x.shape[:-1]))

    def quadratic(self, stages: Stages) -> tuple[Array, Array]:
        gradient, hessian = stages.zeros()
        for term in self.terms:
            slope, curvature = term.quadratic(stages)
            gradient += slope
            hessian += curvature
        return gradient, hessian

    def misses(self, x: Array) -> list[Miss]:
        return [miss for term in self.terms for miss in term.misses(x)]

    def parts(self) -> Sequence[Term]:
        return self.terms
