"""The tool's floor and box, obstacles and self-collision."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from task_helpers import (
    INERTIAL,
    ROD,
    chain,
    config_on,
    differences,
    needs_robots,
    problem_of,
    problem_on,
    refusal,
)

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.results.drawing import obstacle_solids
from pi2_ddp_ros.robot.collision.self_collision import ExactShapes
from pi2_ddp_ros.robot.limits import random_positions
from pi2_ddp_ros.task.paths import detour, least_distance

RODS = chain(INERTIAL + ROD)
CROWDED = {
    "robot.joints": ["c", "a", "b"],
    "robot.tool_floor": -0.7,
    "robot.tool_box": [-2, -2, -2, 2, 2, 2],
    "terms.sphere": {"center": [0.3, 0.02, 0.5], "radius": 0.1},
    "terms.box": {"center": [-0.2, 0, 0], "size": [0.2, 0.4, 0.3], "orientation": [0.1, 0.5, 0]},
    "terms.plane": {"point": [0, 0, 0.7], "normal": [0, 0.2, -1]},
}


def every_position(config):
    """Learn, and return the result with the joint positions of every rollout."""
    seen = []
    result = learn(config, on_batch=lambda _, __, rollouts: seen.extend(rollouts.x))
    return result, np.split(np.concatenate(seen), 2, axis=1)[0]


def test_jacobians_match_finite_differences(tmp_path):
    problem = problem_on(tmp_path, RODS, CROWDED)
    assert len(problem.arm.clearances) == 6
    q = random_positions(problem.robot.limits, 300).reshape(2, 150, 3)
    for clearance in problem.arm.clearances:
        distances, jacobian = clearance.linearize(q)
        assert distances.shape == (2, 150, len(clearance.labels))
        assert_allclose(distances[1, 7], clearance.distances(q[1, 7]), atol=1e-12)
        expected = differences(lambda nudge, c=clearance: c.distances(q + nudge), np.zeros(3), 1e-7)
        assert_allclose(jacobian, expected, atol=1e-4)


def test_an_obstacles_distance_is_a_little_less_than_the_true_one():
    terms = {
        "sphere": {"center": [0.3, 0.6, 1.2], "radius": 0.1},
        "box": {"center": [-0.5, 0, 1.2], "size": [0.2, 0.4, 0.1], "orientation": [1, 0, 0]},
    }
    problem = problem_of("puma6", {"terms": terms})
    faces = problem.arm.geometry.faces
    q = random_positions(problem.robot.limits, 30)
    poses, shares = problem.kinematics.bodies(q), np.random.default_rng(2).dirichlet([0.5] * 3, 20)
    points = [
        (shares @ faces[i]).reshape(-1, 3) @ poses[:, i, :3, :3].swapaxes(1, 2)
        + poses[:, i, None, :3, 3]
        for i in range(6)
    ]
    for shape, gaps in zip(problem.arm.obstacles, problem.arm.clearances, strict=True):
        true = shape.distance(np.concatenate(points, axis=1)).min(axis=1)
        understated = (true - gaps.distances(q).min(axis=1))[true > 0]
        assert understated.min() > 0 and understated.max() < 0.07


def test_no_rollout_takes_the_tool_below_its_floor():
    swing = {"task.start": [0, 0.1, -3.9], "task.goal": [0.5, -0.7, -1.6], "task.steps": 50}
    config = Config.load("paper", swing | {"sim.integrator": "semi_implicit", "sim.substeps": 4})
    tool = Problem.from_config(config).kinematics.position
    free = tool(every_position(config)[1])[:, 2]
    floor = min(free[0], free[-1]) - 0.01
    assert free.min() < floor - 0.01
    result, q = every_position(config.override({"robot.tool_floor": floor}))
    assert tool(q)[:, 2].min() > floor and result.misses[0].met


def test_a_start_or_goal_that_touches_is_refused(tmp_path):
    def message(settings):
        return refusal(problem_on, tmp_path, RODS, settings)

    assert "task.goal: puts the tool past robot.tool_floor" in message({"robot.tool_floor": -0.2})
    ball = {"terms.sphere": {"center": [0.5, 0, 0], "radius": 0.05}}
    assert "task.start: puts a_link in the obstacle sphere" in message(ball)
    folded = {"task.goal": [0, 2.5, 2.5]}
    assert "task.goal: puts a_link against c_link" in message(folded)
    for allowed in ({"robot.may_touch": ["a_link c_link"]}, {"robot.self_collision": False}):
        assert problem_on(tmp_path, RODS, folded | allowed).arm.clearances == ()


def test_a_goal_where_only_the_covering_spheres_overlap_is_learned(tmp_path):
    gaps = problem_on(tmp_path, RODS).arm.clearances[0]
    shapes = ExactShapes(gaps.geometry, gaps.bodies[0])
    folding = np.linspace([0, 1.8, 1.8], [0, 2.2, 2.2], 400)
    close = next(q for q in folding if shapes.distance(q) < 0.01)
    assert gaps.distances(close) < 0.005
    settings = {"task.start": [0, 1.5, 1.5], "task.goal": close}
    result, q = every_position(config_on(tmp_path, RODS, settings))
    assert result.misses[0].met and not any(shapes.touch(q))


@needs_robots
@pytest.mark.parametrize("name", ["ur5", "panda"])
def test_self_collision_agrees_with_the_meshes(name):
    problem = problem_of(name)
    (gaps,) = problem.arm.clearances
    q = random_positions(problem.robot.limits, 900)[500:]
    touching = np.any([ExactShapes(gaps.geometry, pair).touch(q) for pair in gaps.bodies], axis=0)
    least = gaps.distances(q).min(axis=1)
    assert touching.sum() > 20 and least[touching].max() < 0.005
    assert np.mean(least[~touching] < 0) < 0.25
    assert problem.task.first_path is None


def test_a_detour_keeps_its_ends_and_gives_up_when_there_is_no_way(tmp_path):
    settings = {"task.start": [-1, 0, 0], "task.goal": [1, 0, 0], "task.steps": 60}
    problem = problem_on(
        tmp_path, RODS, settings | {"terms.sphere": {"center": [1.2, 0, 0], "radius": 0.1}}
    )
    line, limits = np.linspace([-1.0, 0, 0], [1, 0, 0], 200), problem.robot.limits
    bent = detour(line, limits, problem.arm.clearances)
    assert (
        least_distance(line, problem.arm.clearances)
        < 0
        < least_distance(bent, problem.arm.clearances)
    )
    assert_allclose(bent[[0, -1]], line[[0, -1]], atol=1e-12)
    assert least_distance(problem.task.first_path, problem.arm.clearances) > 0
    blocked = settings | {"terms.sphere": {"center": [0.55, 0, 0], "radius": 0.05}}
    assert "found no way round sphere" in refusal(problem_on, tmp_path, RODS, blocked)


def test_a_goal_where_only_the_spheres_touch_an_obstacle_is_learned():
    free = problem_of("paper")
    geometry, kinematics = free.arm.geometry, free.kinematics

    def surface(q):
        poses = kinematics.bodies(q)
        return np.concatenate(
            [geometry.surface(i, 9000) @ poses[i, :3, :3].T + poses[i, :3, 3] for i in range(3)]
        )

    wall = surface(free.goal[:3])[:, 1].max() + 0.012
    config = Config.load("paper", {"terms.plane": {"point": [0, wall, 0], "normal": [0, -1, 0]}})
    coarse = geometry.spheres.placed(kinematics.bodies(free.goal[None, :3]))[0, :, 1]
    assert (coarse + geometry.spheres.radii).max() > wall
    result, q = every_position(config)
    assert result.goal_reached and not result.limit_violations
    (gaps,) = Problem.from_config(config).arm.clearances
    for posture in [*q[-8:], *random_positions(free.robot.limits, 10)]:
        assert gaps.distances(posture).min() < wall - surface(posture)[:, 1].max()


def test_a_tolerance_that_the_margins_rule_out_is_told_before_anything_moves(tmp_path, caplog):
    at_stop = {"task.goal": [0.7, -0.785, -2.4], "task.steps": 40, "task.tolerance": 0.002}
    message = refusal(problem_of, "paper", at_stop | {"cost.terminal": None})
    assert "task.goal: the arm is kept 0.0075 rad or m from the stops of joint2, so" in message
    assert "the final position is 0.0071 rad off, where 0.002 is allowed" in message
    assert not problem_of("paper", at_stop | {"task.tolerance": 0.01}).cautions
    compromise = learn(Config.load("paper", at_stop))  # raw weights
    assert "is 0.0071 rad off" in caplog.text
    assert 0.007 < compromise.misses[0].error < 0.012

    low = {"task.tool_goal": [0.7, 0, -0.2], "robot.tool_floor": -0.202}
    message = refusal(problem_on, tmp_path, chain(), low)
    assert "task.tool_goal: the arm is kept 6 mm from robot.tool_floor" in message
    assert "is 0.004 m off, where 0.001 is allowed" in message
    assert learn(config_on(tmp_path, chain(), low | {"task.tolerance": 0.005})).goal_reached


def test_the_floor_and_the_walls_within_reach_are_drawn(tmp_path):
    def bars(settings):
        solids = obstacle_solids(problem_on(tmp_path, chain(), settings))
        return np.array([solid.placement[:3, 3] for solid in solids])

    assert bars({"robot.tool_floor": -0.5})[:, 2].tolist() == [-0.5] * 4
    assert bars({"robot.tool_box": [-50, -50, -50, 0.92, 50, 50]})[:, 0].tolist() == [0.92] * 4
    box = bars({"robot.tool_box": [0.2, -0.05, -0.5, 0.92, 0.05, 0.1]})
    assert len(box) == 12 and box.mean(axis=0) == pytest.approx([0.56, 0, -0.2])


@needs_robots
def test_a_tool_goal_finds_the_posture_that_clears_an_obstacle():
    free = problem_of("ur5")
    at = free.kinematics.position(free.goal[:6])
    ball = {"center": np.add(at, [0, 0, 0.11]), "radius": 0.09}
    problem = problem_of("ur5", {"cost.terminal": None, "task.tool_goal": at, "terms.sphere": ball})
    assert least_distance(free.goal[None, :6], problem.arm.clearances) < 0
    assert least_distance(problem.goal[None, :6], problem.arm.clearances) > 0.01
    assert_allclose(problem.kinematics.position(problem.goal[:6]), at, atol=1e-4)


def test_a_pose_that_only_its_wide_angle_tolerance_brings_within_reach_is_learned(tmp_path):
    two = {"robot.joints": ["a", "b"], "robot.armature": 0.1}
    at = problem_on(tmp_path, chain(), two).kinematics.position(np.array([0.3, 0.8]))
    pose = {"tool_goal": at, "tool_orientation": [0, 1.3, 0], "angle_tolerance": 0.3}
    assert learn(config_on(tmp_path, chain(), two | {"task": pose})).goal_reached
