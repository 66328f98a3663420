"""Sharing out among the steps a score that was measured once for each rollout."""

from collections.abc import Iterator

import numpy as np

from ...policy import Array

NOISE_LEVELS = np.logspace(-6, 2, 17)  # of the score, as variances relative to the signal's
LEAST_RELEVANCE = 1e-5


class Credit:
    """Fits the scores as a sum of quadratics, one in each state x_j and one in each torque u_j.

    This is kernel ridge regression. Each fit shifts weight to the parts that mattered, so over the
    generations it finds the few steps that a score depends on.
    """

    def __init__(self, steps: int) -> None:
        self.relevance = np.full(2 * steps, 0.5 / steps)

    def step_costs(self, x: Array, u: Array, scores: Array) -> Array:
        """Costs (M, N+1) whose sum over the steps is near the scores (M,), less a constant."""
        costs = np.zeros(x.shape[:2])
        if np.ptp(scores) == 0:
            return costs
        gram = sum(r * kernel for r, kernel in zip(self.relevance, _kernels(x, u), strict=True))
        dual = _ridge(np.asarray(gram) + 100, (scores - scores.mean()) / scores.std())
        parts = self.relevance[:, None] * [kernel @ dual for kernel in _kernels(x, u)]
        norms = np.sqrt(np.maximum(self.relevance * (parts @ dual), 1e-300))
        self.relevance = norms / norms.sum() + LEAST_RELEVANCE
        of_states, of_torques = np.split(scores.std() * parts.T, 2, axis=1)
        costs[:, 1:] += of_states
        costs[:, :-1] += of_torques
        return costs


def _kernels(x: Array, u: Array) -> Iterator[Array]:
    """One (M, M) kernel at a time, since all 2N of them would fill the memory."""
    for values in (*x[:, 1:].swapaxes(0, 1), *u.swapaxes(0, 1)):
        standard = (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-9)
        linear = standard @ (standard.T / values.shape[1])
        yield linear * (1 + 0.5 * linear)


def _ridge(gram: Array, targets: Array) -> Array:
    """(gram + noise I)⁻¹ targets, at the noise level under which the targets are likeliest."""
    values, vectors = np.linalg.eigh(gram)
    variances = values.clip(0) + NOISE_LEVELS[:, None]
    along = vectors.T @ targets
    surprise = np.log((along**2 / variances).mean(axis=1)) + np.log(variances).mean(axis=1)
    return vectors @ (along / variances[surprise.argmin()])
