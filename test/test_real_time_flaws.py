"""Arms that do not answer as their URDF says, judged by the stand-in's true state."""

from dataclasses import replace

import numpy as np
import pytest

from pi2_ddp_ros import Config, SessionError
from pi2_ddp_ros.control.realtime.probe import Probe
from pi2_ddp_ros.control.realtime.supervision import Swings
from pi2_ddp_ros.policy import Cause
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.session import Session, run
from testbed.standin.arm import URDF
from testbed.standin.rig import Rig, driver_config, reaching

HOME = (0.0, 0.785398163, -3.141592654, 0.0, 0.0, 0.0)
SLOW = {"robot.velocity_limit": 3}
KNOWN = {"control.latency": 0.01}


@pytest.mark.parametrize(
    ("joint", "options"),
    [(1, {}), (4, {"latency": 0.04}), (0, {"sticks": True})],
    ids=["as holding begins", "a held joint", "hidden by friction"],
)
def test_a_reversed_motor_is_named_and_stopped_before_homing(joint, options):
    gain = np.where(np.arange(6) == joint, -1, 1)
    rig = Rig(driver_config(SLOW), gain=gain, **options)
    with pytest.raises(SessionError, match=rf"joint{joint + 1} .*against.* motor"):
        rig.execute(reaching(rig.problem))
    rig.run(0.3)
    assert rig.arm.taken_by == "brake" and not rig.arm.dq.any() and not rig.arm.violations
    assert rig.arm.top_speed < 3 and np.ptp(rig.path, axis=0).max() < 0.35


def test_with_the_latency_given_commissioning_finds_a_reversed_motor():
    rig = Rig(driver_config(KNOWN | SLOW), q=HOME, sticks=True, gain=(-1, 1, 1, 1, 1, 1))
    with pytest.raises(SessionError, match=r"joint1 .*against.* motor"):
        run(Session(rig.config), rig.execute)
    rig.run(0.3)
    assert rig.arm.taken_by == "brake" and rig.arm.top_speed < 3


@pytest.mark.parametrize(
    "flaws",
    [
        {"gain": 0.35, "friction": 0.5, "torque_rate": 10},
        {"gain": 3, "latency": 0.015},
        {"gain": 1, "latency": 0.05, "velocity_filter": 5},
    ],
)
def test_gain_delay_and_filter_are_measured_before_the_arm_goes_anywhere(flaws):
    rig = Rig(driver_config(SLOW), **flaws)
    rig.submit(reaching(rig.problem))
    rig.reach("homing")
    found, options = rig.controller.positioner.calibration, rig.arm.options
    assert np.median(found.gain) == pytest.approx(options.gain, rel=0.3)
    assert found.delay == pytest.approx(options.latency, abs=0.006)
    lag = 1 / (2 * np.pi * options.velocity_filter) if options.velocity_filter else 0
    assert found.velocity_lag == pytest.approx(lag, abs=0.004)
    assert rig.arm.top_speed < 1.5 and not rig.arm.violations


def test_an_arm_that_ignores_its_torque_goes_no_further():
    rig = Rig(driver_config({"control.gravity": "driver"}), compensates=True, gain=0, rate=200)
    with pytest.raises(SessionError, match="that torques reach it"):
        rig.execute(reaching(rig.problem))


def test_a_diverging_rollout_is_aborted_and_braked():
    rig = Rig(driver_config(KNOWN | SLOW), q=HOME)
    trial = reaching(rig.problem)
    rollout = rig.execute(replace(trial, gains=-trial.gains))
    assert rollout.spoiled[0] and rollout.cause[0] == Cause.DIVERGED
    assert not rollout.violated[0] and rig.arm.top_speed < 3
    assert np.abs(rig.arm.dq).max() < 0.05


@pytest.mark.parametrize("phase", ["holding", "executing"])
def test_a_passed_limit_aborts_a_rollout_and_otherwise_ends_the_session(phase):
    rig = Rig(driver_config(KNOWN | SLOW), q=HOME)
    rig.submit(reaching(rig.problem))
    rig.reach("executing")
    if phase == "holding":
        rig.run(until=lambda: rig.rollouts)
    rig.run(0.1)
    rig.arm.dq = rig.arm.dq + np.eye(6)[2] * 3.5  # a blow
    rig.run(until=lambda: rig.rollouts if phase == "executing" else rig.interlock.ended)
    if phase == "executing":
        rollout = rig.rollouts[0]
        assert (rollout.cause[0], rollout.culprit[0], rollout.violated[0]) == (Cause.LIMIT, 2, True)
    else:
        assert "joint3 passed a limit" in rig.interlock.ended


@pytest.mark.parametrize(("growth", "sustained"), [(0.5, True), (-8, False)])
def test_only_swings_that_do_not_die_away_are_counted(growth, sustained):
    swings = Swings(1)
    for time in np.arange(0, 0.6, 0.002):
        swings.update(time, np.exp(growth * time) * np.sin([30 * time]), least=0.1)
    assert swings.count[0] == (5 if sustained else 0)


def test_a_rehearsal_has_the_drivers_interface():
    rehearsal = {"control.driver": False, "sim.real_time": True}
    real, rehearsed = (Problem.from_config(driver_config(s)).arm.interface for s in ({}, rehearsal))
    assert real.hardware and rehearsed.hardware
    assert rehearsed.torque_rate == pytest.approx(real.torque_rate)
    assert Problem.from_config(Config.load("friction")).arm.interface.torque_rate is None


def test_the_push_that_lifted_a_load_does_not_throw_it_back_down():
    problem = Problem.from_config(driver_config())
    probe, up = Probe(problem.arm, np.eye(3), None), np.full(3, 0.1)
    lifting = [probe.friction(up, 0 * up, 0.01) for _ in range(100)][-1]
    assert (lifting > 10).all() and np.abs(probe.friction(-up, -up, 0.01)).max() < 1e-9
    np.testing.assert_allclose(probe.friction(up, up, 0.01), lifting)


def test_a_torque_that_the_manager_would_clamp_is_recorded_as_clamped(tmp_path):
    file, gain = tmp_path / "arm.urdf", 3.0
    soft = f'<safety_controller k_position="100" k_velocity="{gain}"/><limit'
    file.write_text(URDF.read_text().replace("<limit", soft, 1))
    rig = Rig(driver_config(KNOWN | {"robot.urdf": str(file)}), q=HOME, friction=0.2)
    rig.wiring.enforces_limits = True
    rollout = rig.execute(reaching(rig.problem))
    speeds = rollout.x[0, :-1, 3]
    shares = rollout.u[0, :, 0] / (gain * (rig.problem.robot.limits.velocity[0] - speeds))
    assert 0.98 < shares.max() < 1.02 and rollout.guarded.any()


@pytest.mark.parametrize(("speed", "grows"), [(0.0, True), (-0.5, False)])
def test_the_push_past_friction_does_not_pump_up_a_swing(speed, grows):
    rig = Rig(driver_config(KNOWN), q=HOME)
    rig.run(0.3)
    positioner = rig.controller.positioner
    probe = Probe(positioner.whole.arm, positioner.servo.inertia, None)
    positioner.target = positioner.sensors.q + 0.05
    positioner.sensors.dq[:] = speed
    positioner.approach(probe, 0.005)
    assert probe.breakaway.any() == grows
