"""Acceleration limits, and velocity limits that fall towards the stops."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from task_helpers import LIMIT, chain, config_on, problem_on, refusal

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.control.execution import execute, score
from pi2_ddp_ros.control.realtime.homing import Trajectory
from pi2_ddp_ros.plants import Simulator
from pi2_ddp_ros.policy import Policy, SetPoints, Trials
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.safety.admission import admit
from pi2_ddp_ros.safety.set_points import ending_at_rest, returning, within_limits
from testbed.plants import Arm

SLOWING = '<position_based_velocity_limits deceleration_limit="6.0" velocity_offset="0.30"/>'
TO_THE_STOP = {"task.start": [2, 0, 0], "task.goal": [2.95, 0.5, 0.5], "task.steps": 60}


def test_the_speed_near_a_stop_is_that_of_frankas_formula(tmp_path):
    limits = problem_on(tmp_path, chain(joint=LIMIT + SLOWING)).robot.limits
    q = np.linspace(-3.1, 3.1, 300).reshape(100, 3)
    upwards, downwards = limits.top_speeds(q)
    assert_allclose(upwards, np.clip(-0.3 + np.sqrt(np.maximum(0, 12 * (3 - q))), 0, 4))
    assert_allclose(downwards, np.clip(-0.3 + np.sqrt(np.maximum(0, 12 * (3 + q))), 0, 4))
    assert limits.joints_passed(np.r_[2.9, 2.9, 0, 1, -1, 1]).tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("element", "settings", "message"),
    [
        (SLOWING.replace("6.0", "6,0"), {}, "joint a: <position_based_velocity_limits dec"),
        (SLOWING.replace("6.0", "0"), {}, "expected a deceleration_limit above 0"),
        ("", {"robot.acceleration_limit": [1, 2]}, "acceleration_limit: expected 3 numbers"),
    ],
)
def test_an_unusable_limit_is_refused(tmp_path, element, settings, message):
    assert message in refusal(problem_on, tmp_path, chain(joint=LIMIT + element), settings)


@pytest.mark.parametrize(
    "limit", [{"robot.acceleration_limit": 12}, {"robot.deceleration_limit": 3}]
)
def test_a_plan_keeps_a_limit_that_the_best_motion_would_pass(tmp_path, limit):
    free = config_on(tmp_path, chain(), TO_THE_STOP | {"learner.algorithm": "ddp"})
    problem = Problem.from_config(free.override(limit))

    def passes(config):
        x, limits = learn(config).policy.x_ref, problem.robot.limits
        return limits.passed(x).any() or limits.acceleration_shares(x, problem.dt).max() > 1

    assert passes(free) and not passes(free.override(limit))


def stopping_policy(problem, acceleration):
    """From rest to rest, at this acceleration and then this deceleration of the last joint."""
    half, dt = problem.steps // 2, problem.dt
    dq = np.zeros((problem.steps + 1, 3))
    dq[:, 2] = acceleration * dt * (half - np.abs(np.arange(problem.steps + 1) - half))
    x = np.hstack([problem.start[:3] + dt * (np.cumsum(dq, axis=0) - dq / 2), dq])
    servo = (x, np.ones((len(x), 3))) if problem.arm.interface.has_servo else ()
    return Policy(x, np.zeros((len(x) - 1, 3)), np.zeros((len(x) - 1, 3, 6)), *servo)


@pytest.mark.parametrize("interface", ["torque", "impedance", "position"])
def test_admission_refuses_what_passes_either_limit(tmp_path, interface):
    def admitted(settings, acceleration):
        problem = problem_on(tmp_path, chain(), {"control.interface": interface} | settings)
        trial = Trials.checking(stopping_policy(problem, acceleration), problem.start)
        admit(problem, trial, resettable=False)

    near_the_stop = {"task.start": [0, 0, 2.1], "robot.deceleration_limit": 3}
    admitted({"robot.acceleration_limit": 4}, 4)
    admitted(near_the_stop, 2)
    with pytest.raises(ValueError, match=r"acceleration limit of c at step \d+, by 25%"):
        admitted({"robot.acceleration_limit": 4}, 5)
    with pytest.raises(ValueError, match="velocity limit at step"):
        admitted(near_the_stop, 5)


def test_set_points_brake_within_the_acceleration_limit(tmp_path):
    settings = {"control.interface": "position", "robot.acceleration_limit": 2}
    problem = problem_on(tmp_path, chain(), settings)
    moving = SetPoints(np.array([[0, 0, -0.03, 0, 0, 1.5], [0, 0, 0, 0, 0, 1.5]]), np.zeros((1, 3)))
    for ending in (
        ending_at_rest(problem.arm, problem.dt, moving),
        returning(problem.arm, problem.dt, moving, moving.x[0, :3]),
    ):
        assert not ending.x[-1, 3:].any()
        assert problem.robot.limits.acceleration_shares(ending.x, problem.dt).max() < 1.02


@pytest.mark.parametrize(
    "limit", [{"robot.acceleration_limit": 1}, {"robot.deceleration_limit": 1}]
)
def test_homing_keeps_either_limit(tmp_path, limit):
    arm = problem_on(tmp_path, chain(), limit | {"robot.velocity_offset": 0.3}).arm
    homing = Trajectory(arm, np.linspace([0, 0, 1], [0, 0, 2.94], 101), speed=0.8)
    q, dq, ddq = np.stack([homing.at(t) for t in np.linspace(0, homing.duration, 500)], axis=1)
    assert not arm.robot.limits.passed(np.hstack([q, dq])).any()
    assert (np.abs(ddq) < arm.robot.limits.acceleration).all()
    assert homing.duration < 15


def test_the_guard_slows_a_reckless_joint_towards_its_stop(tmp_path):
    config = config_on(
        tmp_path, chain(joint=LIMIT + SLOWING), TO_THE_STOP | {"robot.armature": 0.5}
    )
    problem = Problem.from_config(config)
    still = stopping_policy(problem, 0)
    reckless = Trials.checking(replace(still, u_ff=still.u_ff + np.r_[20, 0, 0]), problem.start)
    rollouts = execute(problem, Simulator(problem.robot, config), reckless, 0)
    assert rollouts.guarded.any() and not rollouts.violated.any()
    assert rollouts.x[0, -1, 0] > 2.8


@pytest.mark.parametrize(("acceleration", "counted"), [(3.9, False), (5.5, True)])
def test_a_passed_acceleration_limit_is_told_from_noise(tmp_path, acceleration, counted):
    problem = problem_on(tmp_path, chain(), {"robot.acceleration_limit": 4})
    policy = stopping_policy(problem, acceleration)
    for seed in range(10):
        noise = np.repeat([1e-4, 0.005], 3) * np.random.default_rng(seed).normal(size=(41, 6))
        rollouts = score(problem, (policy.x_ref + noise)[None], policy.u_ff[None], None)
        assert rollouts.violated[0] == counted


def test_a_jerk_in_commissioning_is_counted_and_learning_goes_on():
    config = Config.load("friction", {"robot.acceleration_limit": 4, "task.duration": 1.0})
    result = learn(config, Arm(config))
    assert result.goal_reached and result.limit_violations


def test_the_makers_torque_rate_takes_the_place_of_the_default(tmp_path):
    def rate(settings):
        return problem_on(tmp_path, chain(), settings).arm.interface.torque_rate.tolist()

    stated = {"robot.torque_rate_limit": [1000, 1000, 100], "sim.real_time": True}
    assert rate(stated) == [1000, 1000, 100]
    assert rate(stated | {"control.torque_rate": 5}) == [200, 200, 100]


@pytest.mark.parametrize("seed", range(8))
def test_jagged_set_points_are_brought_within_the_acceleration_limit(tmp_path, seed):
    settings = {"control.interface": "position", "robot.acceleration_limit": 6}
    problem = problem_on(tmp_path, chain(), settings)
    smooth = stopping_policy(problem, 4)
    jagged = smooth.set_points.copy()
    jagged[1:, 1:3] += np.random.default_rng(seed).normal(0.002, 0.002, (40, 2))
    kept = within_limits(problem.arm, problem.dt, SetPoints(jagged, smooth.u_ff))
    trial = Trials.checking(replace(smooth, set_points=kept.x), problem.start)
    admit(problem, trial, resettable=False)
    assert np.abs(kept.x - jagged)[:, :3].max() < 0.03
    untouched = within_limits(problem.arm, problem.dt, SetPoints(smooth.set_points, smooth.u_ff))
    assert np.array_equal(untouched.x, smooth.set_points)
