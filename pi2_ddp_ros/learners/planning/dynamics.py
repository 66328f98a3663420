"""What the planner needs of a model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...policy import Array
from ...problem import Problem

TORQUE_MEMORY = 0.03  # s, over which older torques fade


@dataclass(frozen=True)
class Motion:
    x: Array  # (N+1, 2n)
    u: Array  # (N, m)

    @classmethod
    def first_guess(cls, problem: Problem) -> Motion:
        """The task's own path, or a smooth straight line to the goal. It need not be feasible."""
        n, path = problem.robot.n, problem.first_path
        if path is None:
            phase = np.linspace(0, 1, problem.steps + 1)[:, None]
            path = (problem.start + (problem.goal - problem.start) * phase**2 * (3 - 2 * phase))[
                :, :n
            ]
        x = np.hstack([path, np.gradient(path, problem.dt, axis=0)])
        x[0], x[-1, n:] = problem.start, problem.goal[n:]
        return cls(x, np.zeros((problem.steps, problem.robot.m)))


@dataclass(frozen=True)
class Linearization:
    """The model along a motion. A motor that lags also feels the torques before u_j."""

    gaps: Array  # (N, 2n) the predicted x_{j+1} minus the motion's
    by_state: Array  # (N, 2n, 2n)
    by_torque: Array  # (N, 2n, m)
    by_history: Array  # (N, 2n, 2m) by u_{j-1}, then by the fading mean of the older ones
    inertia: Array  # (N, m, n) torque per acceleration

    @property
    def by_held_torque(self) -> Array:
        """The effect of a torque that has been the same for a while."""
        previous, older = np.split(self.by_history, 2, axis=2)
        return self.by_torque + previous + older


class Dynamics(Protocol):
    def linearize(self, motion: Motion) -> Linearization: ...


def fading(dt: float) -> float:
    """The share of the older torques' mean that one step keeps."""
    return float(np.exp(-dt / TORQUE_MEMORY))


def torque_history(u: Array, dt: float) -> tuple[Array, Array]:
    """For torques (N, m): u_{j-1}, and the fading mean of those before it."""
    previous, older, keep = np.zeros_like(u), np.zeros_like(u), fading(dt)
    previous[1:] = u[:-1]
    for j in range(1, len(u)):
        older[j] = keep * older[j - 1] + (1 - keep) * previous[j - 1]
    return previous, older
