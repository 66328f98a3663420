"""The planner's maths, against dense solutions and finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from pi2_ddp_ros import Config
from pi2_ddp_ros.learners.ddp import TrueDynamics
from pi2_ddp_ros.model import DataSet, LearnedDynamics, Motion, Record, identify
from pi2_ddp_ros.planning import Planner, Status, Termination
from pi2_ddp_ros.planning.constraints import CONSTRAINTS, Candidate, Slack
from pi2_ddp_ros.planning.constraints.can_stop import CanStop
from pi2_ddp_ros.planning.guess import first_guess
from pi2_ddp_ros.planning.riccati import riccati
from pi2_ddp_ros.planning.subproblem import Subproblem
from pi2_ddp_ros.plants import Simulator
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.robot.margins import PLAN
from pi2_ddp_ros.safety.envelope import Envelope
from pi2_ddp_ros.safety.guard import Guard
from testbed.plants import Arm, with_wrong_inertias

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
    for solution, _ in (subproblem.solve(guess), subproblem.interior_point(guess)):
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


def test_a_singular_subproblem_is_an_error():
    subproblem = random_subproblem(np.random.default_rng(0), 1)
    with pytest.raises(np.linalg.LinAlgError):
        riccati(0 * subproblem.hessians, subproblem.transitions)


@pytest.mark.parametrize("kind", CONSTRAINTS)
def test_each_constraints_jacobian_matches_finite_differences(kind):
    settings = {"control.torque_rate": 5, "control.gravity": "driver", "robot.tool_floor": -1}
    settings |= {"robot.acceleration_limit": 50, "robot.deceleration_limit": 20}
    problem, motion = shaken(Config.load("paper", settings), 0)
    envelope = Envelope(problem.arm, problem.dt)
    frozen = envelope.braking_model(motion.x)
    envelope.braking_model = lambda x: frozen  # as CanStop's Jacobian takes it
    constraint = kind(envelope, problem.task, PLAN)
    dx, du = (1e-7 * np.random.default_rng(1).normal(size=a.shape) for a in (motion.x, motion.u))
    dx[0] = 0
    here, there = (
        Slack.join(constraint.linearize(Candidate(each)))
        for each in (motion, Motion(motion.x + dx, motion.u + du))
    )
    change = Candidate(Motion(dx, du))
    dz = np.hstack([dx, change.previous_torque, change.torque, change.previous_dq])
    predicted = np.einsum("jkz,jz->jk", here.jacobian, dz)
    np.testing.assert_allclose(
        there.value - here.value, predicted, atol=1e-3 * abs(predicted).max()
    )


def planner_for(config, urdf_of=None, **options):
    """On the true dynamics, inside the envelope of another URDF."""
    true, problem = Problem.from_config(config), Problem.from_config(urdf_of or config)
    dynamics = TrueDynamics(true, Simulator(true.robot, config).advance)
    return Planner(problem.arm, dynamics, Envelope(problem.arm, problem.dt), **options), problem


def test_the_solver_finds_the_minimum_that_scipy_finds():
    weights = {"cost.terminal": 1e4, "cost.state": 1.0, "task.steps": 6, "task.dt": 0.05}
    config = Config.load("paper", weights | {"robot.effort_limit": [1, 186, 89]})
    planner, problem = planner_for(config, termination=Termination(tolerance=1e-8))
    plan, arm = planner.plan(problem.task), Arm(config)

    def cost(u):
        return problem.cost.step_costs(*arm.replay(u.reshape(1, 6, 3))).sum()

    bounds = [(-most, most) for most in np.tile(arm.limits.effort, 6)]
    best = minimize(cost, np.zeros(18), bounds=bounds, tol=1e-12)
    assert plan.sound and abs(best.x[0]) == pytest.approx(1)
    assert plan.cost == pytest.approx(best.fun, rel=1e-5)


def test_a_loose_tolerance_ends_no_search_before_its_plan_is_sound(monkeypatch):
    monkeypatch.setattr("pi2_ddp_ros.planning.solver.VELOCITY_DEFECT", 1e-6)
    planner, problem = planner_for(Config.load("cartpole_swing_up"), termination=Termination(10.0))
    assert planner.plan(problem.task, first_guess(problem.task)).sound


@pytest.mark.parametrize("dt", [0.02, 0.01])
@pytest.mark.parametrize("seed", range(2))
def test_the_guard_lets_through_a_plan_that_rides_the_limits(tmp_path, seed, dt):
    tight = {"robot.velocity_limit": 1.25, "task.dt": dt, "task.steps": round(0.7 / dt)}
    config = Config.load("paper", tight | {"robot.upper_limit": [0.71, 3.9, 0.7]})
    urdf = with_wrong_inertias(config, tmp_path, seed)

    def fires(constraints):
        planner, problem = planner_for(config, urdf, constraints=constraints)
        plan, guard = planner.plan(problem.task), Guard(problem.arm, dt)
        assert plan.sound and np.abs(plan.motion.x[:, 3:]).max() > 0.97 * 1.25
        steps = zip(plan.motion.x[:-1, None], plan.motion.u[:, None], strict=True)
        return any(guard.filter(x, u)[1][0] for x, u in steps)

    assert not fires(CONSTRAINTS)
    assert fires([kind for kind in CONSTRAINTS if kind is not CanStop])


def test_a_plan_that_is_left_inside_an_obstacle_is_not_sound():
    config = Config.load("paper", {"task.goal": [0.0, 0.78, -3.14]})
    problem = Problem.from_config(config)
    # No torque can stop an arm in time that starts at speed, just above the floor.
    height = problem.kinematics.position(problem.start[:3])[2]
    planner, problem = planner_for(config.override({"robot.tool_floor": height - 0.02}))
    down = -np.sign(problem.kinematics.jacobian(problem.start[:3])[0][2]) * 6
    plan = planner.plan(replace(problem.task, start=np.r_[problem.start[:3], down]))
    assert plan.status is Status.INFEASIBLE and "could touch" in plan.describe()


def test_a_model_that_gives_no_numbers_gives_no_sound_plan():
    planner, problem = planner_for(Config.load("paper"))
    planner.dynamics.step = lambda x, u: np.full(x.shape, np.nan)
    assert planner.plan(problem.task).status is Status.DIVERGED
