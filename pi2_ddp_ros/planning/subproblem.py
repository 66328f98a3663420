"""A linear-quadratic problem with inequalities, solved by repeated Riccati passes."""

from dataclasses import dataclass, replace

import numpy as np

from ..policy import Array
from .riccati import Solution, riccati

ACTIVE_SET_TRIES = 8
INTERIOR_ITERATIONS = 40


@dataclass
class Subproblem:
    """Riccati's problem, scaled to a cost near 1, with rows @ z_j >= 0 at each stage.

    The rows are stiff springs rather than walls, so a solution always exists.
    """

    hessians: Array  # (N+1, z, z)
    transitions: Array  # (N, 1 + s, z)
    rows: Array  # (N+1, k, z)
    stiffness: float = 1e7
    passes: int = 0

    def solve(self, forces: Array) -> tuple[Solution, Array]:
        """Return the solution and the rows' multipliers, given a guess of the multipliers."""
        active = forces > 0
        for _ in range(ACTIVE_SET_TRIES):
            solution = self._pass(self.stiffness * active, np.zeros(active.shape))
            slack = self._slack(solution)
            if np.all((slack < 0) == active):
                return solution, -self.stiffness * slack * active
            active = slack < 0
        return self._interior_point(forces)

    def _slack(self, solution: Solution) -> Array:
        return np.einsum("jkz,jz->jk", self.rows, solution.stages)

    def _pass(self, weights: Array, forces: Array) -> Solution:
        """Solve with weights * slack² / 2 - forces * slack added for each row."""
        self.passes += 1
        used = np.flatnonzero(weights.any(axis=0))
        rows = self.rows[:, used]
        hessians = self.hessians + rows.transpose(0, 2, 1) @ (weights[:, used, None] * rows)
        gradient = np.einsum("jk,jkz->jz", forces[:, used], rows)
        hessians[:, 0] -= gradient
        hessians[:, :, 0] -= gradient
        return riccati(hessians, self.transitions)

    def _interior_point(self, guess: Array) -> tuple[Solution, Array]:
        """Primal-dual path following: slower than a good guess, but it needs none."""
        slack = np.maximum(self.rows[:, :, 0], 0.02)
        force = np.maximum(1e-4 / slack, guess)
        stages, unconverged, centring = np.zeros(self.rows.shape[::2]), 1.0, 0.1
        for _ in range(INTERIOR_ITERATIONS):
            barrier = centring * np.mean(slack * force)
            softened = slack + force / self.stiffness
            weights, pull = force / softened, (barrier + force * slack) / softened
            solution = self._pass(weights, pull)
            reached = self._slack(solution)
            new_force = pull - weights * reached
            new_slack = reached + new_force / self.stiffness
            worst = max(np.max(1 - new_slack / slack), np.max(1 - new_force / force))
            step = 0.995 / max(worst, 0.995)
            slack = slack + step * (new_slack - slack)
            force = force + step * (new_force - force)
            stages = stages + step * (solution.stages - stages)
            unconverged *= 1 - step
            centring = max(0.02, (1 - step) ** 2)
            if unconverged < 1e-4 and np.sum(slack * force) < 1e-5:
                break
        return replace(solution, stages=stages), force * (force > slack)
