"""The equations of Lefebvre and Crevecoeur (2019), for all N steps at once.

A sample is τ = (x, u), with z = 2n + m numbers.
"""

import numpy as np

from ...policy import Array, Rollouts

# A state that varies less than this (rad², say) did not vary: what is left is rounding.
LEAST_STATE_VARIANCE = 1e-12


def state_actions(rollouts: Rollouts) -> Array:
    """τ, (K, N, z)."""
    return np.concatenate([rollouts.x[:, :-1], rollouts.u], axis=-1)


def cost_to_go(step_costs: Array) -> Array:
    """Eq. 10: r_j (K, N+1), the cost from each step to the end."""
    return np.cumsum(step_costs[:, ::-1], axis=1)[:, ::-1]


def rescale(costs: Array, beta: float) -> Array:
    """Eq. 12: each step's costs (K, N) stretched to span 0 to β, or all 0 if they are equal."""
    excess = costs - costs.min(axis=0)
    spread = excess.max(axis=0)
    return beta * (excess / np.where(spread > 0, spread, 1))


def reward_weights(costs: Array) -> Array:
    """Eq. 19: p (K, N), proportional to exp(-cost) and summing to 1 at each step."""
    weights = np.exp(costs.min(axis=0) - costs)
    return weights / weights.sum(axis=0)


def weighted_moments(weights: Array, deviations: Array) -> tuple[Array, Array]:
    """Eq. 25 and 26: Σ p δτ (N, z) and Σ p δτ δτ' (N, z, z), of deviations (K, N, z)."""
    weighted = weights[..., None] * deviations
    return weighted.sum(axis=0), weighted.transpose(1, 2, 0) @ deviations.transpose(1, 0, 2)


def feedback_update(
    step: Array, covariance: Array, states: int, lambda_rg: float
) -> tuple[Array, Array, Array]:
    """Eq. 31 and 34: k (N, m), K (N, m, 2n) and Σ_u (N, m, m), from δτ and Σ_τ.

    Positions and velocities differ in scale, so λ_rg is relative to each state's variance.
    """
    xx, xu = covariance[:, :states, :states], covariance[:, :states, states:]
    ridge = (lambda_rg * xx + LEAST_STATE_VARIANCE) * np.eye(states)
    gains = np.linalg.solve(xx + ridge, xu).swapaxes(1, 2)
    feedforward = step[:, states:] - (gains @ step[:, :states, None])[..., 0]
    return feedforward, gains, covariance[:, states:, states:] - gains @ xu


def exploration_covariance(sigma_u: Array, lambda_exp: float, effort_weights: Array) -> Array:
    """Eq. 37: Σ_u + λ_exp R⁻¹."""
    return sigma_u + np.diag(lambda_exp / effort_weights)


def square_root(covariance: Array, largest: Array) -> Array:
    """L with L L' = covariance, cut to be semi-definite and within `largest` deviations."""
    values, vectors = np.linalg.eigh(covariance / np.outer(largest, largest))
    roots = np.sqrt(values.clip(0, 1))
    # The symmetric root is unique, so the samples do not hang on the eigenvectors' signs.
    return largest[:, None] * ((vectors * roots[..., None, :]) @ vectors.swapaxes(-1, -2))
