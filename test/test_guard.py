"""Seeded attempts to drive arms through their limits, with inertias that the guard has wrong."""

import numpy as np
import pytest

from pi2_ddp_ros import Config
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.safety.guard import Guard
from testbed.plants import Arm, with_scaled_links

# Steps for which a torque is held, and its share of the effort limit.
HOLDS = np.repeat([1000, 15, 4, 1], 4)[:, None]
SHARES = np.tile([2.0, 0.5, 0.2, 0.05], 4)[:, None]


def assault(problem, arm, latency=0.0, rows=slice(None), steps=80):
    guard, random = Guard(problem.arm, problem.dt, latency), np.random.default_rng(0)
    x, u, applied = arm.reset(np.tile(problem.start, (len(HOLDS[rows]), 1))), 0, []
    states = []
    for step in range(steps):
        signs = random.choice([-1, 1], (len(HOLDS), problem.robot.m))
        u = np.where(step % HOLDS == 0, SHARES * arm.limits.effort * signs, u)
        applied.append(guard.filter(x, u[rows])[0])
        x = arm.step(applied[-1])
        states.append(x)
    return np.array(applied), np.array(states)


@pytest.mark.parametrize("factor", [0.6, 1.6])
@pytest.mark.parametrize(
    ("task", "effect"),
    [("paper", None), ("noisy", None), ("friction", "worn"), ("puma6", None), ("panda", None)],
)
def test_no_limit_is_passed_whatever_the_torques(tmp_path, task, effect, factor):
    config = Config.load(task, {"robot.self_collision": False})
    arm = Arm(config, effect)
    assault(Problem.from_config(with_scaled_links(config, tmp_path, lambda: factor)), arm)
    assert arm.violations == 0


@pytest.mark.parametrize(("effect", "latency"), [("delay", 0.02), ("lag", 0.03)])
def test_nor_with_a_latency_that_it_is_told_of(tmp_path, effect, latency):
    config = Config.load("friction")
    arm = Arm(config, effect)
    assault(Problem.from_config(with_scaled_links(config, tmp_path, lambda: 1.6)), arm, latency)
    assert arm.violations == 0


@pytest.mark.parametrize(("task", "rate"), [("panda", 1000), ("friction", 500)])
def test_nor_on_hardware_that_limits_the_torques_rate(tmp_path, task, rate):
    config = Config.load(task, {"robot.self_collision": False, "robot.torque_rate_limit": rate})
    problem, arm = (
        Problem.from_config(with_scaled_links(config, tmp_path, lambda: 1.6)),
        Arm(config),
    )
    applied, _ = assault(problem, arm)
    assert np.abs(np.diff(applied, axis=0)).max() < 1.001 * rate * problem.dt
    assert arm.violations == 0


@pytest.mark.parametrize(
    "fence",
    [
        {"robot.tool_floor": 0.45},
        {"terms.wall": {"type": "plane", "point": [0, -0.4, 0], "normal": [0, 1, 0]}},
    ],
)
def test_no_clearance_is_passed_whatever_the_torques(fence):
    arm = Arm(Config.load("paper", fence))
    (clearance,) = arm.problem.arm.clearances
    _, x = assault(arm.problem, arm)
    assert 0 < clearance.distances(x[..., :3]).min() < 0.03


def test_the_links_are_kept_apart_whatever_the_torques():
    arm = Arm(Config.load("ur5"))
    (links,) = arm.problem.arm.clearances
    _, x = assault(arm.problem, arm)
    assert 0 < links.distances(x[..., :6]).min() < 0.01


def test_an_arm_at_rest_beyond_a_limit_is_given_no_torque():
    problem = Problem.from_config(Config.load("paper"))
    guard, x = Guard(problem.arm, 0.002), problem.start[None].copy()
    guard.filter(x, np.zeros((1, 3)))
    x[0, 0] = problem.robot.limits.upper[0] + 0.05  # as after a stall of the controller
    for _ in range(30):
        torque, overrode = guard.filter(x, np.array([[5.0, 0, 0]]))
        assert overrode[0] and np.abs(torque).max() < 1e-6


def test_the_same_torques_pass_limits_without_it():
    arm = Arm(Config.load("paper"))
    arm.replay(np.ones((1, 25, 3)) * arm.limits.effort)
    assert arm.violations == 1


def test_an_arms_torques_do_not_depend_on_the_batch():
    arm = Arm(Config.load("paper"))
    alone, together = assault(arm.problem, arm, rows=slice(5, 6))[0], assault(arm.problem, arm)[0]
    assert np.array_equal(alone[:, 0], together[:, 5])


def test_an_arm_may_leave_a_stop_but_not_pass_it():
    config = Config.load("paper", {"robot.lower_limit": [-0.002, -0.7, -3.9]})
    for push, moves in ((20.0, True), (-20.0, False)):
        arm = Arm(config)
        guard, x = Guard(arm.problem.arm, 0.02), arm.reset(arm.problem.start[None])
        for _ in range(15):
            x = arm.step(guard.filter(x, np.array([[push, 0, 0]]))[0])
        assert (x[0, 0] > 0.1, arm.violations) == (moves, 0)
