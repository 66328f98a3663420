"""The poster's estimates of the expected return U and of its gradient.

Weights are (..., M) and sum to 1, scores g = ∇log P are (..., d, M), and returns f are (M,).
"""

import numpy as np

from ...policy import Array


def importance_weights(log_target: Array, log_proposal: Array) -> Array:
    """P_θ / P_proposal, normalised, and worked out in logs."""
    ratios = log_target - log_proposal
    weights = np.exp(ratios - ratios.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def return_gradient(weights: Array, scores: Array, returns: Array) -> Array:
    """The gradient (..., d) of the importance-sampled return Σ w f."""
    advantages = returns - (weights @ returns)[..., None]
    return (scores @ (weights * advantages)[..., None])[..., 0]


def generalised_baseline(weights: Array, scores: Array, returns: Array) -> Array:
    """b = E[gg']⁻¹ E[g f] (..., d), which is also the natural gradient.

    It has d unknowns, so it is shrunk towards zero as by one more rollout for each.
    """
    fisher = (scores * weights[..., None, :]) @ scores.swapaxes(-1, -2)
    inverse_ess = (weights**2).sum(axis=-1)[..., None, None]
    fisher = fisher + (inverse_ess * fisher + 1e-12) * np.eye(scores.shape[-2])
    return np.linalg.solve(fisher, return_gradient(weights, scores, returns)[..., None])[..., 0]


def expected_return(weights: Array, scores: Array, returns: Array, baseline: Array) -> Array:
    """Û = Σ w (f - b'g), which estimates U whatever b is, since E[g] = 0."""
    return weights @ returns - (baseline * (scores @ weights[..., None])[..., 0]).sum(axis=-1)


def reinforce_gradient(scores: Array, returns: Array) -> Array:
    """The likelihood-ratio gradient (d,), with the optimal baseline E[g² f] / E[g²] of each g."""
    baseline = scores**2 @ returns / np.maximum((scores**2).sum(axis=-1), 1e-300)
    return (scores * (returns - baseline[:, None])).mean(axis=-1)


def unit_step(direction: Array, weights: Array, scores: Array) -> Array:
    """The direction (..., d) at the length that changes log P by a standard deviation of 1."""
    variance = (weights * (direction[..., None, :] @ scores)[..., 0, :] ** 2).sum(axis=-1)
    return direction / np.sqrt(np.where(variance > 0, variance, np.inf))[..., None]
