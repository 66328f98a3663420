"""Sessions and faults on the stand-in's trajectory controller, on a simulated clock."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline

from pi2_ddp_ros import ConfigError, SessionError
from pi2_ddp_ros.control.feedback import as_commanded
from pi2_ddp_ros.control.jtc.parameters import JtcParameters
from pi2_ddp_ros.control.jtc.points import efforts_as_offsets, with_efforts
from pi2_ddp_ros.control.realtime.interlock import Fault
from pi2_ddp_ros.policy import Cause, SetPoints
from pi2_ddp_ros.session import Session, run
from testbed.standin.arm import JOINTS, URDF
from testbed.standin.jtc import DAMPING, STIFFNESS, ServoArm, ServoOptions
from testbed.standin.jtc_rig import ServoRig, servo_config, smooth_reach

INTERFACES = ["impedance", "position"]
NEAR = {"q": (0.03, 0.8, -3.1, 0.02, 0, 0), "rate": 200}  # the start, which saves time
HEAVY = {"control.gravity": "controller"}


def in_mid_rollout(interface, settings=None, seconds=0.55, **options):
    rig = ServoRig(interface, settings, **NEAR | options)
    rig.submit()
    rig.reach("executing")
    rig.run(seconds)
    assert np.abs(rig.arm.dq).max() > 0.5
    return rig


def assert_at_rest(rig):
    rig.run(0.4)
    assert np.abs(rig.arm.dq).max() < 0.03 and not rig.arm.violations
    assert not rig.arm.refusals


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_session_learns_under_an_unknown_payload(interface):
    rig = ServoRig(interface, payload=2, **NEAR)
    config = rig.wiring.parameters.completed(rig.config, rig.problem.robot.joint_names)
    assert run(Session(config), rig.execute).goal_reached
    assert not any(rollout.spoiled[0] for rollout in rig.rollouts)
    assert len(rig.wiring.sent) <= 3 * len(rig.rollouts)  # home, perhaps settle, and the rollout
    assert np.abs(rig.arm.q[3:]).max() < 0.01  # the joints that do not learn
    assert_at_rest(rig)


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        (None, {"stride": 7}),  # states at 29 Hz
        (None, {"telling": False}),
        (None, {"humble": True}),
        (HEAVY, {"compensates": False}),
        (HEAVY, {"compensates": False, "humble": True, "telling": False}),
    ],
)
def test_the_same_trial_gives_the_same_rollout_on_any_driver(settings, options):
    exact = {"position_noise": 0, "velocity_noise": 0, "payload": 1} | NEAR
    tight = {"control.start_tolerance": 0.001}
    plain = ServoRig("impedance", tight, **exact).execute()
    rig = ServoRig("impedance", tight | (settings or {}), **exact | options)
    np.testing.assert_allclose(rig.execute().x[0, :, :3], plain.x[0, :, :3], atol=0.003)
    assert_at_rest(rig)


def test_a_rollout_is_recorded_by_its_stamps_however_late_they_are_read():
    rig = in_mid_rollout("position", seconds=0.45)
    begin = rig.lifecycle.rollout.begin
    rig.stall(2)
    rig.run(2.1)
    (rollout,), path = rig.rollouts, np.array(rig.path)
    times = begin + rig.problem.dt * np.arange(rig.problem.steps + 1)
    truth = np.transpose([np.interp(times, path[:, 0], path[:, 1 + i]) for i in range(3)])
    assert not rollout.spoiled[0] and not rig.lifecycle.connection.unwatched
    np.testing.assert_allclose(rollout.x[0, :, :3], truth, atol=5e-4)


@pytest.mark.parametrize("interface", INTERFACES)
def test_whichever_message_is_the_last_the_arm_comes_to_rest(interface):
    rig = ServoRig(interface, payload=2)
    throw = smooth_reach(rig.problem)
    rows = np.linspace(0, 0.6 * rig.problem.steps, rig.problem.steps + 1)
    x = np.transpose([np.interp(rows, range(len(rows)), each) for each in throw.x_ref[0].T])[None]
    x[..., 3:] *= 0.6
    rig.execute(replace(throw, x_ref=x, set_points=x, u_ff=0 * throw.u_ff))
    assert np.abs(rig.arm.dq).max() > 0.5
    rig.stall(np.inf)
    rig.run(0.6)
    assert_at_rest(rig)
    for message in rig.wiring.sent:
        assert not message.points.velocities[-1].any()


def test_a_payload_is_neither_dropped_between_rollouts_nor_by_the_next_session():
    rig = ServoRig("impedance", payload=4, softness=0.5, **NEAR)
    start = rig.problem.start[:3]
    sag = np.abs(rig.execute().x[0, -1, :3] - rig.problem.goal[:3]).max()
    assert sag > 0.01 and np.abs(rig.rollouts[0].x[0, 0, :3] - start).max() < 0.0055
    rig.interlock.needs_confirmation, sent = True, len(rig.wiring.sent)
    rig.submit()
    rig.reach("confirming")
    assert len(rig.wiring.sent) == sent + 1  # it knows the load there, and need not settle
    rig.interlock.end("stopped")
    rig.reach("finished")
    rig.start_session()
    rig.interlock.needs_confirmation, since = True, len(rig.path)
    rig.submit()
    rig.reach("confirming")
    assert np.abs(np.array(rig.path)[since:, 1:4] - start).max() < 0.006


@pytest.mark.parametrize("humble", [False, True])
def test_an_arm_that_hangs_on_its_pid_is_not_dropped_when_taken_over(humble):
    rig = ServoRig("impedance", HEAVY, compensates=False, telling=False, humble=humble, **NEAR)
    rig.run(1)
    hanging, since = rig.arm.q[1], len(rig.path)
    rig.submit()
    rig.reach("executing")
    assert hanging < NEAR["q"][1] - 0.005
    assert np.array(rig.path)[since:, 2].min() > hanging - 0.002


@pytest.mark.parametrize("softness", [0.1, 1.0])
def test_friction_that_sticks_is_no_blockage_on_the_way_to_the_start(softness):
    rig = ServoRig("impedance", softness=softness, sticks=True, payload=0.5, **NEAR)
    for _ in range(2):
        rollout = rig.execute(smooth_reach(rig.problem, tolerance=0.5))
        assert np.abs(rollout.x[0, 0] - rig.problem.start)[:3].max() < 0.025
    assert not rig.interlock.paused


def test_a_trial_may_start_anywhere():
    rig = ServoRig("position", **NEAR)
    rollout = rig.execute(smooth_reach(rig.problem, start=[0.3, 0.6, -2.9]))
    np.testing.assert_allclose(rollout.x[0, 0, :3], [0.3, 0.6, -2.9], atol=0.005)


def test_nothing_is_sent_until_armed():
    rig = ServoRig("position", armed=False, **NEAR)
    rig.submit()
    rig.run(1)
    assert not rig.wiring.sent and rig.phase == "waiting"


def test_states_on_another_clock_than_the_controllers_prevent_arming():
    rig = ServoRig("position", armed=False, **NEAR)
    rig.run(0.3)
    rig.wiring.skew = 0.4
    rig.run(0.05)  # no more than a busy computer may hold a message up
    assert not rig.lifecycle.connection.objection()
    rig.run(1)
    assert "s from the stamps on /joint_states" in rig.lifecycle.connection.objection()


def test_a_message_that_would_be_late_does_not_leave():
    rig = ServoRig("position", {"control.confirm": True}, **NEAR)
    rig.submit()
    rig.reach("confirming")
    rig.wiring.delay, rig.interlock.confirmed = 0.6, True
    assert not rig.execute().spoiled[0] and rig.arm.largest_jump < 1e-9


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_pause_brakes_smoothly_and_the_rollout_is_repeated(interface):
    rig = in_mid_rollout(interface)
    rig.arm.largest_jump = 0
    rig.interlock.pause("by the operator")
    rig.reach("holding")
    assert_at_rest(rig)
    assert rig.arm.largest_jump < 1e-6 and abs(rig.arm.q[0] - rig.problem.goal[0]) > 0.05
    assert rig.rollouts[0].spoiled[0] and not rig.rollouts[0].cause[0]
    assert rig.wiring.sent[-1].stamp == rig.wiring.sent[-2].stamp
    rig.interlock.paused = ""
    assert not rig.execute().spoiled[0]


def test_a_stop_on_the_way_in_from_outside_a_limit_does_not_jump():
    limits = {"robot.lower_limit": [-0.3, -1.9, -3.9]}
    rig = ServoRig("position", limits, q=(-1.2, 0.8, -3.1, 0, 0, 0))
    rig.submit()
    rig.run(until=lambda: rig.arm.q[0] > -1.1)
    rig.interlock.end("stopped", failed=False)
    rig.reach("finished")
    assert_at_rest(rig)
    assert rig.arm.q[0] < -0.9 and rig.interlock.ended == "stopped"


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("phase", ["homing", "executing"])
def test_a_blocked_arm_pauses_and_stops_pressing(interface, phase):
    rig = ServoRig(interface, q=(-0.6, 0.8, -3.1, 0, 0, 0) if phase == "homing" else NEAR["q"])
    rig.submit()
    rig.run(until=lambda: rig.phase == phase and rig.arm.dq[0] > 0.2)
    rig.arm.inject("block", joint=0)
    rig.run(until=lambda: rig.paused)
    assert "pushed or blocked: joint1" in rig.interlock.paused
    assert abs(rig.arm.set_point[0] - rig.arm.q[0]) < 0.02
    assert [each.cause[0] for each in rig.rollouts] == [Cause.OFF_PATH] * (phase == "executing")
    rig.arm.fault, rig.interlock.paused = "", ""
    assert not rig.execute().spoiled[0]


def test_a_blockage_just_short_of_the_start_is_not_pushed_through():
    rig = ServoRig("impedance", q=(-0.012, *NEAR["q"][1:]))
    rig.arm.inject("block", joint=0)
    with pytest.raises(SessionError, match=r"joint1 stays 0\.0\d+ from its start"):
        rig.execute()
    assert abs(rig.arm.output[0]) < 10


@pytest.mark.parametrize("telling", [True, False])
def test_scaled_time_pauses_without_a_jump_ahead(telling):
    rig = in_mid_rollout("position", seconds=0.45, telling=telling)
    rig.arm.scale = 0.2
    rig.run(until=lambda: rig.paused)
    assert ("at 20% of" if telling else "inactive or slowed") in rig.interlock.paused
    assert rig.arm.top_speed < 1.2 and rig.rollouts[0].spoiled[0]
    assert not (telling and rig.rollouts[0].cause[0])


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_controller_that_goes_inactive_pauses_the_session(interface):
    rig = in_mid_rollout(interface)
    rig.arm.deactivate()
    rig.run(until=lambda: rig.paused)
    assert "is not active" in rig.interlock.paused and not rig.rollouts[0].cause[0]
    rig.interlock.paused = ""
    rig.run(0.1)
    assert rig.interlock.paused
    rig.arm.activate()
    rig.run(0.3)
    rig.interlock.paused = ""
    assert not rig.execute().spoiled[0]


def test_a_restart_that_the_manager_never_showed_is_not_blamed_on_the_arm():
    rig = in_mid_rollout("position")
    rig.arm.activate()
    rig.run(until=lambda: rig.paused)
    assert "left the trajectory" in rig.interlock.paused and not rig.rollouts[0].cause[0]


def test_a_session_that_may_send_nothing_more_still_ends():
    def refuse(message, deadline):
        raise Fault("a driver would hear this")

    rig = in_mid_rollout("position")
    rig.wiring.send = refuse
    rig.interlock.pause("by the operator")
    rig.reach("finished")
    assert rig.interlock.ended == "a driver would hear this"


def test_a_lost_message_moves_nothing():
    rig = ServoRig("position", **NEAR)
    rig.submit()
    rig.run(until=lambda: rig.phase == "executing" and rig.wiring.outbox)
    rig.wiring.outbox.clear()
    rig.arm.top_speed = 0
    rig.run(until=lambda: rig.paused)
    assert "the message was lost" in rig.interlock.paused and rig.arm.top_speed < 0.03


@pytest.mark.parametrize(
    ("fault", "size", "words"),
    [
        ("stop", 0, "have stopped"),
        ("freeze", 0, "froze"),
        ("nan", 0, "NaN"),
        ("clock", -500, "jumped back"),
        ("clock", 500, "jumped ahead"),
    ],
)
def test_useless_states_end_the_session_at_rest(fault, size, words):
    rig = in_mid_rollout("position", {"control.node_timeout": 0.5}, seconds=0.45)
    rig.arm.inject(fault, size=size)
    rig.reach("finished")
    assert_at_rest(rig)
    assert words in rig.interlock.ended and rig.rollouts[0].spoiled[0]
    assert abs(rig.arm.q[0] - rig.problem.goal[0]) > 0.02 and rig.arm.top_speed < 2
    assert fault == "clock" or rig.lifecycle.connection.unwatched > 0.1


def test_a_short_loss_of_states_costs_one_rollout():
    rig = in_mid_rollout("impedance")
    rig.arm.inject("stop", duration=0.3)
    rig.reach("holding")
    assert rig.rollouts[0].spoiled[0] and "have stopped" in rig.lifecycle.advice()
    assert not rig.execute().spoiled[0]


@pytest.mark.parametrize("pace", [0.3, 3.0])
def test_a_simulated_clock_may_run_at_any_pace(pace):
    assert not ServoRig("position", pace=pace, **NEAR).execute().spoiled[0]


@pytest.mark.parametrize("wraps", [True, False])
def test_a_continuous_joint_takes_the_short_way_across_pi(tmp_path, wraps):
    text, file = URDF.read_text(), tmp_path / "arm.urdf"
    file.write_text(text.replace('"joint6" type="revolute"', '"joint6" type="continuous"'))
    held = {"robot.held_joints": ["joint6"], "robot.held_positions": [-3.0]}
    rig = ServoRig("position", {"robot.urdf": str(file)} | held, q=(*NEAR["q"][:5], 3), wraps=wraps)
    assert not rig.execute().spoiled[0]
    assert rig.arm.q[5] == pytest.approx(2 * np.pi - 3, abs=0.005)


def test_feedback_reaches_a_soft_arm_and_is_recorded():
    errors = []
    for stiffness in (0, 400):
        rig = ServoRig("impedance", softness=0.2, **NEAR)
        trial = smooth_reach(rig.problem, tolerance=0.5)
        trial.gains[:] = -stiffness * np.hstack([np.eye(3), 0.05 * np.eye(3)])
        errors.append(np.abs(rig.execute(trial).x - trial.x_ref)[..., :3].max())
    assert errors[1] < 0.65 * errors[0] and not rig.arm.refusals
    assert len({message.stamp for message in rig.wiring.sent[-30:]}) == 1


def test_a_model_is_told_of_feedback_as_it_came_a_step_late_and_not_in_a_stall():
    rig = ServoRig("impedance", softness=0.2, **NEAR)
    trial = smooth_reach(rig.problem, tolerance=0.5)
    trial.gains[:] = -400 * np.eye(3, 6)
    rig.submit(trial)
    rig.reach("executing")
    rig.run(0.6)
    rig.stall(1.0)
    rig.run(until=lambda: rig.rollouts)
    (rollout,) = rig.rollouts
    wanted = -400 * (rollout.x - trial.x_ref)[0, :, :3]
    told = as_commanded(trial, rollout).u[0, :, 6:] - trial.u_ff[0]
    np.testing.assert_allclose(told[5:15], wanted[4:14], atol=1e-9)
    assert not told[25:].any() and np.abs(wanted[25:]).max() > 1


def test_an_arm_is_held_by_the_holding_torque_and_not_by_the_last_steps():
    rig = ServoRig("impedance", **NEAR)
    trial = replace(smooth_reach(rig.problem), holding_torque=np.array([[1.0, 2.0, 3.0]]))
    trial.u_ff[0, -1] += 10
    rig.execute(trial)
    last = rig.wiring.sent[-1]
    np.testing.assert_allclose(last.points.efforts[-1, :3], [1, 2, 3], atol=1e-9)


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_long_motion_goes_in_short_messages_that_each_lead_to_its_end(interface):
    rig = ServoRig(interface, {"task.dt": 0.002, "task.steps": 1000}, **NEAR)
    rig.submit(trial := smooth_reach(rig.problem))
    rig.reach("executing")
    rig.wiring.sent.clear()
    rig.run(until=lambda: rig.rollouts)
    assert not rig.rollouts[0].spoiled[0] and len(rig.wiring.sent) > 5
    for message in rig.wiring.sent:
        assert len(message.times) < 400 and not message.points.velocities[-1].any()
    first, last = rig.wiring.sent[0], rig.wiring.sent[-1]
    path = CubicHermiteSpline(first.times, first.points.positions, first.points.velocities)
    times = first.times[2] + 0.002 * np.arange(1001)
    np.testing.assert_allclose(path(times)[:, :3], trial.set_points[0, :, :3], atol=1e-3)
    np.testing.assert_allclose(np.diff(last.times), 0.002)

    rig.submit(trial)
    rig.reach("executing")
    rig.run(0.3)
    rig.stall(1.0)
    rig.run(until=lambda: len(rig.rollouts) == 2)
    assert rig.rollouts[1].spoiled[0] and not rig.interlock.paused and not rig.arm.violations


def test_efforts_keep_the_impulse_and_offsets_make_the_same_torque():
    u = np.r_[np.zeros((1, 2)), np.random.default_rng(0).normal(size=(30, 2)), np.ones((1, 2))]
    points, dt = with_efforts(SetPoints(np.zeros((33, 4)), u)), 0.02
    ramps = (points.efforts[:-1] + points.efforts[1:]) / 2
    np.testing.assert_allclose(ramps.sum(axis=0), u.sum(axis=0), atol=1e-12)
    stiffness, damping = np.array([600.0, 50]), np.array([30.0, 0])
    offset = efforts_as_offsets(points, dt, stiffness, damping)
    torques = stiffness * offset.positions + damping * offset.velocities
    np.testing.assert_allclose(torques[:33], points.efforts, atol=1e-9)
    np.testing.assert_allclose(torques[-1], 1)
    assert offset.efforts is None and not offset.velocities[-1].any()


def completed(settings=None, values=None, **options):
    told = ServoArm(ServoOptions(**options)).parameters() | (values or {})
    return JtcParameters("/jtc", told).completed(servo_config("impedance", settings), JOINTS[:3])


def test_gains_are_the_drivers():
    control = completed().control
    assert (control.stiffness, control.damping) == (tuple(STIFFNESS[:3]), tuple(DAMPING[:3]))
    assert servo_config("impedance").control.lacks_gains and not control.lacks_gains


@pytest.mark.parametrize(
    ("settings", "values", "words"),
    [
        ({"control.stiffness": 500}, {}, r"control.stiffness: expected the `p` gains.*1500"),
        ({}, {"command_interfaces": ["position"]}, "control.interface: expected position"),
        ({}, {"command_interfaces": ["position", "effort"]}, "gains of the hardware's servo"),
        ({}, {"command_interfaces": []}, "/jtc is none"),
        ({}, {"joints": JOINTS[1:]}, r"but not \['joint1'\]"),
        ({}, {"gains.joint5.i": 10.0}, "`i` gains"),
        ({}, {"gains.joint2.p": 0.0}, "without a `p` gain"),
        ({}, {"cmd_timeout": 0.5}, "set its cmd_timeout to 0"),
        (HEAVY, {"constraints.goal_time": 0.5}, "set its constraints.goal_time to 0"),
        ({}, {"interpolation_method": "none"}, "interpolation_method"),
    ],
)
def test_a_controller_that_does_not_suit_is_refused(settings, values, words):
    with pytest.raises(ConfigError, match=words):
        completed(settings, values)
