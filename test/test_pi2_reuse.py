"""`pi2_ddp_reuse`, and the estimators that it is made of."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.learners.sampling import moments
from pi2_ddp_ros.learners.sampling.credit import Credit
from pi2_ddp_ros.learners.sampling.family_settings import PARTS
from pi2_ddp_ros.session import Stop
from testbed.scores import OPTIMUM, learn_from_scores


def learn_until(target, overrides):
    def stop_at_target(session, *_):
        if session.best.cost <= target:
            raise Stop

    learner = {"learner.algorithm": "pi2_ddp_reuse", "learner.max_rollouts": 2000}
    return learn(Config.load("paper", learner | overrides), on_batch=stop_at_target)


@pytest.mark.parametrize("seed", [0, 1])
def test_it_comes_within_a_tenth_of_the_optimum(seed):
    result = learn_until(1.1 * OPTIMUM, {"learner.seed": seed})
    assert result.cost <= 1.1 * OPTIMUM
    assert result.rollouts < 1000


def test_it_learns_from_one_measured_score_a_rollout():
    assert learn_from_scores(seed=0, target=5).cost <= 5 * OPTIMUM


def test_it_keeps_clear_of_a_tight_speed_limit():
    result = learn_until(1.3 * OPTIMUM, {"robot.velocity_limit": 2.4})
    assert result.cost <= 1.3 * OPTIMUM
    assert result.limit_violations == 0


def test_equal_costs_leave_it_finite_and_it_stops_by_itself():
    flat = {"cost.only_terms": True, "terms.balance": {"target": 9, "failure": 9}, "task.steps": 3}
    result = learn_until(-1, flat)
    assert (result.cost, result.stop_reason) == (0, "converged")


@cache
def torques_without(*parts):
    """The feedforward torques of every trial, in a short session whose steps are too long."""
    settings = {"algorithm": "pi2_ddp_reuse", "max_rollouts": 130, "without": parts, "kl_step": 100}
    seen = []
    learn(
        Config.load("paper", {"learner": settings}), on_batch=lambda _, t, __: seen.extend(t.u_ff)
    )
    return np.array(seen[:110])


@pytest.mark.parametrize("part", PARTS)
def test_leaving_out_each_part_changes_what_it_tries(part):
    whole, ablated = torques_without(), torques_without(part)
    assert np.isfinite(ablated).all() and len(ablated) == 110
    assert np.abs(ablated - whole).max() > 0.01


def test_the_baseline_gives_from_few_samples_the_moments_that_many_approach():
    random = np.random.default_rng(0)
    root = random.normal(size=(3, 3))
    true = moments.Quadratic(random.normal(size=3), root @ root.T)
    few, many = random.normal(size=(12, 3)), random.normal(size=(300_000, 3))
    fitted = moments.fit_baseline(few, true(few) + 7, random.dirichlet(np.full(12, 5)))
    sampled = moments.sampled_moments(many, true(many), np.ones(len(many)), 2.0, alpha=1.0)
    for exact, approached in zip(fitted.moments(2.0), sampled, strict=True):
        assert_allclose(exact, approached, atol=0.01)


def test_the_temperature_keeps_the_policy_within_the_kl_step():
    random = np.random.default_rng(1)
    root, states = random.normal(size=(4, 4)), random.normal(size=(50, 2))
    q = moments.Quadratic(10 * random.normal(size=4), root @ root.T)
    temperature = q.temperature(states, 0.5)
    covariance = np.linalg.inv(np.eye(2) + q.hessian[2:, 2:] / temperature)
    means = (q.gradient[2:] + states @ q.hessian[:2, 2:]) @ covariance / temperature
    kl = (means**2).sum(axis=1).mean() + np.trace(covariance) - 2 - np.linalg.slogdet(covariance)[1]
    assert 0.2 < kl / 2 <= 0.5
    scaled = replace(q, gradient=1e9 * q.gradient, hessian=1e9 * q.hessian)
    assert scaled.temperature(states, 0.5) == pytest.approx(1e9 * temperature)


def test_a_noisy_score_is_credited_to_the_step_that_earned_it():
    random = np.random.default_rng(2)
    x, u = random.normal(size=(150, 7, 2)), random.normal(size=(150, 6, 1))
    earned, credit = (x[:, 3, 0] - 1) ** 2, Credit(6)
    for _ in range(10):
        costs = credit.step_costs(x, u, earned + 0.1 * random.normal(size=150))
    assert np.std(costs[:, 3] - earned) < 0.1
    assert np.delete(costs, 3, axis=1).std(axis=0).max() < 0.1
