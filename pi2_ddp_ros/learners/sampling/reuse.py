"""The two papers joined: Algorithm 2 on the rollouts of many generations, with no dynamics."""

from dataclasses import replace
from math import ceil

import numpy as np

from ...policy import Array, Policy, Rollouts, Trials
from ...problem import Problem
from ...safety.response import Response
from ..model_free import asked_torques, first_noise, intrusion, largest_noise
from . import update
from .archive import Archive, Generation
from .credit import Credit
from .family_settings import ReuseSettings
from .moments import (
    Quadratic,
    Samples,
    baseline_size,
    fit_baseline,
    sampled_moments,
    sampled_temperature,
)
from .paper import Pi2Ddp, SearchDistribution

# Rollouts for each coefficient of the baseline: kept, and needed before the first update.
KEPT, NEEDED = 4.0, 1.3
LIMIT_PRICE = 0.02  # of the cost, for each step at a limit
USABLE_EFFORT = 0.9  # the rest is left for feedback and exploration
LEAST_NOISE = 0.05  # of the first
TOLERATED_RISE = 1.5  # an update that multiplies the cost by more is taken back
LEAST_GAIN = 1e-3  # of the cost, while the archive turns over twice; less is convergence


class Pi2DdpReuse(Pi2Ddp):
    """Feeds eq. 31 and 37 with moments that the poster's estimators take from an archive."""

    Settings = ReuseSettings
    settings: ReuseSettings
    default_alpha = 0.2

    def __init__(self, problem: Problem, settings: ReuseSettings) -> None:
        super().__init__(problem, settings)
        coefficients = baseline_size(self.states + problem.robot.m) / settings.samples
        self.kept = ceil(KEPT * coefficients)
        self.needed = ceil(NEEDED * coefficients) if self.uses("reuse") else 1
        self.archive = Archive(self.kept if self.uses("reuse") else 1)
        self.credit = Credit(problem.steps)
        self.kl_step = settings.kl_step
        self.accepted_guarded = True
        self.best_costs: list[float] = []
        self._size_noise()

    def adapt(self, response: Response, commissioning: Rollouts | None) -> None:
        super().adapt(response, commissioning)
        self._size_noise()

    def _size_noise(self) -> None:
        problem = self.problem
        noise = first_noise(problem, self.settings.noise, self.response)
        if not self.uses("sized_noise"):
            noise = problem.cost.effort**-0.5
        # In eq. 37, the arm's own scale of torque stands for R⁻¹.
        self.noise_weights, self.lambda_exp = noise**-2, LEAST_NOISE**2
        sigma_u = np.tile(np.diag(noise**2), (problem.steps, 1, 1))
        self.search = self.accepted = replace(self.search, sigma_u=sigma_u)

    def uses(self, part: str) -> bool:
        return part not in self.settings.without

    def diagnostics(self) -> dict[str, float]:
        return {"kl_step": self.kl_step, "kept_cost": self.accepted_cost}

    def noise_covariance(self) -> Array:
        sigma_u = self.search.sigma_u
        return update.exploration_covariance(sigma_u, self.lambda_exp, self.noise_weights)

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        super().tell(trials, rollouts)
        self.checked |= self.generation < self.needed  # there is no new policy to check

    def _improve(self, trials: Trials, rollouts: Rollouts) -> SearchDistribution:
        root = update.square_root(
            self.noise_covariance(), largest_noise(self.problem, self.response)
        )
        x, known = rollouts.x, rollouts.step_costs
        if self.problem.measured:
            known = self.problem.cost.step_costs(x, rollouts.u)
        scores = rollouts.costs - known.sum(axis=1)
        # Where the guard stepped in, the policy that really ran is the one to improve.
        overridden = np.where(
            rollouts.guarded[..., None], rollouts.u - asked_torques(trials, x), 0.0
        )
        policy = replace(self.policy, u_ff=self.policy.u_ff + overridden.mean(axis=0))
        generation = Generation(policy, root, x, rollouts.u, known, scores)
        self.archive.generations.append(generation)
        if len(self.archive.generations) < self.needed:
            return self.search
        return self._backward_pass(generation)

    def _backward_pass(self, last: Generation) -> SearchDistribution:
        problem, states = self.problem, self.states
        x, u, costs, weights = self._samples()
        x_mean = last.x.mean(axis=0)
        u_mean = asked_torques(last.policy, x_mean[None])[0]
        deviations = np.concatenate([(x - x_mean)[:, :-1], u - u_mean], axis=-1)
        k, gains = np.empty(u_mean.shape), np.empty(last.policy.gains.shape)
        sigma_u, sigma_tau = np.empty(last.root.shape), np.empty(self.search.sigma_tau.shape)
        bounds = problem.arm.torque_bounds(x_mean[:-1, : problem.robot.n])
        low, high = (USABLE_EFFORT * bound - u_mean for bound in bounds)
        to_go = costs[:, -1]
        for j in reversed(range(problem.steps)):
            step = Samples(deviations[:, j], weights[:, j], last.policy.gains[j], last.root[j])
            to_go = costs[:, j] + to_go
            mean, covariance, value = self._moments(step, to_go)
            sigma_tau[j] = step.basis @ covariance @ step.basis.T
            moments = (step.basis @ mean)[None], sigma_tau[j : j + 1]
            (k[j],), (gains[j],), (sigma_u[j],) = update.feedback_update(*moments, states, 1e-9)
            # The earlier steps must not count on torque that the motors lack.
            k[j] = (self.settings.lambda_ls * k[j]).clip(low[j], high[j])
            if value is not None and self.uses("bootstrapping"):
                # What the new policy would cost from each state, free of all later noise.
                dx = deviations[:, j, :states]
                to_go = value(np.c_[dx, k[j] + dx @ gains[j].T] @ step.inverse.T)
        drawn = last.root @ last.root.swapaxes(1, 2)
        sigma_u = (1 - self.alpha) * drawn + self.alpha * sigma_u  # eq. 36
        return SearchDistribution(Policy(x_mean, u_mean + k, gains), sigma_tau, sigma_u)

    def _samples(self) -> tuple[Array, Array, Array, Array]:
        """The archive's states, torques, step costs and importance weights."""
        archive = self.archive
        x, u, costs = archive["x"], archive["u"], archive["step_costs"]
        costs = costs + LIMIT_PRICE * abs(self.accepted_cost) * intrusion(self.problem, x, u)
        if self.problem.measured:
            costs = costs + self.credit.step_costs(x, u, archive["scores"])
        weights = np.ones(u.shape[:2])
        if self.uses("importance_weights"):
            weights = archive.importance_weights()
        return x, u, costs, weights / weights.sum(axis=0)

    def _moments(self, step: Samples, to_go: Array) -> tuple[Array, Array, Quadratic | None]:
        """The reward-weighted mean and covariance of ξ, and the baseline if there is one."""
        temperature = (np.ptp(to_go) or 1.0) / self.settings.beta  # eq. 12
        xi = step.deviations @ step.inverse.T
        if not self.uses("baseline"):
            if self.uses("trust_region"):
                temperature = sampled_temperature(to_go, step.weights, self.kl_step)
            return *sampled_moments(xi, to_go, step.weights, temperature, self.alpha), None
        white = (step.deviations - step.centre) @ step.whiten.T
        baseline = fit_baseline(white, to_go, step.weights)
        baseline = baseline.at(-step.whiten @ step.centre, step.whiten @ step.basis)
        if self.uses("trust_region"):
            newest = xi[-self.settings.samples :, : self.states]
            temperature = baseline.temperature(newest, self.kl_step)
        return *baseline.moments(temperature), baseline

    def _judge(self, check: Rollouts) -> None:
        """Take back an update that did much harm, or woke the guard. The archive loses nothing."""
        cost, guarded = float(check.costs[0]), bool(check.guarded.any())
        largest, last = self.settings.kl_step, self.accepted_cost
        worse = cost > last + (TOLERATED_RISE - 1) * abs(last)
        # Where not even a short step helps, refusing it would only stall.
        may_reject = self.uses("rejection") and self.kl_step > largest / 10
        if may_reject and (worse or guarded > self.accepted_guarded):
            calmer = self.settings.exploration_decay * self.accepted.sigma_u
            self.search = self.accepted = replace(self.accepted, sigma_u=calmer)
            self.kl_step /= 2
        else:
            self.accepted, self.accepted_cost, self.accepted_guarded = self.search, cost, guarded
            self.kl_step = min(1.5 * self.kl_step, largest)
        self.best_costs.append(min([self.accepted_cost, *self.best_costs[-1:]]))
        if len(self.best_costs) > (patience := max(2 * self.kept, 30)):
            gain = self.best_costs[-1 - patience] - self.best_costs[-1]
            self.converged = gain <= LEAST_GAIN * abs(self.best_costs[-1])
