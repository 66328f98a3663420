"""What the planner needs of a model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..policy import Array


@dataclass(frozen=True)
class Motion:
    x: Array  # (N+1, 2n)
    u: Array  # (N, m)


@dataclass(frozen=True)
class TorqueHistory:
    """What a motor that lags retains of earlier commands: h_{j+1} = A h_j + B u_j, from h_0 = 0.

    The first m entries of h_j are u_{j-1}, which costs and constraints read too.
    """

    transition: Array  # A, (k, k)
    intake: Array  # B, (k, m)

    @classmethod
    def of_last_step(cls, motors: int) -> TorqueHistory:
        """Just u_{j-1}: all that a model without lag needs."""
        return cls(np.zeros((motors, motors)), np.eye(motors))

    def along(self, u: Array) -> Array:
        """The history (N, k) at each step of the torques (N, m)."""
        history = np.zeros((len(u), len(self.transition)))
        taken_in = u @ self.intake.T
        for j in range(1, len(u)):
            history[j] = self.transition @ history[j - 1] + taken_in[j - 1]
        return history

    @property
    def steady_state(self) -> Array:
        """The history (k, m) that a torque leaves once it has been the same for a while."""
        return np.linalg.solve(np.eye(len(self.transition)) - self.transition, self.intake)


@dataclass(frozen=True)
class Linearization:
    """A model's prediction of each x_{j+1} along a motion, and its Jacobians."""

    defects: Array  # (N, 2n) the predicted x_{j+1} minus the motion's
    by_state: Array  # (N, 2n, 2n)
    by_torque: Array  # (N, 2n, m)
    by_history: Array  # (N, 2n, k)
    history: TorqueHistory
    inertia: Array  # (N, m, n) torque per acceleration

    @property
    def by_held_torque(self) -> Array:
        """The effect (N, 2n, m) of a torque that has been the same for a while."""
        return self.by_torque + self.by_history @ self.history.steady_state


class Dynamics(Protocol):
    """An arm stepped by task.dt. States are the true ones, not what the sensors report."""

    def step(self, x: Array, u: Array) -> Array:
        """The states (K, 2n) one step after x, under torques (K, m) that were the same before."""

    def linearize(self, motion: Motion) -> Linearization: ...
