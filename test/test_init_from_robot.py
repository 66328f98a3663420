"""`pi2-ddp init` with no URDF: from what a running robot tells."""

import secrets
from functools import partial

import numpy as np
import pytest
from task_helpers import chain, refusal, segment, urdf

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.config.robot import RobotSettings
from pi2_ddp_ros.control.jtc.introduction import Found, Heard, running_arm, the_arms_controller
from pi2_ddp_ros.control.jtc.parameters import JtcParameters
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.robot.description import Description
from pi2_ddp_ros.task.present_posture import SWEEP
from pi2_ddp_ros.task.starter import starter_config

ARM = [segment("a", "base"), segment("b", "a_link"), segment("c", "b_link")]
WITH_GRIPPER = urdf(*ARM, segment("gripper", "c_link"))
TWO_ARMS = urdf(*ARM, segment("d", "base"), segment("e", "d_link"), segment("f", "e_link"))
POSTURE = {"a": 0.3, "b": -0.4, "c": 0.5, "gripper": 0.7, "d": 1.0, "e": 0.0, "f": 0.0}


def parameters(joints, interface="effort", **more):
    gains = {f"gains.{joint}.p": 100.0 * (1 + i) for i, joint in enumerate(joints)}
    gains |= {f"gains.{joint}.d": 5.0 for joint in joints}
    return {"joints": list(joints), "command_interfaces": [interface]} | gains | more


def found(name="/arm", joints="cba", xml=WITH_GRIPPER, active=True, **options):
    return Found(
        JtcParameters(name, parameters(joints, **options)), active, Description.of_text(xml)
    )


def written(folder, robot, positions=POSTURE, efforts=None, tool=None):
    running = running_arm(robot, Heard("/joint_states", positions, efforts), tool)
    (folder / "arm.urdf").write_text(robot.description.xml())
    text = starter_config(robot.description, RobotSettings("arm.urdf", tool=tool), running)
    (folder / "arm.yaml").write_text(text)
    return Config.load(folder / "arm.yaml")


def test_the_config_has_the_drivers_gains_and_posture_and_can_be_rehearsed(tmp_path):
    config = written(tmp_path, found(joints=["c", "b", "a", "gripper"]))
    assert config.robot.joints == ("a", "b", "c") and config.task.start == (0.3, -0.4, 0.5)
    assert (config.robot.held_joints, config.robot.held_positions) == (("gripper",), (0.7,))
    assert (config.control.interface, config.control.stiffness) == ("impedance", (300, 200, 100))
    result = learn(config.override({"control.driver": False}))
    assert result.goal_reached and not result.limit_violations


@pytest.mark.parametrize("seed", range(6))
def test_the_first_move_is_small_and_not_downwards(tmp_path, seed):
    posture = np.random.default_rng(seed).uniform(-1.4, 1.4, 3)
    posture[2] = [posture[2], 3.02][seed % 2]  # just past its stop
    config = written(tmp_path, found(xml=chain()), dict(zip("abc", posture, strict=True)))
    problem = Problem.from_config(config)
    assert np.abs(problem.start[:3] - posture).max() < 0.061
    assert not problem.robot.limits.passed(np.array([problem.start, problem.goal])).any()
    start, goal = problem.kinematics.position(np.array([problem.start, problem.goal])[:, :3])
    assert 0.01 < np.linalg.norm(goal - start) < 1.05 * SWEEP and goal[2] > start[2] - 1e-3


def test_who_adds_gravity_shows_in_what_the_controller_holds(tmp_path):
    unknown = written(tmp_path, found())
    assert "ASSUMED: the driver adds gravity" in unknown.path.read_text()
    weight = Problem.from_config(unknown).robot.gravity(np.array(unknown.task.start))[::-1]
    for share, who in (0.1, "driver"), (0.85, "controller"):
        assert written(tmp_path, found(), efforts=share * weight).control.gravity == who


def test_a_controller_that_is_unfit_for_impedance_is_given_positions(tmp_path):
    assert written(tmp_path, found(interface="position")).control.interface == "position"
    integrating = written(tmp_path, found(**{"gains.a.i": 50.0}))
    assert integrating.control.interface == "position"
    assert "`i` gains" in " ".join(integrating.path.read_text().replace("#", "").split())
    assert "splines" in refusal(written, tmp_path, found(interpolation_method="none"))


def test_a_servo_in_the_hardware_tells_neither_its_gains_nor_who_adds_gravity(tmp_path):
    both = found(command_interfaces=["position", "effort"], interpolate_from_desired_state=False)
    config = written(tmp_path, both, efforts=np.zeros(3))
    text = config.path.read_text()
    assert config.control.interface == "position"
    assert "control.stiffness" in text and "ASSUMED: the driver adds gravity" in text


def test_one_arm_must_stand_out(tmp_path):
    arm, gripper, idle = found(), found("/hand", ["gripper"]), found("/ns/spare", active=False)
    assert the_arms_controller([gripper, idle, arm]) is arm
    assert "to be a gripper's" in refusal(the_arms_controller, [gripper])
    assert "-c /ns/controller_manager --activate spare" in refusal(the_arms_controller, [idle])
    assert "Name one with --controller" in refusal(the_arms_controller, [arm, found("/other")])
    both = found(joints="abcdef", xml=TWO_ARMS)
    assert "several arms" in refusal(written, tmp_path, both)
    assert written(tmp_path, both, tool="f_link").robot.joints == ("d", "e", "f")
    assert "b is at 4.000" in refusal(written, tmp_path, arm, POSTURE | {"b": 4.0})


def start_robot(runtime, namespace, position):
    """As Franka's driver: fast joint states, and a slow copy of them under the usual name."""
    from sensor_msgs.msg import JointState
    from std_msgs.msg import String
    from trajectory_msgs.msg import JointTrajectory

    from pi2_ddp_ros.ros.wire.topics import LATCHED

    commands = []
    for name, joints in ("arm", "abc"), ("hand", ["gripper"]):
        node = runtime.node(name, namespace)
        node.declare_parameters("", list(parameters(joints).items()))
        node.create_subscription(JointTrajectory, "~/joint_trajectory", commands.append, 1)
    description = node.create_publisher(String, "robot_description", LATCHED)
    description.publish(String(data=WITH_GRIPPER))
    for topic, period, joints in ("fast/", 0.02, [*"abc"]), ("", 0.25, [*"abc", "gripper"]):
        message = JointState(name=joints, position=[position] * len(joints))
        publisher = node.create_publisher(JointState, f"{topic}joint_states", 1)
        node.create_timer(period, partial(publisher.publish, message))
    return commands


@pytest.mark.nodes
def test_init_listens_to_one_of_two_arms_whose_joints_are_named_alike(tmp_path, monkeypatch, capfd):
    runtime = pytest.importorskip("pi2_ddp_ros.ros.process.runtime")
    monkeypatch.chdir(tmp_path)
    cell = f"/cell_{secrets.token_hex(3)}"
    with runtime.Runtime() as robots:
        commands = [
            start_robot(robots, f"{cell}/{side}", q) for side, q in (("l", 0.2), ("r", 0.4))
        ]
        robots.start()
        assert main(["init", "--timeout", "30", "--controller", "arm"]) == 2
        assert f"{cell}/l/arm (a, ...); {cell}/r/arm" in capfd.readouterr().err
        assert main(["init", "--timeout", "30", "--controller", f"{cell}/r"]) == 0
    config = Config.load("arm.yaml")
    assert config.control.trajectory_controller == f"{cell}/r/arm"
    assert config.control.joint_states == f"{cell}/r/fast/joint_states"
    assert config.task.start == (0.4,) * 3 and config.robot.held_positions == (0.4,)
    assert commands == [[], []]
