"""An arm is built once, serves any task, and never changes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from task_helpers import INERTIAL, ROD, chain, config_on, refusal

from pi2_ddp_ros.config.error_list import ErrorList
from pi2_ddp_ros.control.realtime.homing import way_home
from pi2_ddp_ros.control.realtime.whole_arm import WholeArm
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.robot.collision import geometry, obstacles
from pi2_ddp_ros.robot.collision.self_collision import ExactShapes
from pi2_ddp_ros.robot.limits import random_positions

BALL = {"terms.sphere": {"center": [0.3, 0, 0.6], "radius": 0.1}}


@pytest.fixture
def config(tmp_path):
    return config_on(tmp_path, chain(INERTIAL + ROD), BALL)


def distances(arm):
    q = random_positions(arm.robot.limits, 50)
    return np.concatenate([clearance.distances(q) for clearance in arm.clearances], axis=1)


def folded(arm):
    """A posture at which the links are apart, though their spheres all but touch."""
    links = arm.clearances[0]
    shapes = ExactShapes(arm.geometry, links.bodies[0])
    folding = np.linspace([0, 1.8, 1.8], [0, 2.2, 2.2], 400)
    return next(q for q in folding if shapes.distance(q) < 0.01)


@pytest.mark.parametrize("goal", [{"task.goal": [0.9, 0, 0.3]}, {"task.tool_goal": [0.7, 0, -0.3]}])
def test_a_new_goal_reads_no_urdf_and_fits_no_spheres(config, goal, monkeypatch):
    arm, other = Problem.from_config(config).arm, config.override(goal | {"task.start": 0.2})
    afresh = Problem.from_config(other)
    config.path.with_name("arm.urdf").unlink()
    for module in (geometry, obstacles):
        monkeypatch.delattr(module, "balls")
    reused = Problem.from_config(other, arm=arm)
    assert reused.robot is arm.robot
    assert_array_equal([reused.start, reused.goal], [afresh.start, afresh.goal])
    x, u = np.linspace(reused.start, -3 * reused.goal, 41), np.ones((40, 3))
    assert reused.cost.by_term(x, u) == afresh.cost.by_term(x, u)
    assert reused.cost.by_term(x, u)["sphere"] > 0


def test_an_arm_serves_no_config_of_another_arm_or_cell(config):
    arm = Problem.from_config(config).arm

    def message(change):
        return refusal(lambda: Problem.from_config(config.override(change), arm=arm))

    assert "robot: expected the settings with which" in message({"robot.velocity_limit": 1})
    for change in ({"terms.sphere.radius": 0.2}, {"terms.sphere": None}):
        assert "terms: expected the obstacles with which" in message(change)


def test_the_room_made_for_one_goal_passes_to_no_other(config):
    first = Problem.from_config(config).arm
    before = distances(first)
    close = config.override({"task.start": [0, 1.5, 1.5], "task.goal": folded(first)})
    second = Problem.from_config(close, arm=first).arm
    assert (distances(second) > before).any()
    assert_array_equal(distances(first), before)
    assert_array_equal(distances(Problem.from_config(config, arm=second).arm), before)


def test_planning_a_way_home_leaves_the_spheres_as_they_were(config):
    problem = Problem.from_config(config)
    before, q = distances(problem.arm), folded(problem.arm)
    way = way_home(WholeArm(problem.arm, problem.start[: problem.robot.n]), q, 0.25)
    assert way.arm.clearances[0].distances(q) > problem.arm.clearances[0].distances(q)
    assert_array_equal(distances(problem.arm), before)


def test_a_widened_arm_is_the_arm_of_all_its_joints(config):
    settings = {"robot.joints": ["b", "a"], "robot.armature": 0.2, "robot.tool": "c_link"}
    narrow = Problem.from_config(config.override(settings)).arm
    whole = Problem.from_config(config.override(settings | {"robot.joints": ["b", "a", "c"]})).arm
    errors = ErrorList()
    wide = narrow.widened(["c"], np.array([0.2]), errors)
    assert not errors and not wide.held and wide.robot.joint_names == ("b", "a", "c")
    assert_array_equal(distances(wide), distances(whole.nominal()))
    assert_array_equal(wide.robot.mass_matrix(np.ones(3)), whole.robot.mass_matrix(np.ones(3)))
