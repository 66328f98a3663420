"""The claims of the PI²-DDP paper."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pi2_ddp_ros import Config, ConfigError, learn
from pi2_ddp_ros.control.execution import execute
from pi2_ddp_ros.learners.sampling import Pi2, Pi2Cma, Pi2Ddp, SaDdp, update
from pi2_ddp_ros.planning.riccati import riccati
from pi2_ddp_ros.plants import Simulator
from pi2_ddp_ros.problem import Problem


def begin(kind, task=None, **settings):
    """A learner that has checked its first policy, and a function that executes trials."""
    config = Config.load("paper_model_free", {"learner": settings, "task.steps": 4} | (task or {}))
    problem = Problem.from_config(config)
    run = partial(execute, problem, Simulator(problem.robot, config), first_rollout=0)
    learner = kind(problem, config.learner)
    step(learner, run)
    return learner, run


def step(learner, run):
    trials = learner.ask(10**6)
    learner.tell(trials, rollouts := run(trials))
    return rollouts


def weights_by_hand(rollouts, j, beta):
    r = np.array([sum(costs[j:]) for costs in rollouts.step_costs])
    s = np.exp(-beta * (r - min(r)) / (max(r) - min(r)))
    return s / sum(s)


@pytest.mark.parametrize("variant", ["v1", "v2"])
@pytest.mark.parametrize("beta", [3.0, 1e6])
def test_generations_match_algorithm_2_worked_out_by_hand(variant, beta):
    alpha, lambda_exp, lambda_ls, lambda_rg, count = 0.5, 2.0, 0.7, 0.1, 5
    settings = {"lambda_exp": lambda_exp, "lambda_ls": lambda_ls, "lambda_rg": lambda_rg}
    learner, run = begin(
        Pi2Ddp, variant=variant, beta=beta, samples=count, exploration="fixed", **settings
    )
    r_inverse = np.eye(3) / 10
    sigmas = [np.diag([1e-6 * (variant == "v2")] * 6 + [0.1] * 3) for _ in range(4)]
    assert_allclose(learner.noise_covariance(), [r_inverse] * 4)
    for _ in range(2):
        rollouts = step(learner, run)
        for j in range(4):
            p = weights_by_hand(rollouts, j, beta)
            tau = [np.r_[rollouts.x[k, j], rollouts.u[k, j]] for k in range(count)]
            mean = sum(tau) / count
            delta = [each - mean for each in tau]
            moment = sum(p[k] * np.outer(delta[k], delta[k]) for k in range(count))
            sigmas[j] = (1 - alpha) * sigmas[j] + alpha * moment
            xx, ux, uu = sigmas[j][:6, :6], sigmas[j][6:, :6], sigmas[j][6:, 6:]
            dagger = np.linalg.inv(xx + np.diag(lambda_rg * np.diag(xx) + 1e-12))
            gain = ux @ dagger
            k_j = sum(p[k] * (delta[k][6:] - gain @ delta[k][:6]) for k in range(count))
            sigma_u = uu - ux @ dagger @ ux.T + lambda_exp * r_inverse
            assert_allclose(learner.policy.gains[j], gain, rtol=1e-6, atol=1e-3)
            assert_allclose(learner.policy.x_ref[j], mean[:6], atol=1e-12)
            assert_allclose(learner.policy.u_ff[j], mean[6:] + lambda_ls * k_j, atol=1e-8)
            assert_allclose(learner.noise_covariance()[j], sigma_u, atol=1e-8)
        step(learner, run)


def test_rollouts_are_drawn_as_lines_4_and_6_say():
    learner, run = begin(Pi2Ddp, variant="v2", samples=4000, exploration="fixed", lambda_exp=0.5)
    for _ in range(2):
        step(learner, run)
    trials = learner.ask(10**6)
    noise = trials.u_ff[:, 2] - learner.policy.u_ff[2]
    assert_allclose(np.cov(noise.T), learner.noise_covariance()[2], rtol=0.1, atol=0.02)
    assert_allclose(np.cov(trials.start.T), learner.search.sigma_tau[0, :6, :6], atol=3e-7)


def test_pi2_cma_is_algorithm_1_and_pi2_keeps_its_covariance():
    settings = {"beta": 5.0, "lambda_exp": 0.0}
    (cma, run), (pi2, _) = begin(Pi2Cma, **settings), begin(Pi2, beta=5.0, lambda_exp=1.0)
    rollouts = step(cma, run)
    step(pi2, run)
    for j in range(4):
        p, u = weights_by_hand(rollouts, j + 1, 5.0), rollouts.u[:, j]
        assert_allclose(cma.policy.u_ff[j], p @ u, atol=1e-12)
        delta = u - u.mean(axis=0)
        assert_allclose(cma.noise_covariance()[j], (delta.T * p) @ delta, atol=1e-12)
    assert not cma.policy.gains.any()
    assert_array_equal(pi2.policy.u_ff, cma.policy.u_ff)
    assert_allclose(pi2.noise_covariance(), [np.eye(3) / 10] * 4)


def test_pi2_ddp_reduces_to_pi2_cma_when_states_and_torques_are_uncorrelated():
    class SameWeights(Pi2Ddp):
        weight_shift = 1

    settings = {"beta": 5.0, "alpha": 1.0, "lambda_exp": 0.0, "samples": 8}
    (ddp, run), (cma, _) = begin(SameWeights, **settings), begin(Pi2Cma, **settings)
    trials = ddp.ask(100)
    rollouts = run(trials)
    # Twins with the same torques and costs, and mirrored states, make Σ_ux = 0.
    rollouts.u[4:], rollouts.step_costs[4:] = rollouts.u[:4], rollouts.step_costs[:4]
    rollouts.x[4:] = 2 * ddp.problem.start - rollouts.x[:4]
    for learner in (ddp, cma):
        learner.tell(trials, rollouts)
    assert ddp.search.sigma_tau[-1, 5, 5] > 1e-6
    assert_allclose(ddp.policy.gains, 0, atol=1e-3)
    assert_allclose(ddp.policy.u_ff, cma.policy.u_ff, atol=1e-9)
    assert_allclose(ddp.noise_covariance(), cma.noise_covariance(), atol=1e-9)


def test_saddp_by_its_own_formula_is_v1_with_a_full_step():
    saddp, run = begin(SaDdp, algorithm="saddp", beta=5.0, lambda_ls=0.3, variant="v2")
    v1, _ = begin(Pi2Ddp, beta=5.0, lambda_ls=1.0)
    rollouts, x = step(saddp, run), np.random.default_rng(0).normal(size=6)
    step(v1, run)
    for j in range(4):
        # SaDDP has no -K δx. It feeds back the distance from the reward-weighted state instead.
        p, gain = weights_by_hand(rollouts, j, 5.0), v1.policy.gains[j]
        own = p @ rollouts.u[:, j] + gain @ (x - p @ rollouts.x[:, j])
        for policy in (v1.policy, saddp.policy):
            assert_allclose(policy.u_ff[j] + policy.gains[j] @ (x - policy.x_ref[j]), own)


class LinearQuadratic:
    """A point mass pushed by N(0, 1) for four steps, with the cost (x'Qx + u'Ru) / 2."""

    dynamics = np.array([[1, 0.5, 0], [0, 1, 0.5]])
    weights = np.array([2.0, 0.5, 0.3])
    temperature = 4.0

    def sampled(self, count, weigh):
        """The law u = k + K x (N, 3) and its variance, from centred reward-weighted moments."""
        random = np.random.default_rng(count)
        tau = random.normal(size=(count, 5, 3)) * [0.7, 0.7, 1] + [1, 0, 0]
        tau[:, -1, 2] = 0
        for j in range(4):
            tau[:, j + 1, :2] = tau[:, j] @ self.dynamics.T
        p = update.reward_weights(weigh(update.cost_to_go(0.5 * tau**2 @ self.weights)[:, :-1]))
        mean, _ = update.weighted_moments(p, tau[:, :-1])
        _, covariance = update.weighted_moments(p, tau[:, :-1] - mean)
        k, gains, sigma_u = update.feedback_update(mean, covariance, 2, 1e-12)
        return np.c_[k, gains[:, 0]], sigma_u.ravel()

    def exact(self):
        """The default learner's Riccati pass, with the KL term T u² / 2 towards the old policy."""
        hessian = np.diag([0, *self.weights]) + np.diag([0, 0, 0, self.temperature])
        transition = np.block([[np.eye(1, 4)], [np.zeros((2, 1)), self.dynamics]])
        return riccati(np.array([hessian] * 5), np.array([transition] * 4)).gains[:, 0]


def test_at_a_fixed_temperature_the_moments_approach_the_kl_regularised_riccati_solution():
    task = LinearQuadratic()
    errors = []
    for count in (100, 4000, 400_000):
        law, variance = task.sampled(count, lambda costs: costs / task.temperature)
        errors.append(np.abs(law - task.exact()).max())
    assert errors[0] > 3 * errors[1] > 9 * errors[2]
    assert errors[2] < 0.01 < 0.3 < np.abs(task.exact()).max()
    # Σ_u = T / Q_uu, where the last step's Q_uu is R + T + B'MB.
    assert variance[-1] == pytest.approx(4 / (0.3 + 4 + 0.125), rel=0.01)


def test_under_eq_12_more_rollouts_make_the_update_smaller_or_pick_one():
    task = LinearQuadratic()
    few, many = (task.sampled(k, partial(update.rescale, beta=10))[0] for k in (2000, 400_000))
    assert np.linalg.norm(many) < 0.85 * np.linalg.norm(few)
    assert np.abs(many - task.exact()).max() > 0.1
    costs = np.random.default_rng(0).normal(size=(15, 25))
    p = update.reward_weights(update.rescale(costs, 1e6))
    assert_array_equal(p, costs == costs.min(axis=0))


def test_equal_costs_give_equal_weights():
    assert_array_equal(update.reward_weights(update.rescale(np.ones((4, 3)), 1e6)), 0.25)


@pytest.mark.parametrize(
    ("exploration", "factors", "restored"),
    [
        ("fixed", [1, 1, 1], False),
        ("adaptive_v1", [1.1, 1.1, 0.99], False),
        ("adaptive_v2", [1.1, 1.1, 0.99], True),
    ],
)
def test_eq_38_follows_the_cost_without_noise(exploration, factors, restored):
    learner, run = begin(Pi2Ddp, exploration=exploration, lambda_exp=1.0)
    first = learner.accepted_cost
    for share, factor in zip([0.5, 0.49, 0.6], factors, strict=True):
        before = learner.policy
        step(learner, run)
        rollouts = run(trials := learner.ask(1))
        rollouts.step_costs[:] *= share * first / rollouts.costs[0]
        learner.tell(trials, rollouts)
        assert learner.lambda_exp == pytest.approx(factor)
    assert (learner.policy is before) == restored


@pytest.mark.parametrize(
    ("kind", "settings"),
    [(Pi2Ddp, {"variant": "v2", "exploration": "adaptive_v1"}), (Pi2Cma, {"lambda_exp": 0.0})],
)
def test_3000_generations_stay_finite(kind, settings):
    learner, run = begin(kind, {"task.steps": 2}, **settings)
    for _ in range(2 * 3000):
        rollouts = step(learner, run)
    assert learner.generation == 3000
    assert all(np.isfinite(a).all() for a in (*learner.policy.arrays().values(), rollouts.costs))
    assert np.linalg.eigvalsh(learner.noise_covariance()).min() > -1e-6


@pytest.mark.parametrize("algorithm", ["pi2", "pi2_cma", "pi2_ddp", "saddp"])
def test_each_learns_the_reach(algorithm):
    settings = {"algorithm": algorithm, "max_rollouts": 641}
    result = learn(Config.load("paper_model_free", {"learner": settings}))
    assert result.cost < 0.5 * 2.234e9  # the cost of standing still
    assert (result.rollouts, result.limit_violations) == (641, 0)


def test_a_tiny_effort_weight_does_not_make_exploration_wild():
    learner, _ = begin(Pi2Ddp, {"cost.effort": 1e-9}, samples=1000)
    assert (learner.ask(10**6).u_ff.std(axis=(0, 1)) < 0.52 * np.array([97.6, 186.4, 89.4])).all()


def test_v2_is_refused_where_the_arm_cannot_be_reset():
    with pytest.raises(ConfigError, match="can be reset"):
        begin(Pi2Ddp, {"control": {"driver": True, "gravity": "driver"}}, variant="v2")
