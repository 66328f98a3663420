"""The poster's class of policies, and the likelihood of a rollout under any of them."""

import numpy as np

from ...config.vectors import vector
from ...costs.balance import Region
from ...policy import Array, Policy, Rollouts, Trials
from ...problem import Problem
from ...safety.response import Response
from ..model_free import asked_torques, first_noise, first_policy
from .gradient_settings import GradientSettings

LARGEST_ETA = 3.0  # σ is flat beyond it, and no gradient would lead back


class GaussianPolicies:
    """a_j ~ N(K φ_j, σ²) with σ = 0.1 + 1 / (1 + e^η), in units of `learner.noise`.

    θ = (K, η) has P + 1 numbers a motor. The P features φ are the state's distance from the goal,
    or hat functions of time. The action a is added to the torque of the first policy.

    A rollout enters its likelihood only through a few sums (see `statistics`), so the likelihoods
    of M rollouts under R policies are one matrix product.
    """

    def __init__(
        self, problem: Problem, settings: GradientSettings, response: Response | None = None
    ) -> None:
        self.problem, self.base = problem, first_policy(problem, response)
        self.unit = first_noise(problem, settings.noise, response)
        self.linear = settings.policy == "linear"
        knots = min(settings.knots, problem.steps)
        times = np.linspace(0, knots - 1, problem.steps)
        self.hats = (1 - np.abs(times[:, None] - np.arange(knots))).clip(0)  # (N, P)
        self.features = len(problem.start) if self.linear else knots
        first = np.zeros((problem.robot.m, self.features + 1))
        if self.linear:
            gains = vector("learner.first_gains", settings.first_gains, first[:, :-1].size)
            first[:, :-1] = gains.reshape(len(first), -1) / self.unit[:, None]
        self.first, self.size = first.ravel(), first.size
        self.bound = np.tile(np.r_[np.full(self.features, np.inf), LARGEST_ETA], len(first))

    def moved(self, theta: Array, step: Array) -> Array:
        return (theta + step).clip(-self.bound, self.bound)

    def split(self, theta: Array) -> tuple[Array, Array]:
        """K (..., m, P) and σ (..., m)."""
        rows = theta.reshape(*theta.shape[:-1], -1, self.features + 1)
        return rows[..., :-1], 0.6 - 0.5 * np.tanh(rows[..., -1] / 2)

    def mean(self, theta: Array) -> Policy:
        base, k = self.base, self.unit[:, None] * self.split(theta)[0]
        if not self.linear:
            return Policy(base.x_ref, base.u_ff + self.hats @ k.T, base.gains)
        offset = (base.x_ref[:-1] - self.problem.goal) @ k.T
        return Policy(base.x_ref, base.u_ff + offset, base.gains + k)

    def sample(self, theta: Array, count: int, random: np.random.Generator) -> Trials:
        draws = random.standard_normal((count, *self.base.u_ff.shape))
        noise = self.unit * self.split(theta)[1] * draws
        return Trials.around(self.mean(theta), self.problem.start, noise)

    def statistics(self, trials: Trials, rollouts: Rollouts) -> Array:
        """For each motor, the sums of (φ, a)(φ, a)' and of 1 over an episode: (M, m, S).

        The action is the one drawn. Saturation and the guard belong to the plant.
        """
        x = rollouts.x
        actions = (asked_torques(trials, x) - asked_torques(self.base, x)) / self.unit
        shape = (self.problem.robot.m, *actions.shape[:2], self.features)
        features = np.broadcast_to(
            x[:, :-1] - self.problem.goal if self.linear else self.hats, shape
        )
        running = np.ones(actions.shape[:2], bool)
        for term in self.problem.cost.total.parts():
            if isinstance(term, Region):
                running &= ~term.failed(x[:, :-1, : self.problem.robot.n])
        pairs = np.concatenate([features.swapaxes(0, 1), actions.swapaxes(1, 2)[..., None]], -1)
        sums = (pairs * running[:, None, :, None]).swapaxes(-1, -2) @ pairs
        lengths = np.broadcast_to(running.sum(axis=1)[:, None, None], (*sums.shape[:2], 1))
        return np.concatenate([sums.reshape(*sums.shape[:2], -1), lengths], axis=-1)

    def log_likelihood(self, thetas: Array, statistics: Array) -> Array:
        """log P_θ (R, M) of rollouts under thetas (R, d), less what does not depend on θ."""
        k, sigma = self.split(thetas)
        natural = np.concatenate([-0.5 * _residual_form(k, sigma), -np.log(sigma)[..., None]], -1)
        return natural.reshape(len(thetas), -1) @ statistics.reshape(len(statistics), -1).T

    def scores(self, thetas: Array, statistics: Array) -> Array:
        """g = ∇_θ log P_θ, (R, d, M)."""
        (k, sigma), size = self.split(thetas), self.features + 1
        residual = _residual(k) / sigma[..., None] ** 2
        # The derivative of the natural parameters by each of a motor's own: (R, m, P + 1, S).
        jacobian = np.zeros((*residual.shape, size**2 + 1))
        for p in range(self.features):
            jacobian[..., p, p * size : (p + 1) * size] = residual
        by_sigma = np.concatenate([_residual_form(k, sigma), -np.ones((*sigma.shape, 1))], -1)
        jacobian[..., -1, :] = by_sigma * ((sigma - 0.1) * (sigma - 1.1) / sigma)[..., None]
        return (jacobian @ statistics.transpose(1, 2, 0)).reshape(len(thetas), self.size, -1)


def _residual(k: Array) -> Array:
    """The vector whose product with (φ, a) is a - K φ."""
    return np.concatenate([-k, np.ones((*k.shape[:-1], 1))], axis=-1)


def _residual_form(k: Array, sigma: Array) -> Array:
    """The vector whose product with the sums of (φ, a)(φ, a)' is Σ (a - K φ)² / σ²."""
    scaled = _residual(k) / sigma[..., None]
    return (scaled[..., None] * scaled[..., None, :]).reshape(*sigma.shape, -1)
