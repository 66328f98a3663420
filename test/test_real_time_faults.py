"""Faults at exact moments, which the simulated clock makes repeatable."""

import numpy as np
import pytest

from pi2_ddp_ros.control.realtime.sources import Reading
from testbed.standin.arm import JOINTS, STATE_ORDER
from testbed.standin.rig import Rig, driver_config, reaching

NEAR_HOME = (0.05, 0.8, -3.1, 0.0, 0.0, 0.0)
NO_TAKEOVER = {"control.brake_service": None}


def midway(phase="executing", seconds=0.3, settings=None, **options):
    rig = Rig(driver_config({"control.latency": 0.01} | (settings or {})), q=NEAR_HOME, **options)
    rig.submit(reaching(rig.problem))
    rig.reach(phase)
    rig.run(seconds)
    return rig


def assert_safe(rig):
    rig.run(1.2)
    assert np.abs(rig.arm.dq).max() < 0.03
    assert not rig.arm.violations
    assert all(rollout.spoiled[0] and np.isfinite(rollout.x).all() for rollout in rig.rollouts)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("stop", "have stopped"),
        ("freeze", "values no longer change"),
        ("freeze_stamps", "stamp no longer advances"),
        ("nan", "NaN"),
    ],
)
def test_without_a_state_the_controller_falls_silent_and_calls_for_the_takeover(fault, words):
    rig = midway()
    rig.arm.inject(fault)
    assert_safe(rig)
    assert words in rig.interlock.ended and rig.arm.taken_by == "brake" and rig.rollouts
    # The command that persists is the one that holds the arm still.
    holding = rig.controller.manoeuvres.whole.robot.gravity(rig.controller.sensors.q)
    assert rig.commands[-1] == pytest.approx(holding, abs=6)


@pytest.mark.parametrize(
    ("fault", "size", "words"),
    [("clock", 50, "ahead by 50"), ("clock", -2, "back by 2"), ("nan_velocity", 0, "turned NaN")],
)
def test_with_positions_left_the_controller_brakes_and_keeps_holding(fault, size, words):
    rig = midway(settings=NO_TAKEOVER, mass=1.6)
    rig.arm.inject(fault, size=size)
    assert_safe(rig)
    assert words in rig.interlock.ended and rig.rollouts
    assert rig.phase == "holding" and not rig.arm.braked


@pytest.mark.parametrize("names", [JOINTS, ["finger", *(JOINTS[i] for i in STATE_ORDER)]])
def test_a_second_publisher_of_states_is_never_answered(names):
    rig, zeros = midway(settings=NO_TAKEOVER), [0.0] * len(names)
    for _ in range(10):
        assert not rig.lifecycle.sense(
            rig.arm.time, Reading(1000 + rig.arm.time, names, zeros, zeros)
        )
        rig.run(0.1)
    assert_safe(rig)
    assert "a second node" in rig.interlock.ended and rig.phase == "holding"


def test_an_encoder_that_leaps_for_good_does_not_throw_the_arm():
    rig = Rig(q=NEAR_HOME)
    rig.reach("holding")
    messages, before = rig.arm._messages, rig.arm.q
    shift = 0.5 * np.array([name == "joint1" for name in messages()[0][1]])
    rig.arm._messages = lambda: [(t, names, q + shift, dq) for t, names, q, dq in messages()]
    assert_safe(rig)
    assert "leapt by 0.5" in rig.interlock.ended
    assert rig.arm.q == pytest.approx(before, abs=0.01)


def test_exact_sensors_that_freeze_at_rest_are_found_out():
    rig = Rig(q=NEAR_HOME, position_noise=0, velocity_noise=0)
    rig.arm.inject("freeze")
    rig.submit(reaching(rig.problem))
    rig.run(until=lambda: rig.interlock.ended)
    assert_safe(rig)
    assert "froze" in rig.interlock.ended and rig.arm.taken_by == "brake"


def test_a_short_gap_spoils_one_rollout_and_the_session_goes_on():
    rig = midway()
    rig.arm.inject("stop", duration=0.06)
    rig.run(0.2)
    assert rig.rollouts[0].spoiled[0] and rig.interlock.may_move
    assert not rig.execute(reaching(rig.problem)).spoiled[0]


@pytest.mark.parametrize("phase", ["homing", "executing"])
@pytest.mark.parametrize(("fault", "joint"), [("push", 1), ("push", 4), ("block", 0)])
def test_a_push_or_a_blockage_pauses_until_resumed(phase, fault, joint):
    # Until the arm is measured, a hard push looks like a reversed motor, and ends the session.
    seconds, settings = (0.05, {"control.latency": None}) if phase == "homing" else (0.3, {})
    rig = midway(phase, seconds, settings, mass=0.4 if joint else 1.6)
    rig.arm.inject(fault, joint=joint, size=0.6, duration=0.3 if fault == "push" else 1e9)
    rig.run(until=lambda: rig.interlock.paused)
    rig.run(0.5)
    assert_safe(rig)
    assert "blocked" in rig.interlock.paused and not rig.interlock.ended
    rig.arm.inject("")
    rig.run(1.0)
    rig.interlock.paused = ""
    assert not rig.execute(reaching(rig.problem)).spoiled[0]


@pytest.mark.parametrize(("seconds", "joint"), [(0.65, 2), (0.75, 0), (0.79, 1)])
def test_a_joint_clamped_while_slow_spoils_its_rollout(seconds, joint):
    rig = midway(seconds=seconds, mass=0.4)
    rig.arm.inject("block", joint=joint)
    rig.reach("retreating")  # nothing has given it away so far
    rig.run(until=lambda: rig.rollouts)
    assert_safe(rig)
    assert "blocked" in rig.interlock.paused


def test_a_torque_that_is_not_finite_is_never_sent():
    rig = midway()
    rig.controller.trial.u_ff[:] = np.nan
    assert_safe(rig)
    assert np.isfinite(rig.commands).all()
    assert "the controller failed" in rig.interlock.ended and rig.arm.taken_by == "brake"


def test_a_push_is_seen_despite_stalls_which_alone_are_no_push():
    rig = midway(stalls=0.02, mass=1.6)
    assert rig.interlock.may_move
    rig.arm.inject("push", size=0.7, duration=0.2)
    rig.run(0.2)
    assert "pushed" in rig.interlock.paused


def test_a_long_hard_push_is_resisted():
    rig = midway(seconds=0.15, mass=0.4, rate=250)
    before = rig.arm.q[2]
    rig.arm.inject("push", joint=2, size=-0.65, duration=0.5)
    rig.run(1.5)
    assert_safe(rig)
    assert before - np.array(rig.path)[:, 2].min() < 0.7


def test_pausing_brakes_at_once():
    rig = midway()
    rig.interlock.pause("by the operator")
    before = rig.arm.q
    assert_safe(rig)
    assert rig.rollouts and np.abs(rig.arm.q - before).max() < 0.15
