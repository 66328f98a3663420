"""What a cost term is."""

from abc import ABC, abstractmethod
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


class Term(ABC):
    @abstractmethod
    def step_costs(self, stages: Stages) -> Array:
        """The cost of each stage, (..., N+1), for a whole batch."""

    @abstractmethod
    def quadratic(self, stages: Stages) -> tuple[Array, Array]:
        """For one motion: the gradient (N+1, z) and a semi-definite Hessian (N+1, z, z)."""
