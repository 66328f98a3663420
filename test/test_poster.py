"""The claims of the poster on importance sampling and the policy gradient."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.control.execution import execute
from pi2_ddp_ros.learners.gradient import estimators
from pi2_ddp_ros.learners.gradient.gaussian import GaussianPolicies
from pi2_ddp_ros.learners.gradient.search import PolicySearch
from pi2_ddp_ros.learners.model_free import effective_sample_size
from pi2_ddp_ros.plants import Simulator
from pi2_ddp_ros.problem import Problem


class Task:
    def __init__(self, name, overrides=None):
        config = Config.load(name, overrides)
        self.problem = Problem.from_config(config)
        self.plant = Simulator(self.problem.robot, config)
        self.policies = GaussianPolicies(self.problem, config.learner)
        self.random = np.random.default_rng(0)
        self.theta = self.policies.first + 0.1 * self.random.normal(size=self.policies.size)

    def draw(self, theta, count):
        trials = self.policies.sample(theta, count, self.random)
        self.rollouts = execute(self.problem, self.plant, trials, 0)
        return self.policies.statistics(trials, self.rollouts), -self.rollouts.costs


def short_arm():
    learner = {"algorithm": "importance_pg", "knots": 2, "noise": 3.0}
    return Task("paper", {"task.steps": 6, "learner": learner})


def test_the_likelihood_is_that_of_the_posters_policy():
    task = Task("cartpole", {"task.steps": 30})
    statistics, _ = task.draw(task.theta, 5)
    other, x, u = task.theta + 0.3, task.rollouts.x[:, :-1], task.rollouts.u[..., 0]
    expected = norm.logpdf(u, x @ other[:4], 0.1 + 1 / (1 + np.exp(other[4]))).sum(axis=1)
    found = task.policies.log_likelihood(other[None], statistics)[0]
    assert_allclose(found - 15 * np.log(2 * np.pi), expected)


def test_failure_costs_two_a_step_and_ends_the_episode():
    task = Task("cartpole", {"task.start": [0, 0.01], "learner.first_gains": 0})
    statistics, _ = task.draw(task.theta, 3)
    for k, costs in enumerate(task.rollouts.step_costs):
        fall = np.argmax(np.abs(task.rollouts.x[k, :, 1]) > 0.7)
        assert (costs[0], costs[fall - 1], statistics[k, 0, -1]) == (0, 1, fall)
        assert_array_equal(costs[fall:], 2)


@pytest.mark.parametrize("make", [short_arm, lambda: Task("cartpole", {"task.steps": 100})])
def test_proposition_1_the_estimates_gradient_is_the_likelihood_ratio_gradient(make):
    task = make()
    statistics, _ = task.draw(task.theta, 20)
    returns = -task.rollouts.x[:, -1, 0]
    nudges = 1e-5 * np.eye(task.policies.size)
    own, up, down = (
        task.policies.log_likelihood(task.theta + nudge, statistics)
        for nudge in (nudges[:1] * 0, nudges, -nudges)
    )
    scores = task.policies.scores(task.theta[None], statistics)[0]
    plain = (np.exp(up - own) - np.exp(down - own)) @ returns / 20 / 2e-5
    assert_allclose(plain, scores @ returns / 20, rtol=1e-5, atol=1e-8)
    # Normalising the weights, as the learner does, subtracts the mean return as a baseline.
    up, down = (estimators.importance_weights(each, own) @ returns for each in (up, down))
    gradient = estimators.return_gradient(np.full(20, 0.05), scores, returns)
    assert_allclose((up - down) / 2e-5, gradient, rtol=1e-5, atol=1e-8)
    assert_allclose(gradient, scores @ (returns - returns.mean()) / 20)


def test_proposition_2_any_baseline_keeps_the_mean_and_ours_has_the_least_variance():
    task, count = short_arm(), 20_000
    statistics, returns = task.draw(task.theta, count)
    scores, weights = (
        task.policies.scores(task.theta[None], statistics)[0],
        np.full(count, 1 / count),
    )
    best = estimators.generalised_baseline(weights, scores, returns)
    least = np.var(returns - best @ scores)
    assert least < 0.5 * returns.var()
    for other in best + np.abs(best).max() * 0.2 * task.random.normal(size=(10, len(best))):
        shift = estimators.expected_return(weights, scores, returns, other) - returns.mean()
        assert abs(shift) < 4 * np.std(other @ scores) / np.sqrt(count)
        assert np.var(returns - other @ scores) > least


def test_rollouts_of_other_policies_estimate_a_new_policys_return():
    task = short_arm()
    past = task.theta + 0.15 * task.random.normal(size=(4, task.policies.size))
    statistics, returns = map(np.concatenate, zip(*(task.draw(t, 500) for t in past), strict=True))
    truth = task.draw(task.theta, 8000)[1]
    point = PolicySearch(task.policies, past, statistics, returns, 0, ()).evaluate(task.theta[None])
    assert point.value[0] + returns[-1] == pytest.approx(truth.mean(), abs=0.05 * truth.std())


def test_the_search_climbs_but_keeps_the_effective_sample_size():
    task = short_arm()
    statistics, returns = task.draw(task.theta, 200)

    def climbed(*without):
        search = PolicySearch(task.policies, task.theta[None], statistics, returns, 80, without)
        points = search.evaluate(np.array([task.theta, search.best()]))
        assert points.value[1] > points.value[0]
        return points.ess[1]

    assert climbed("ess_bound") < 80 <= climbed()
    assert effective_sample_size(np.array([2.0, 2, 0]), axis=0) == 2


def test_reinforces_baseline_lowers_the_variance_and_keeps_the_mean():
    random = np.random.default_rng(3)
    scores = random.normal(size=(1000, 1, 50))
    returns = 10 + scores[:, 0] + random.normal(size=(1000, 50))
    found = [estimators.reinforce_gradient(*batch) for batch in zip(scores, returns, strict=True)]
    assert np.mean(found) == pytest.approx(1, abs=0.1)
    assert np.var(found) < 0.05 * (scores[:, 0] * returns).mean(axis=1).var()


def test_importance_pg_balances_the_pole_long_before_reinforce():
    importance, reinforce = (
        learn(Config.load("cartpole", {"learner": {"algorithm": name, "max_rollouts": 450}}))
        for name in ("importance_pg", "reinforce")
    )
    assert importance.cost < 110 < reinforce.cost < 201
    assert importance.goal_reached


@pytest.mark.parametrize("algorithm", ["importance_pg", "reinforce"])
def test_both_learn_on_the_arm(algorithm):
    result = learn(Config.load("paper", {"learner": {"algorithm": algorithm, "max_rollouts": 400}}))
    assert result.cost < 0.5 * 2.234e9  # the cost of standing still
