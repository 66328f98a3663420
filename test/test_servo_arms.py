"""Learning on arms with their own servo, judged by the plant's true state."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from pi2_ddp_ros import (
    Config,
    ConfigError,
    Output,
    SessionError,
    learn,
    load_model,
    load_policy,
    play,
)
from pi2_ddp_ros.policy import Trials
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.safety.admission import admit
from pi2_ddp_ros.session import Stop
from testbed.proving.jobs import (
    Bench,
    blind,
    ellipse,
    limits_passed,
    miss,
    pose_task,
    track_file,
    tracking_error,
)
from testbed.proving.motions import MAKES
from testbed.proving.servos import Industrial

INTERFACES = ["impedance", "position"]
UR5 = Bench(MAKES["ur5"], seed=3)


def simulated(interface, **more):
    settings = {"control.interface": interface} | {k.replace("__", "."): v for k, v in more.items()}
    return Config.load("friction", settings)


def reach(bench, arm, tolerance=5e-4, duration=0.8, **sections):
    start, goal = bench.posture(0, -0.2, 0), bench.place(-0.05, 0.15, 0.1)
    return bench.learn(arm, pose_task(bench, start, goal, tolerance, duration), **sections), goal


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_flawed_arm_learns_a_reach_that_plays_from_its_folder(interface):
    arm = UR5.arm(interface)
    session, goal = reach(UR5, arm)
    assert session.result.goal_reached
    assert session.rollouts <= 6
    assert play(session.folder, plant=blind(arm)).within_tolerances
    assert miss(arm, goal) < 5e-4
    assert not limits_passed(arm)
    assert all(len(log) == 800 for log in arm.logs)  # one call a step, and no more
    assert load_policy(session.folder).interface == interface
    if interface == "impedance":
        assert load_model(session.folder).payload == pytest.approx(1.5, abs=0.7)  # of one motion
    else:
        with pytest.raises(ConfigError, match="shows no torques"):
            _ = session.result.model


@pytest.mark.parametrize(("interface", "most"), [("impedance", 2e-4), ("position", 6e-5)])
def test_a_track_is_followed_ever_more_closely(interface, most):
    bench = Bench(seed=11).flawed(start_error=0)
    arm, path = bench.arm(interface), ellipse(bench)
    result = bench.learn(
        arm, {"track": track_file(bench, path)}, learner={"max_rollouts": 4}
    ).result
    errors = [tracking_error(arm, path, k) for k in range(3)]
    assert errors[0] > errors[1] > errors[2]
    assert errors[2] < most
    assert result.misses[0].error == pytest.approx(tracking_error(arm, path), abs=3e-5)


@pytest.mark.parametrize("kind", [None, Industrial])
def test_a_motion_that_asks_too_much_passes_no_limit(kind):
    bench = Bench(seed=1).flawed(delay=0.04) if kind else Bench(seed=1)
    arm = bench.arm("position", kind) if kind else bench.arm("impedance")
    session, _ = reach(bench, arm, duration=0.24, learner={"max_rollouts": 4})
    assert not session.result.goal_reached
    assert not session.passed


def test_an_arm_that_is_blocked_turns_back_and_the_session_says_so():
    wall = UR5.place(0, 0, 0)
    plane = f'<geom type="plane" size="1 1 1" pos="{wall[0]} {wall[1]} {wall[2]}" zaxis="0 -1 0"/>'
    arm = UR5.arm("impedance", on_tool='<geom size="0.02" mass="0"/>', world=plane)
    with pytest.raises(SessionError, match="something is in the way") as raised:
        reach(UR5, arm)
    _, dq, _, force = arm.truth()
    pressing = np.linalg.norm(force, axis=1)
    assert raised.value.stop_reason == "off_path"
    assert len(arm.logs) == 2
    assert pressing[-1] < pressing.max() / 2
    assert np.abs(dq[-1]).max() < 0.5


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_resumed_session_equals_an_unbroken_one(interface, tmp_path):
    def stop_after_two(session, *_):
        if session.rollouts == 2:
            raise Stop

    config = simulated(interface)
    learn(config, out=tmp_path, on_batch=stop_after_two)
    resumed, unbroken = learn(config, out=Output(tmp_path, resume=True)), learn(config)
    assert resumed.goal_reached
    np.testing.assert_array_equal(resumed.policy.set_points, unbroken.policy.set_points)


def test_memory_and_an_earlier_policy_need_the_same_interface(tmp_path):
    first = learn(simulated("position"), out=tmp_path)
    again = learn(simulated("position", learner__memory=[str(tmp_path)], learner__max_rollouts=1))
    assert again.misses[0].met
    assert learn(simulated("position", task__policy=str(tmp_path))).rollouts <= first.rollouts
    for setting in {"learner__memory": [str(tmp_path)]}, {"task__policy": str(tmp_path)}:
        with pytest.raises(ConfigError, match=r"control\.interface"):
            learn(simulated("torque", **setting))
    with pytest.raises(ConfigError, match="expected the session's position"):
        play(first, config=simulated("torque"))


@pytest.mark.parametrize(
    ("interface", "algorithm"), [("impedance", "pi2_ddp"), ("position", "pi2_cma")]
)
def test_a_sampling_learner_sends_admissible_set_points_and_gains(interface, algorithm):
    settings = {"control.interface": interface, "learner.algorithm": algorithm}
    config, costs = Config.load("paper_model_free", settings | {"learner.max_rollouts": 100}), []

    def on_batch(session, trials, rollouts):
        admit(session.problem, trials[:1], resettable=False)
        costs.append(rollouts.costs.mean())

    result = learn(config, on_batch=on_batch)
    assert result.cost < 0.9 * costs[0]
    assert not result.limit_violations


def test_a_soft_servo_gets_feedback_and_a_stiff_one_none():
    soft = learn(simulated("impedance", control__stiffness=150, control__damping=20))
    assert soft.goal_reached
    assert soft.policy.gains.any()
    assert not learn(simulated("impedance", control__stiffness=2000)).policy.gains.any()


def test_set_points_beyond_a_limit_are_not_admitted():
    result = learn(simulated("position"))
    set_points = result.policy.set_points.copy()
    set_points[20, 0] += 0.2
    trial = Trials.checking(replace(result.policy, set_points=set_points), result.problem.start)
    with pytest.raises(ValueError, match="set-points pass"):
        admit(result.problem, trial, resettable=False)


@pytest.mark.parametrize(
    ("settings", "plant", "message"),
    [
        ({}, SimpleNamespace(reset=print, step=print), r"follow\(position, velocity, torque\)"),
        ({}, SimpleNamespace(reset=print, follow=print), "the gains of the plant's servo"),
        ({"control__stiffness": [1, 2]}, None, "expected 3 numbers"),
        ({"robot__passive": ["joint3"]}, None, "expected torque"),
        ({"learner__algorithm": "ddp"}, None, "behind a servo"),
        ({"task__track": "path.csv"}, None, "remove task.start"),
    ],
)
def test_what_does_not_fit_a_servo_is_refused(settings, plant, message):
    with pytest.raises(ConfigError, match=message):
        learn(simulated("impedance", **settings), plant=plant)


@pytest.mark.parametrize("interface", ["torque", "impedance"])
def test_a_noisy_recording_is_tracked_without_its_noise(interface, tmp_path):
    time = np.linspace(0, 1.5, 751)[:, None]
    clean = [0, 0.5, -0.5] + 0.3 * np.sin(np.pi * time / 1.5) ** 4 * [1, -1, 0.5]
    noisy = clean + np.random.default_rng(0).normal(0, 5e-4, clean.shape) * (time > 0)
    file = tmp_path / "shown.csv"
    np.savetxt(
        file, np.c_[time, noisy], delimiter=",", header="time,joint1,joint2,joint3", comments=""
    )
    settings = {"robot.joints": ["joint1", "joint2", "joint3"], "robot.armature": 0.5}
    settings |= {"task.track": str(file), "control.interface": interface}
    result = learn(Config.from_settings(settings, tmp_path / "task.yaml"))
    assert result.goal_reached
    assert np.abs(play(result).x[:, :3] - clean[::10]).std() < 2e-4


def test_a_real_position_arm_keeps_its_effort_limits_with_gravity_included():
    config = simulated("position", control__driver=True)
    assert Problem.from_config(config).arm.interface.motors_carry_gravity
