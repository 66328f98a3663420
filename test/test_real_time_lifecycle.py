"""Arming, engaging, stalls and handing over, on the stand-in's simulated clock."""

import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from pi2_ddp_ros.control.realtime.actions import Program
from pi2_ddp_ros.control.realtime.phase import TRANSITIONS, Phase
from pi2_ddp_ros.control.realtime.sources import Reading
from pi2_ddp_ros.control.realtime.switching import parse_switch
from testbed.standin.manager import EFFORT, HOLD
from testbed.standin.rig import SWITCH, SWITCHING, Rig, driver_config, reaching

HOME = (0.0, 0.785398163, -3.141592654, 0.0, 0.0, 0.0)
KNOWN = {"control.latency": 0.01}
NO_TAKEOVER = {"control.brake_service": None}


def managed(settings=None, **options):
    config = driver_config(KNOWN | SWITCHING | (settings or {}))
    return Rig(config, **{"managed": True, "q": HOME} | options)


def midway(rig):
    rig.submit(reaching(rig.problem))
    rig.reach("executing")
    rig.run(0.3)
    return rig


def assert_held(rig):
    rig.run(1.0)
    assert rig.arm.taken_by == "holding controller"
    assert np.abs(rig.arm.dq).max() < 0.05 and not rig.arm.violations


def test_a_session_goes_through_the_documented_phases():
    rig, phases = Rig(driver_config(SWITCHING), managed=True), [Phase.WAITING]
    rig.submit(reaching(rig.problem))
    while rig.phase != "finished":
        rig.tick()
        phases += [rig.phase] if rig.phase != phases[-1] else []
        if rig.rollouts:
            rig.interlock.end("done", failed=False)
    expected = "waiting braking measuring homing settling executing retreating holding finished"
    assert phases == expected.split()
    assert all(b in TRANSITIONS[a] for a, b in pairwise(phases[2:]))
    assert rig.arm.manager.switches == 2 and not rig.interlock.failed
    assert_held(rig)


def test_a_phase_that_cannot_follow_is_an_error():
    rig = Rig(armed=False)
    with pytest.raises(RuntimeError, match="executing cannot follow waiting"):
        rig.controller._enter(Phase.EXECUTING)


def test_the_arm_does_not_sag_when_it_is_engaged():
    rig = managed(friction=0.1)
    rig.run(0.5)
    assert rig.interlock.engaged and not rig.arm.taken_by
    assert np.abs(np.array(rig.path) - HOME).max() < 0.002


def test_a_switch_that_has_happened_already_counts_as_done():
    rig = managed(armed=False, compensates=True, settings={"control.gravity": "driver"})
    assert not rig.arm.switch([EFFORT], [HOLD], asap=True)
    rig.interlock.armed = True
    rig.run(until=lambda: rig.interlock.engaged)
    assert not rig.arm.switch([HOLD], [EFFORT], asap=True)
    rig.interlock.end("done")
    rig.run(0.5, until=lambda: rig.phase == "finished")
    assert "has taken over" in rig.lifecycle.advice("")


def test_a_holding_controller_that_is_not_loaded_prevents_arming():
    rig = managed(armed=False, hold_state=None)
    assert "cannot activate hold_controller, which is not loaded" in rig.lifecycle.objection()


def test_the_effort_controller_stays_active_if_the_holding_one_cannot_start():
    rig = managed()
    rig.run(until=lambda: rig.interlock.engaged)
    rig.arm.manager.states[HOLD] = "unconfigured"
    rig.interlock.end("done")
    rig.run(0.5)
    assert rig.phase == "holding" and rig.arm.manager.states[EFFORT] == "active"
    assert "is unconfigured" in rig.lifecycle.advice("")
    assert not rig.lifecycle.release() and rig.phase == "finished"


def test_nothing_moves_or_is_claimed_through_an_inactive_controller():
    rig = managed({"control.engage_command": []})
    rig.submit(reaching(rig.problem))
    rig.run(0.3)
    rig.arm.manager.target = rig.arm.manager.target + 0.03  # the holding controller is jogged
    rig.run(0.5)
    assert rig.phase == "holding" and "is not active" in rig.lifecycle.advice("")
    rig.interlock.pause("by the operator")
    before = rig.arm.q
    rig.arm.switch([EFFORT], [HOLD], asap=True)
    rig.run(0.5)
    assert rig.arm.q == pytest.approx(before, abs=0.01)
    rig.interlock.paused = ""
    rig.reach("homing")
    rig.arm.switch([HOLD], [EFFORT], asap=True)
    rig.reach("finished")
    assert rig.interlock.ended == "/effort_controller was deactivated"


def test_the_takeover_follows_lost_states_at_once():
    rig = midway(managed())
    rig.arm.inject("stop")
    rig.run(0.15, until=lambda: rig.arm.taken_by)
    assert_held(rig)
    assert rig.phase == "finished" and rig.controller.unwatched > 0.1


def test_the_learner_hands_the_arm_over_when_the_controller_dies():
    rig = midway(managed())
    rig.stall(np.inf)
    rig.run(0.2, until=lambda: rig.arm.taken_by)
    assert_held(rig)
    assert rig.backup.outcome() == "the holding controller has taken over"


def test_the_learner_says_when_its_takeover_fails():
    rig = Rig(q=HOME)
    rig.reach("holding")
    rig.wiring.brake_works = False
    rig.stall(np.inf)
    rig.run(0.6)
    assert "the brake refused" in rig.backup.outcome() and not rig.backup.busy


def test_the_controller_ends_once_its_driver_has_gone():
    rig = managed({"control.node_timeout": 0.3})
    rig.reach("holding")
    rig.arm.inject("stop")
    rig.wiring.present = False
    rig.run(0.6, until=lambda: rig.phase == "finished")
    assert "has restarted or gone" in rig.interlock.ended
    assert not rig.lifecycle.handover.under_way


@pytest.mark.parametrize(("seconds", "beyond"), [(1, False), (1, True), (5, True)])
def test_after_a_stall_a_resting_arm_stays_at_rest(seconds, beyond):
    """The arm is left elsewhere, and the states that queued up meanwhile are read first."""
    limits = {"robot.upper_limit": [0.8, 1.0, -2.3], "robot.velocity_limit": 3}
    rig = midway(Rig(driver_config(KNOWN | NO_TAKEOVER | limits), q=HOME))
    rig.interlock.pause("by the operator")
    rig.run(0.01)
    arm, old = rig.arm, [Reading(*rig.arm.step()[0]) for _ in range(20)]
    arm.time += seconds
    arm.q, arm.dq = np.array([1.2 if beyond else 0.6, 0.2, -2.6, 0, 0, 0]), np.zeros(6)
    arm.command(rig.controller.manoeuvres.whole.robot.gravity(arm.q)[arm.order], 0)
    before, first = arm.q, len(rig.path)
    assert not any(rig.lifecycle.sense(arm.time - 1e-3 + 1e-5 * i, r) for i, r in enumerate(old))
    rig.run(0.6)
    assert np.abs(np.array(rig.path[first:]) - before).max() < 0.01
    assert rig.controller.unwatched == pytest.approx(seconds, abs=0.1)
    assert rig.rollouts[0].spoiled[0]


def test_commands_that_come_40_ms_apart_spoil_the_rollout():
    rig = midway(Rig(driver_config(KNOWN), q=HOME))
    rig.stall(0.039)  # neither the states that are lost nor those that are late span 33 ms
    rig.run(until=lambda: rig.rollouts)
    assert rig.rollouts[0].spoiled[0] and "a gap of 0.04 s" in rig.controller.spoiled
    assert rig.interlock.may_move and not rig.controller.unwatched


def test_exact_sensors_at_rest_do_not_hide_the_true_cause():
    walled_in = {
        "robot.lower_limit": [-2, 0.78, -3.15],
        "robot.upper_limit": [2, 0.79, -3.13],
        "task.goal": [0.5, 0.785, -3.14],
        "terms.ball": {"type": "sphere", "center": [0.31, -0.53, 0.66], "radius": 0.1},
    }
    exact = {"position_noise": 0, "velocity_noise": 0, "sticks": True, "encoder": 5e-5}
    rig = Rig(driver_config(KNOWN | walled_in), q=(-1.6, *HOME[1:]), **exact)
    rig.run(until=lambda: rig.controller.sensors.unchanging)
    rig.submit(reaching(rig.problem))
    rig.run(until=lambda: rig.interlock.ended)
    assert "found no way" in rig.interlock.ended


def test_only_a_switch_that_is_wholly_understood_is_taken_from_the_command():
    words = [*SWITCH, "--activate", "a", "b", "--deactivate", "c", "-c", "/left/manager"]
    assert parse_switch(words) == (["a", "b"], ["c"], "/left/manager")
    assert parse_switch([*words, "--ros-args", "-r", "__ns:=/left"]) is None
    assert parse_switch(["ssh", "robot", *words]) is None


def test_a_program_is_told_its_arm_and_does_not_outlive_the_controller(tmp_path):
    script = "echo $$ $ARM > $0; exec sleep 60"
    note = tmp_path / "note"
    program = Program("setting", ("sh", "-c", script, str(note)), {"ARM": "/left"})
    while not (note.exists() and note.read_text()):
        assert program.poll(0.0) is None
        time.sleep(0.01)
    pid, arm = note.read_text().split()
    program.cancel()
    while (status := Path(f"/proc/{pid}/cmdline")).exists() and status.read_bytes():
        time.sleep(0.01)
    assert arm == "/left"


def test_homing_speed_sets_how_fast_the_arm_goes_home():
    def top_speed(share):
        config = driver_config(KNOWN | {"control.homing_speed": share})
        rig = Rig(config, q=(-0.25, *HOME[1:]))
        rig.submit(reaching(rig.problem))
        rig.reach("settling")
        return rig.arm.top_speed

    assert top_speed(0.1) == pytest.approx(0.1 * 3, rel=0.3)
    assert top_speed(0.2) == pytest.approx(0.2 * 3, rel=0.3)


def test_start_tolerance_sets_how_near_the_start_a_rollout_begins():
    def start_error(tolerance):
        config = driver_config(KNOWN | {"control.start_tolerance": tolerance})
        rig = Rig(config, q=(0.03, *HOME[1:]), mass=1.6)
        rig.submit(reaching(rig.problem))
        rig.reach("executing")
        return np.abs(rig.arm.q - HOME)[:3].max()

    assert start_error(0.0005) < 0.0005 < start_error(0.05)


@pytest.mark.parametrize("retreat", [0, 0.15])
def test_retreat_sets_how_far_the_arm_backs_off(retreat):
    rig = midway(Rig(driver_config(KNOWN | {"control.retreat": retreat}), q=HOME))
    rig.run(0.65)
    first = len(rig.path) - 1
    rig.run(until=lambda: rig.rollouts)
    assert np.ptp(rig.path[first:], axis=0)[:3] == pytest.approx(retreat, abs=0.025)
