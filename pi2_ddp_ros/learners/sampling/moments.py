"""One step's reward-weighted moments, estimated from importance-weighted rollouts.

Everything here is in the coordinates ξ in which the present policy draws τ from N(0, I). Those
of the state come first, then the m draws of the exploration noise.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ...policy import Array
from ..model_free import effective_sample_size
from . import update

TEMPERATURES = np.logspace(-8, 3, 67)[:, None]  # tried, relative to the spread of the costs
# Just enough to solve with. The curvatures span many decades, and more would flatten the least.
RIDGE = 1e-8


class Samples:
    """One step's samples δτ (M, z), and two sets of coordinates for them."""

    def __init__(self, deviations: Array, weights: Array, gains: Array, root: Array) -> None:
        self.deviations, self.weights = deviations, weights
        self.centre = weights @ deviations
        centred = deviations - self.centre
        spread = (centred.T * weights) @ centred
        spread += np.diag(1e-3 * np.diag(spread) + update.LEAST_STATE_VARIANCE)
        factor = np.linalg.cholesky(spread)
        # The fit is well conditioned where the samples themselves are white.
        self.whiten = np.linalg.inv(factor)
        # δτ = basis ξ, with ξ ~ N(0, I) under the present policy (eq. 32).
        states = gains.shape[1]
        self.basis = factor.copy()
        self.basis[states:] = np.c_[gains @ factor[:states, :states], root]
        self.inverse = np.linalg.inv(self.basis)


@dataclass(frozen=True)
class Quadratic:
    """Eq. 15: the cost-to-go g'ξ + ξ'Hξ / 2, up to a constant."""

    gradient: Array
    hessian: Array

    def __call__(self, xi: Array) -> Array:
        return ((self.gradient + 0.5 * xi @ self.hessian) * xi).sum(axis=-1)

    def at(self, offset: Array, basis: Array) -> "Quadratic":
        """The same function of ζ, where ξ = offset + basis ζ."""
        gradient = self.gradient + self.hessian @ offset
        return Quadratic(basis.T @ gradient, basis.T @ self.hessian @ basis)

    def moments(self, temperature: float) -> tuple[Array, Array]:
        """The mean and covariance of N(0, I) under the weights exp(-Q / temperature)."""
        values, vectors = np.linalg.eigh(self.hessian / temperature)
        covariance = (vectors / (1 + values.clip(0))) @ vectors.T
        return -covariance @ self.gradient / temperature, covariance

    def temperature(self, states: Array, kl_step: float) -> float:
        """The least that keeps the policy within `kl_step` of the last, over states (K, 2n)."""
        split = states.shape[1]
        curvature, axes = np.linalg.eigh(self.hessian[split:, split:])
        curvature = curvature.clip(0)
        slopes = (self.gradient[split:] + states @ self.hessian[:split, split:]) @ axes
        pull = (slopes**2).mean(axis=0)
        tried = TEMPERATURES * (np.sqrt(pull.sum()) + curvature.max() or 1.0)
        shrink = tried / (tried + curvature)
        kl = 0.5 * (pull * (shrink / tried) ** 2 + shrink - 1 - np.log(shrink)).sum(axis=1)
        return float(tried[np.argmax(kl <= kl_step), 0])


def fit_baseline(xi: Array, costs: Array, weights: Array) -> Quadratic:
    """The poster's generalised baseline b'∇log P, with b = E[gg']⁻¹ E[g f].

    A Gaussian's score g, by mean and covariance, is linear and quadratic in ξ (M, z). So the
    baseline is a weighted least-squares quadratic, of which the convex part is kept.
    """
    size = xi.shape[1]
    rows, columns = _products(size + 1)
    padded = np.vstack([xi.T, np.ones(len(xi))])
    scores = padded[rows] * padded[columns] * np.sqrt(weights)
    targets = (costs - weights @ costs) * np.sqrt(weights)
    form = np.zeros((size + 1, size + 1))
    fisher = scores @ scores.T + RIDGE * np.eye(len(scores))
    form[rows, columns] = np.linalg.solve(fisher, scores @ targets)
    form = form + form.T
    values, vectors = np.linalg.eigh(form[:size, :size])
    return Quadratic(form[:size, size], (vectors * values.clip(0)) @ vectors.T)


def baseline_size(z: int) -> int:
    return len(_products(z + 1)[0])


@cache
def _products(size: int) -> tuple[Array, Array]:
    return np.triu_indices(size)


def sampled_moments(
    xi: Array, costs: Array, weights: Array, temperature: float, alpha: float
) -> tuple[Array, Array]:
    """The moments with no baseline: eq. 25 and 36, centred, on importance-weighted rollouts."""
    p = update.reward_weights((costs / temperature - np.log(weights))[:, None])
    mean, second = (moment[0] for moment in update.weighted_moments(p, xi[:, None]))
    return mean, (1 - alpha) * np.eye(len(mean)) + alpha * (second - np.outer(mean, mean))


def sampled_temperature(costs: Array, weights: Array, kl_step: float) -> float:
    """The least that keeps the share exp(-kl_step) of the effective sample size."""
    tried = TEMPERATURES * (np.ptp(costs) or 1.0)
    sizes = effective_sample_size(weights * np.exp((costs.min() - costs) / tried), axis=1)
    return float(tried[np.argmax(sizes >= np.exp(-kl_step) * sizes[-1]), 0])
