"""`importance_pg` and `reinforce`: the same policies and rollouts, used in two ways."""

from abc import abstractmethod
from collections import deque

import numpy as np

from ...policy import Array, Policy, Rollouts, Trials
from ...problem import Problem
from ...safety.response import Response
from ..learner import Learner
from . import estimators
from .gaussian import GaussianPolicies
from .gradient_settings import GradientSettings, ImportancePgSettings, ReinforceSettings
from .search import PolicySearch

# A search takes time with the square of the generations kept, so older ones are forgotten.
# Keeping more learns no faster on the cart-pole or on the paper's reach.
KEPT_GENERATIONS = 20


class PolicyGradient(Learner):
    """Each generation is one rollout of θ's mean, then K drawn under θ."""

    settings: GradientSettings

    def __init__(self, problem: Problem, settings: GradientSettings) -> None:
        super().__init__(problem, settings)
        self.policies = GaussianPolicies(problem, settings)
        self.theta = self.unguarded = self.policies.first

    @property
    def policy(self) -> Policy:
        return self.policies.mean(self.theta)

    def adapt(self, response: Response, commissioning: Rollouts | None) -> None:
        """Begin anew, since θ is in units of the noise and adds to the first policy."""
        super().adapt(response, commissioning)
        self.policies = GaussianPolicies(self.problem, self.settings, response)
        self.theta = self.unguarded = self.policies.first

    def ask(self, remaining: int) -> Trials:
        drawn = self.policies.sample(self.theta, self.settings.samples, self.random)
        return Trials.join([Trials.checking(self.policy, self.problem.start), drawn])

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        if self.response and rollouts.guarded[0].any() and self.theta is not self.unguarded:
            self.theta = self.unguarded  # an arm is not to count on its guard
            return
        self.unguarded = self.theta
        statistics = self.policies.statistics(trials[1:], rollouts[1:])
        self.theta = self._improve(statistics, -rollouts.costs[1:])

    def diagnostics(self) -> dict[str, float]:
        return {"sigma": float(self.policies.split(self.theta)[1].mean())}

    @abstractmethod
    def _improve(self, statistics: Array, returns: Array) -> Array:
        """The next θ, given a generation drawn under this one."""


class Reinforce(PolicyGradient):
    """One step along the likelihood-ratio gradient, whose length ignores the cost's scale."""

    Settings = ReinforceSettings
    settings: ReinforceSettings

    def _improve(self, statistics: Array, returns: Array) -> Array:
        scores = self.policies.scores(self.theta[None], statistics)[0]
        gradient = estimators.reinforce_gradient(scores, returns - returns[0])
        step = estimators.unit_step(gradient, np.full(len(returns), 1 / len(returns)), scores)
        return self.policies.moved(self.theta, self.settings.step_size * step)


class ImportancePg(PolicyGradient):
    """Runs next the best θ that the stored rollouts can vouch for."""

    Settings = ImportancePgSettings
    settings: ImportancePgSettings

    def __init__(self, problem: Problem, settings: ImportancePgSettings) -> None:
        super().__init__(problem, settings)
        kept = 1 if "reuse" in settings.without else KEPT_GENERATIONS
        self.generations: deque[tuple[Array, Array, Array]] = deque(maxlen=kept)

    def adapt(self, response: Response, commissioning: Rollouts | None) -> None:
        super().adapt(response, commissioning)
        self.generations.clear()

    def _improve(self, statistics: Array, returns: Array) -> Array:
        self.generations.append((self.theta[None], statistics, returns))
        past, statistics, returns = map(np.concatenate, zip(*self.generations, strict=True))
        least_ess = self.settings.least_ess * self.settings.samples
        search = PolicySearch(
            self.policies, past, statistics, returns, least_ess, self.settings.without
        )
        return search.best()
