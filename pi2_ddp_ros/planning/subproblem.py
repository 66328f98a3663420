"""A linear-quadratic problem with inequalities, solved by repeated Riccati passes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..model import Linearization
from ..policy import Array
from .constraints import Slack
from .riccati import Solution, riccati

# Of the quadratic penalty that stands in for each inequality. With a cost near 1, a multiplier
# of 100 then leaves a violation of 1e-5.
STIFFNESS = 1e7
ACTIVE_SET_TRIES = 8  # a warm start needs two or three; more are likely to be a cycle
FEW_ROWS = 4  # if more than these are guessed wrongly, and more with each try, it is a cycle
# The interior-point method's.
ITERATIONS = 40  # it needs about 15
FIRST_SLACK = 0.02  # the least, so as to begin well inside
FIRST_GAP = 1e-4  # slack times multiplier: small beside a cost of 1 even over thousands of rows
LEAST_CENTRING = 0.02  # the most by which one iteration aims to shrink the gap
TO_BOUNDARY = 0.995  # the share of the way to zero that a slack or a multiplier may go
RESIDUAL_TOLERANCE, GAP_TOLERANCE = 1e-4, 1e-5  # finer than the solver's own tolerance


@dataclass
class Subproblem:
    """Riccati's problem, scaled to a cost near 1, with rows @ z_j >= 0 at each stage.

    The rows are stiff penalties rather than walls, so a solution always exists.
    """

    hessians: Array  # (N+1, z, z)
    transitions: Array  # (N, 1 + s, z)
    rows: Array  # (N+1, k, z)
    passes: int = 0

    @classmethod
    def of(cls, gradient: Array, hessian: Array, model: Linearization, slack: Slack) -> Subproblem:
        """The problem of a step from a motion, on z = (1, δx, δhistory, δdq_{j-1}, δu)."""
        steps, states, m = model.by_torque.shape
        ends = np.cumsum([1, states, len(model.history.transition), states // 2, m])
        x, history, previous_dq, u = map(np.arange, ends[:-1], ends[1:])
        size = ends[-1]
        costed = np.r_[x, history[:m], u]  # the costs' z
        constrained = np.r_[costed, previous_dq]  # the constraints' z

        transitions = np.zeros((steps, size - m, size))
        transitions[:, 0, 0] = 1
        parts = [model.defects[..., None], model.by_state, model.by_history, model.by_torque]
        transitions[:, x[:, None], np.r_[0, x, history, u]] = np.concatenate(parts, axis=2)
        transitions[:, history[:, None], history] = model.history.transition
        transitions[:, history[:, None], u] = model.history.intake
        transitions[:, previous_dq, x[states // 2 :]] = 1

        hessians = np.zeros((steps + 1, size, size))
        hessians[:, costed[:, None], costed] = hessian
        hessians[:, 0, costed] = hessians[:, costed, 0] = gradient
        rows = np.zeros((*slack.value.shape, size))
        rows[..., 0], rows[..., constrained] = slack.value, slack.jacobian
        return cls(hessians, transitions, rows)

    def solve(self, multipliers: Array) -> tuple[Solution, Array]:
        """Return the solution and the rows' multipliers, given a guess of the multipliers."""
        active, wrong_before = multipliers > 0, np.inf
        near = np.asarray(active.any(axis=0))  # the rows that matter at some stage
        for _ in range(ACTIVE_SET_TRIES):
            solution = self._pass(STIFFNESS * active, np.zeros(active.shape))
            slack = self._slack(solution)
            if not (wrong := float(np.sum((slack < 0) != active))):
                return solution, np.where(active, -STIFFNESS * slack, 0)
            active = slack < 0
            near |= active.any(axis=0)
            if wrong > max(wrong_before, FEW_ROWS):
                break
            wrong_before = wrong
        return self._with_rows(near, multipliers)

    def _with_rows(self, near: Array, guess: Array) -> tuple[Solution, Array]:
        """Solve with these rows alone, and take in any other that is then violated."""
        multipliers = np.zeros(guess.shape)
        while True:
            part = Subproblem(self.hessians, self.transitions, self.rows[:, near])
            solution, multipliers[:, near] = part.interior_point(guess[:, near])
            self.passes += part.passes
            missed = (self._slack(solution) < 0).any(axis=0) & ~near
            if not missed.any():
                return solution, multipliers
            near = near | missed

    def interior_point(self, guess: Array) -> tuple[Solution, Array]:
        """Primal-dual path following: slower than a good guess, but it needs none."""
        slack = np.maximum(self.rows[:, :, 0], FIRST_SLACK)
        multiplier = np.maximum(FIRST_GAP / slack, guess)
        stages, residual, centring = np.zeros(self.rows.shape[::2]), 1.0, 0.1
        for _ in range(ITERATIONS):
            # Newton's step on slack * multiplier = barrier, with both eliminated.
            barrier = centring * np.mean(slack * multiplier)
            softened = slack + multiplier / STIFFNESS
            weights = multiplier / softened
            pull = (barrier + multiplier * slack) / softened
            solution = self._pass(weights, pull)
            reached = self._slack(solution)
            new_multiplier = pull - weights * reached
            new_slack = reached + new_multiplier / STIFFNESS

            fall = max(np.max(1 - new_slack / slack), np.max(1 - new_multiplier / multiplier))
            step = TO_BOUNDARY / max(fall, TO_BOUNDARY)
            slack = slack + step * (new_slack - slack)
            multiplier = multiplier + step * (new_multiplier - multiplier)
            stages = stages + step * (solution.stages - stages)
            residual *= 1 - step
            centring = max(LEAST_CENTRING, (1 - step) ** 2)
            if residual < RESIDUAL_TOLERANCE and np.sum(slack * multiplier) < GAP_TOLERANCE:
                break
        return replace(solution, stages=stages), np.where(multiplier > slack, multiplier, 0)

    def _slack(self, solution: Solution) -> Array:
        return (self.rows @ solution.stages[..., None])[..., 0]

    def _pass(self, weights: Array, pull: Array) -> Solution:
        """Solve with weights * slack² / 2 - pull * slack added for each row."""
        self.passes += 1
        used = np.flatnonzero(weights.any(axis=0))
        rows = self.rows[:, used]
        hessians = self.hessians + rows.swapaxes(1, 2) @ (weights[:, used, None] * rows)
        gradient = (pull[:, None, used] @ rows)[:, 0]
        hessians[:, 0] -= gradient
        hessians[:, :, 0] -= gradient
        return riccati(hessians, self.transitions)
