"""The planner's maths, against dense solutions and finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from benchmarks.rollouts.plants import Arm
from pi2_ddp_ros import Config
from pi2_ddp_ros.learners.ddp import TrueDynamics
from pi2_ddp_ros.model import DataSet, LearnedDynamics, Record, identify
from pi2_ddp_ros.planning import Motion
from pi2_ddp_ros.planning.constraints import Constraints
from pi2_ddp_ros.planning.guarded import narrowest
from pi2_ddp_ros.planning.subproblem import Subproblem
from pi2_ddp_ros.plants import Simulator

STEPS, STATES, TORQUES = 5, 3, 2


def random_subproblem(random, bound):
    size = 1 + STATES + TORQUES
    roots = random.normal(size=(STEPS + 1, size, size))
    transitions = random.normal(size=(STEPS, 1 + STATES, size)) / 2
    transitions[:, 0] = np.eye(size)[0]
    rows = np.zeros((STEPS + 1, 2 * TORQUES, size))
    rows[..., 0], rows[:-1, :, -TORQUES:] = bound, np.r_[np.eye(TORQUES), -np.eye(TORQUES)]
    return Subproblem(roots @ roots.transpose(0, 2, 1), transitions, rows)


def total(subproblem, torques):
    state, cost = np.eye(1 + STATES)[0], 0.0
    for j, u in enumerate([*torques.reshape(STEPS, TORQUES), np.zeros(TORQUES)]):
        z = np.r_[state, u]
        cost += z @ subproblem.hessians[j] @ z / 2
        state = subproblem.transitions[min(j, STEPS - 1)] @ z
    return cost


@pytest.mark.parametrize("bound", [100, 0.1])
@pytest.mark.parametrize("seed", range(4))
def test_both_solvers_find_the_constrained_minimum(seed, bound):
    subproblem = random_subproblem(np.random.default_rng(seed), bound)
    bounds = [(-bound, bound)] * STEPS * TORQUES
    best = minimize(lambda u: total(subproblem, u), np.zeros(len(bounds)), bounds=bounds, tol=1e-12)
    guess = np.zeros(subproblem.rows.shape[:2])
    for solution, _ in (subproblem.solve(guess), subproblem._interior_point(guess)):
        np.testing.assert_allclose(solution.stages[:-1, -TORQUES:].ravel(), best.x, atol=2e-3)


def shaken(config, seed):
    arm = Arm(config)
    shape = 1, arm.problem.steps, arm.problem.robot.m
    x, u = arm.replay(np.random.default_rng(seed).normal(0.03, 0.1, shape) * arm.limits.effort)
    return arm.problem, Motion(x[0], u[0])


@pytest.mark.parametrize("task", ["paper", "puma6"])
def test_one_rollout_gives_the_true_dynamics_and_their_slopes(task):
    config = Config.load(task)
    (problem, seen), (_, unseen) = shaken(config, 0), shaken(config, 1)
    learned = LearnedDynamics(
        identify(problem.arm, DataSet((Record(seen, problem.dt),)), False), problem.dt
    ).linearize(unseen)
    true = TrueDynamics(problem, Simulator(problem.robot, config).advance).linearize(unseen)
    assert np.abs(learned.defects).max() < 1e-3
    np.testing.assert_allclose(learned.by_state, true.by_state, atol=5e-3)
    np.testing.assert_allclose(learned.by_torque, true.by_torque, atol=5e-4)


def test_the_constraints_jacobian_matches_finite_differences():
    config = Config.load("paper", {"control.torque_rate": 5, "robot.tool_floor": -1})
    problem, motion = shaken(config, 0)
    dynamics = TrueDynamics(problem, Simulator(problem.robot, config).advance)
    model = dynamics.linearize(motion)
    constraints = Constraints(problem, replace(narrowest(problem), sway=0.01), model.inertia)
    slack, jacobian = constraints.linearize(motion, model)
    dx, du = (1e-7 * np.random.default_rng(1).normal(size=a.shape) for a in (motion.x, motion.u))
    dx[0] = 0
    moved = Motion(motion.x + dx, motion.u + du)
    change = constraints.linearize(moved, dynamics.linearize(moved))[0] - slack
    dz = np.hstack([dx, np.r_[0 * du[:1], du], np.r_[du, 0 * du[:1]]])
    np.testing.assert_allclose(change, np.einsum("jkz,jz->jk", jacobian, dz), atol=1e-10)
