"""Algorithms 1 and 2 of the paper, as printed."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ...errors import ConfigError
from ...policy import Array, Policy, Rollouts, Trials
from ...problem import Problem
from ...safety.response import Response
from ..learner import Learner
from ..model_free import first_policy, largest_noise
from ..sizing import near_holding_gains
from . import update
from .family_settings import (
    FamilySettings,
    Pi2CmaSettings,
    Pi2DdpSettings,
    Pi2Settings,
    SaDdpSettings,
)

LARGEST_START_SPREAD = 0.1  # rad and rad/s
LARGEST_LAMBDA_EXP = 1e12


@dataclass(frozen=True)
class SearchDistribution:
    """The distribution that a generation is drawn from."""

    policy: Policy
    sigma_tau: Array  # (N, z, z)
    sigma_u: Array  # (N, m, m), before λ_exp R⁻¹ is added


class Pi2Ddp(Learner):
    """Algorithm 2. Each generation is K exploring rollouts, then one of the new policy."""

    Settings: ClassVar[type[FamilySettings]] = Pi2DdpSettings
    settings: FamilySettings
    default_alpha = 0.5
    weight_shift = 0  # step j is weighted by the cost-to-go from j + weight_shift

    def __init__(self, problem: Problem, settings: FamilySettings) -> None:
        super().__init__(problem, settings)
        self.states = len(problem.start)
        self.alpha = settings.alpha or self.default_alpha
        self.samples_start = settings.variant == "v2"
        if self.samples_start and problem.arm.interface.hardware:
            raise ConfigError.at(
                "learner.variant",
                "expected v1 with a driver, found v2, whose rollouts start in "
                "motion, which needs a plant that can be reset",
            )
        spread = settings.start_spread if self.samples_start else 0.0
        first = np.diag(np.r_[np.full(self.states, spread**2), 1 / problem.cost.effort])
        sigma_tau = np.tile(first, (problem.steps, 1, 1))
        sigma_u = sigma_tau[:, self.states :, self.states :]
        self.search = self.accepted = SearchDistribution(first_policy(problem), sigma_tau, sigma_u)
        self.accepted_cost = np.inf
        self.lambda_exp = settings.lambda_exp
        self.generation = 0
        self.checked = False

    @property
    def policy(self) -> Policy:
        return self.search.policy

    def adapt(self, response: Response, commissioning: Rollouts | None) -> None:
        """Go back to the last policy that ran well, or begin anew if none has."""
        super().adapt(response, commissioning)
        if np.isinf(self.accepted_cost):
            self.accepted = replace(self.accepted, policy=first_policy(self.problem, response))
        self.search = self.accepted = self.accepted if commissioning else self._held(self.accepted)
        self.checked = False

    def ask(self, remaining: int) -> Trials:
        if not self.checked:
            return Trials.checking(self.policy, self.problem.start)
        root = update.square_root(
            self.noise_covariance(), largest_noise(self.problem, self.response)
        )
        draws = self.random.standard_normal((self.settings.samples, *self.policy.u_ff.shape, 1))
        return Trials.around(self.policy, self._starts(), (root @ draws)[..., 0])

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        if self.checked:
            self.search = self._held(self._improve(trials, rollouts))
            self.generation += 1
        else:
            self._judge(rollouts)
        self.checked = not self.checked

    def diagnostics(self) -> dict[str, float]:
        return {"lambda_exp": self.lambda_exp, "kept_cost": self.accepted_cost}

    def noise_covariance(self) -> Array:
        """Σ_u (N, m, m) of the next generation: R⁻¹ at first (line 1), then line 17."""
        lambda_exp = self.lambda_exp if self.generation else 0.0
        effort = self.problem.cost.effort
        return update.exploration_covariance(self.search.sigma_u, lambda_exp, effort)

    def _held(self, search: SearchDistribution) -> SearchDistribution:
        """On an arm, gains that were regressed from a few rollouts could be unstable."""
        if self.response is None:
            return search
        return replace(
            search, policy=near_holding_gains(self.problem, self.response, search.policy)
        )

    def _starts(self) -> Array:
        """Line 4."""
        start, states = self.problem.start, self.states
        if not self.samples_start:
            return start
        sigma_xx = self.search.sigma_tau[0, :states, :states]
        root = update.square_root(sigma_xx, np.full(states, LARGEST_START_SPREAD))
        starts = start + self.random.standard_normal((self.settings.samples, states)) @ root.T
        return np.where(self.problem.robot.limits.passed(starts)[:, None], start, starts)

    def _improve(self, trials: Trials, rollouts: Rollouts) -> SearchDistribution:
        """Lines 11 to 19. Deviations are from the batch's mean, as in section III-B."""
        settings, alpha = self.settings, self.alpha
        costs = update.cost_to_go(rollouts.step_costs)[:, self.weight_shift :]
        costs = update.rescale(costs[:, : self.problem.steps], settings.beta)
        tau = update.state_actions(rollouts)
        step, moment = update.weighted_moments(update.reward_weights(costs), tau - tau.mean(axis=0))
        sigma_tau = self._restrict((1 - alpha) * self.search.sigma_tau + alpha * moment)  # eq. 36
        k, gains, sigma_u = update.feedback_update(step, sigma_tau, self.states, settings.lambda_rg)
        x, u = rollouts.x.mean(axis=0), rollouts.u.mean(axis=0)
        return SearchDistribution(
            Policy(x, u + settings.lambda_ls * k, gains), sigma_tau, sigma_u
        )  # eq. 17

    def _restrict(self, sigma_tau: Array) -> Array:
        """The part of Σ_τ that this member of the family uses."""
        return sigma_tau

    def _judge(self, check: Rollouts) -> None:
        """Eq. 38, given the new policy's rollout without noise."""
        cost = float(check.costs[0])
        settings, worse = self.settings, cost > self.accepted_cost
        if settings.exploration != "fixed" and self.generation:
            if worse:
                self.lambda_exp *= settings.exploration_decay
            elif cost < settings.satisfying_ratio * self.accepted_cost:
                grown = self.lambda_exp * settings.exploration_growth
                self.lambda_exp = min(grown, LARGEST_LAMBDA_EXP)
        needs_guard = self.response and self.generation and check.guarded.any()
        if needs_guard or (worse and settings.exploration == "adaptive_v2"):
            self.search = self.accepted
        else:
            self.accepted, self.accepted_cost = self.search, cost


class SaDdp(Pi2Ddp):
    """Sampled DDP, which section III-E shows to be v1 with λ_ls = 1."""

    Settings = SaDdpSettings


class Pi2Cma(Pi2Ddp):
    """Algorithm 1: with Σ_ux = 0 there is no feedback, and eq. 31 and 34 are eq. 11 and 13."""

    Settings = Pi2CmaSettings
    default_alpha = 1.0
    weight_shift = 1

    def _restrict(self, sigma_tau: Array) -> Array:
        is_torque = np.arange(sigma_tau.shape[-1]) >= self.states
        return np.where(np.outer(is_torque, is_torque), sigma_tau, 0.0)


class Pi2(Pi2Cma):
    """Algorithm 1 without eq. 13, so that it explores with λ_exp R⁻¹ alone."""

    Settings = Pi2Settings

    def _restrict(self, sigma_tau: Array) -> Array:
        return np.zeros_like(sigma_tau)
