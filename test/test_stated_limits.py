"""Acceleration limits, and velocity limits that fall towards the stops."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from task_helpers import LIMIT, chain, config_on, problem_on, refusal

from pi2_ddp_ros import learn
from pi2_ddp_ros.problem import Problem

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
