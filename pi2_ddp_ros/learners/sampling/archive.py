"""The rollouts of recent generations, and how much each says about the present policy."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from ...policy import Array, Policy
from ..model_free import asked_torques

# Added to each weight, relative to their mean: far rollouts still pin down the curvature.
DEFENSIVE_WEIGHT = 0.005


@dataclass(frozen=True)
class Generation:
    policy: Policy
    root: Array  # (N, m, m) a square root of the noise's covariance
    x: Array  # (K, N+1, 2n)
    u: Array  # (K, N, m) as applied
    step_costs: Array  # (K, N+1) of the terms that are known step by step
    scores: Array  # (K,) the rest, which was measured for the whole rollout

    def log_density(self, x: Array, u: Array) -> Array:
        """log π_j(u_j | x_j) (M, N) of any rollouts under this generation, up to a constant."""
        noise = (u - asked_torques(self.policy, x)).transpose(1, 2, 0)
        draws = np.linalg.inv(self.root) @ noise
        return -0.5 * (draws**2).sum(axis=1).T - np.linalg.slogdet(self.root)[1]


class Archive:
    def __init__(self, generations: int) -> None:
        self.generations: deque[Generation] = deque(maxlen=generations)

    def __getitem__(self, field: str) -> Array:
        """One of a Generation's arrays, for all M rollouts."""
        return np.concatenate([getattr(generation, field) for generation in self.generations])

    def importance_weights(self) -> Array:
        """(M, N): each step's density under the newest generation, over that under their mixture.

        A product over the steps would leave one rollout with all the weight.
        """
        x, u = self["x"], self["u"]
        mixture = np.array(-np.inf)
        for generation in self.generations:
            newest = generation.log_density(x, u)
            mixture = np.logaddexp(mixture, newest)
        ratios = newest - mixture
        weights = np.exp(ratios - ratios.max(axis=0))
        return weights / weights.mean(axis=0) + DEFENSIVE_WEIGHT
