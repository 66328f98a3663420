"""Bending a warped motion, between its ends, back to its targets and inside its limits.

It is Gauss-Newton on a few smooth shapes for each joint. That needs no dynamics, and is a small
quadratic program where the planner solves a large one.
"""

from collections.abc import Sequence

import numpy as np

from ..costs.target import Target
from ..model import Motion
from ..planning.constraints import Candidate, Constraint, Slack
from ..policy import Array
from .warping import bell, integral

SHAPES = 8  # for each joint: enough for a few via-points, and too few to make a motion rough
STEPS = 2  # which take an error of 10 cm to well below a millimetre
NEAR = 0.05  # a slack below which a limit may become active; rad, m or a share
MOST_LIMITS = 200  # the least slacks, which bounds the time; all are verified afterwards
SOFTNESS = 1e-7  # keeps the program solvable where the limits cannot all be kept


class Bender:
    def __init__(self, steps: int, arrival: int, dt: float, lean: float) -> None:
        """For motions of so many steps, which stand still from their `arrival` on."""
        polynomials = np.polynomial.legendre.legvander(np.linspace(-1, 1, arrival + 1), SHAPES)
        speeds = bell(arrival) * polynomials[:, 1:]
        speeds -= bell(arrival) * speeds.sum(axis=0)  # so that each returns to where it began
        positions = integral(speeds, dt, lean)
        shapes = np.stack([positions, speeds], axis=1) / np.abs(positions).max(axis=0)
        self.shapes = np.pad(shapes, ((0, steps - arrival), (0, 0), (0, 0)))  # (N+1, 2, SHAPES)

    def bent(self, x: Array, targets: Sequence[Target], limits: Sequence[Constraint] = ()) -> Array:
        """The states (N+1, 2n) after the least change. No limit may depend on the torques."""
        n = x.shape[1] // 2
        for _ in range(STEPS):
            # A shape is priced as its acceleration is.
            hessian = np.diag(np.tile(np.arange(1, SHAPES + 1) ** 4.0, n))
            pull = np.zeros(len(hessian))
            for target in targets:
                weight = 1 / (len(target.steps) * target.tolerance**2)
                by_state = target.quantity.jacobian(x[target.steps])
                steps = np.repeat(target.steps, by_state.shape[1])
                rows = self._by_sizes(by_state.reshape(len(steps), -1), self.shapes[steps])
                hessian += weight * rows.T @ rows
                pull -= weight * rows.T @ target.errors(x).ravel()
            if limits:
                pull += _push(hessian, pull, *self._near_limits(x, limits))
            sizes = np.linalg.solve(hessian, pull).reshape(n, SHAPES)
            x = x + (self.shapes @ sizes.T).reshape(x.shape)
        return x

    def _near_limits(self, x: Array, limits: Sequence[Constraint]) -> tuple[Array, Array]:
        """The slacks (r,) that are small, and their Jacobian by the shapes' sizes."""
        n = x.shape[1] // 2
        motion = Candidate(Motion(x, np.zeros((len(x) - 1, n))))
        slack = Slack.join([each for limit in limits for each in limit.linearize(motion)])
        count = min(np.count_nonzero(slack.value < NEAR), MOST_LIMITS)
        steps, kinds = np.unravel_index(slack.value.argsort(axis=None)[:count], slack.value.shape)
        by_z = slack.jacobian[steps, kinds]
        rows = self._by_sizes(by_z[:, : 2 * n], self.shapes[steps])
        rows += self._by_sizes(by_z @ motion.previous_dq_by_z.T, self.shapes[steps - 1, 1:])
        return slack.value[steps, kinds], rows

    @staticmethod
    def _by_sizes(by_state: Array, shapes: Array) -> Array:
        """From Jacobians (r, d n) by d derivatives of the positions, and those of the shapes."""
        rows, derivatives, _ = shapes.shape
        n = by_state.shape[1] // derivatives
        by_sizes = by_state.reshape(rows, derivatives, n).swapaxes(1, 2) @ shapes
        return by_sizes.reshape(rows, n * SHAPES)


def _push(hessian: Array, pull: Array, slacks: Array, rows: Array) -> Array:
    """What the limits add to the pull, so that slacks + rows @ sizes >= 0. By the dual program."""
    from scipy.linalg import solve_triangular  # slow to import
    from scipy.optimize import nnls

    if not len(slacks):
        return np.zeros_like(pull)
    yielding = np.linalg.solve(hessian, rows.T)
    root = np.linalg.cholesky(rows @ yielding + SOFTNESS * np.eye(len(slacks)))
    lacking = -solve_triangular(root, slacks + pull @ yielding, lower=True)
    return rows.T @ nnls(root.T, lacking, maxiter=30 * len(slacks))[0]
