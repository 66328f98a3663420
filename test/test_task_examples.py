"""The examples, and `pi2-ddp init`."""

import runpy
from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest
from task_helpers import ROBOTS, chain, needs_robots, problem_of

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.cli import main

EXAMPLES = Path(__file__).parents[1] / "examples"


def learned(name, plant=None, rollouts=10):
    """Check what every example promises; return the problem, and each rollout's states."""
    seen = []
    config = Config.load(name, {"learner.max_rollouts": rollouts})
    result = learn(config, plant, on_batch=lambda _, __, batch: seen.extend(batch.x))
    assert result.misses and all(miss.met for miss in result.misses)
    assert result.limit_violations == 0
    return problem_of(name), np.array(seen)


def tool(problem, state):
    """The pose and the velocity of the tool's link, by Pinocchio."""
    robot = problem.robot
    frame = robot.model.getFrameId(problem.kinematics.tool.name)
    pin.forwardKinematics(robot.model, robot.data, *np.split(state, 2))
    velocity = pin.getFrameVelocity(robot.model, robot.data, frame, pin.LOCAL_WORLD_ALIGNED)
    return pin.updateFramePlacement(robot.model, robot.data, frame).copy(), velocity


def test_the_puma_moves_between_two_tool_positions():
    problem, x = learned("puma_reach")
    for step, wanted in (0, [0.55, -0.35, 0.45]), (40, [0.45, 0.35, 0.85]):
        tip = tool(problem, x[-1, step])[0].act(np.array([0, 0, 0.056]))
        assert np.linalg.norm(tip - wanted) < 0.001


def test_the_throw_ends_at_its_velocity():
    problem, x = learned("puma_throw")
    pose, twist = tool(problem, x[-1, -1])
    velocity = twist.linear + np.cross(twist.angular, 0.056 * pose.rotation[:, 2])
    assert np.linalg.norm(velocity - [1.5, 0, 2]) < 0.02


@needs_robots
def test_no_mesh_of_the_ur5_touches_an_obstacle_in_any_rollout():
    problem, x = learned("ur5_obstacle")
    faces = problem.arm.geometry.faces
    poses = problem.kinematics.bodies(x[..., :6].reshape(-1, 6))
    for body in range(6):
        corners = np.unique(faces[body].reshape(-1, 3), axis=0)
        points = corners @ poses[:, body, :3, :3].swapaxes(1, 2) + poses[:, body, None, :3, 3]
        assert all(shape.distance(points).min() > 0 for shape in problem.arm.obstacles)


@needs_robots
def test_the_panda_keeps_its_cup_level_through_the_via_point():
    problem, x = learned("panda_cup")
    poses = [tool(problem, state)[0] for state in x[-1]]
    assert max(np.arccos(min(1, -pose.rotation[2, 2])) for pose in poses) < 0.02
    assert np.linalg.norm(poses[50].translation - [0.5, 0, 0.5]) < 0.005


def test_the_custom_cost_caps_the_tools_speed():
    def top_speed(overrides):
        states = learn(Config.load("custom_cost", overrides)).policy.x_ref
        return max(np.linalg.norm(tool(problem, state)[1].linear) for state in states)

    problem, _ = learned("custom_cost")
    assert top_speed({}) < 0.82 < 1 < top_speed({"terms.speed_limit": None})


@needs_robots
def test_the_default_learner_meets_its_goal_on_mujoco():
    pytest.importorskip("mujoco")
    arm = runpy.run_path(str(EXAMPLES / "mujoco_plant.py"))["MujocoArm"]
    learned("mujoco_plant", arm(Config.load("mujoco_plant")), rollouts=5)


@needs_robots
def test_the_simulator_agrees_with_mujoco():
    pytest.importorskip("mujoco")
    from pi2_ddp_ros.plants import Simulator

    config, problem = Config.load("mujoco_plant"), problem_of("mujoco_plant")
    arm = runpy.run_path(str(EXAMPLES / "mujoco_plant.py"))["MujocoArm"](config, 0, 0, 0, 4)
    simulator, ours = Simulator(problem.robot, config), problem.start[None]
    arm.reset(problem.start)
    for torque in np.random.default_rng(0).normal(0, 2, (30, 6)):
        theirs, ours = arm.step(torque), simulator.advance(ours, torque[None])
    assert np.abs(theirs - problem.start).max() > 0.3
    assert np.abs(theirs - ours).max() < 1e-4


def test_init_writes_a_config_that_learns_from_anywhere_and_overwrites_nothing(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("tasks").mkdir()
    Path("my arm.urdf").write_text(chain(joint="").replace('name="b"', 'name="b: #no"'))
    assert main(["init", "my arm.urdf", "--out", "tasks/arm.yaml"]) == 0
    text = Path("tasks/arm.yaml").read_text()
    assert text.count("# ASSUMED") == 5 and len(text.splitlines()) < 30
    assert main(["init", "puma560", "--out", "tasks/arm.yaml"]) == 2
    assert Path("tasks/arm.yaml").read_text() == text
    monkeypatch.chdir("tasks")
    problem, _ = learned("arm.yaml")
    assert problem.robot.joint_names == ("a", "b: #no", "c")
    Path("tool.yaml").write_text(
        text.replace(" goal:", " # goal:").replace("# tool_goal", "tool_goal")
    )
    learned("tool.yaml")


@needs_robots
@pytest.mark.parametrize(
    ("path", "options", "joints"),
    [
        ("kinova_description/robots/kinova", [], 6),
        ("so_arm_description/urdf/so100", [], 5),
        ("double_pendulum_description/urdf/double_pendulum_continuous", [], 2),
        ("baxter_description/urdf/baxter", ["--tool", "left_gripper"], 7),
    ],
)
def test_init_then_learn_works_on_published_arms(tmp_path, path, options, joints):
    out = str(tmp_path / "arm.yaml")
    assert main(["init", f"{ROBOTS}/{path}.urdf", "--out", out, *options]) == 0
    assert learned(out)[0].robot.n == joints
