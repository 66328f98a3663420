"""Real nodes on the stand-in driver, which runs in its own process."""

import signal
import sys
import time

import pytest

from pi2_ddp_ros import Config, learn
from testbed.standin.arm import JOINTS
from testbed.standin.faults import FAULTS, suffer
from testbed.standin.processes import Bench, wait_for
from testbed.standin.rig import SWITCHING, driver_config

pytestmark = pytest.mark.nodes

# A slower arm loop and long timeouts, so that a loaded machine causes no faults of its own.
PATIENT = {
    "control.state_timeout": 1.0,
    "control.startup_timeout": 60,
    "control.node_timeout": 20,
    "control.latency": 0.012,
    "control.disturbance": 5,
}
ARM = {"rate": 200, "q": (0.0, 0.785, -3.14, 0, 0, 0)}
MANAGED = ("controller killed", "states stop", "Ctrl-C")  # taken over by a holding controller


@pytest.fixture
def bench(tmp_path):
    with Bench(tmp_path) as bench:
        yield bench


@pytest.mark.parametrize("kind", FAULTS)
def test_each_fault_ends_with_the_arm_at_rest(bench, kind):
    special = {"control.node_timeout": 2} if "killed" in kind else {}
    # With no watchdog, the last torque acts until the takeover, so that must not wait for long.
    if kind == "controller killed" or kind.startswith("states"):
        special |= {"control.state_timeout": 0.4}
    if kind.startswith("arm"):
        special = {"control.disturbance": 0.15, "control.latency": None}
    failures, _ = suffer(
        bench,
        kind,
        3,
        phase="executing",
        settings=PATIENT | special,
        managed=kind in MANAGED,
        **ARM,
    )
    assert not failures, failures[0]


def test_the_operator_arms_confirms_pauses_resumes_and_stops(bench):
    bench.write(driver_config(PATIENT | {"control.confirm": True}))
    driver, operator = bench.driver(**ARM), bench.operator()
    controller, learner = bench.node("controller"), bench.node("learner")
    wait_for(lambda: operator.call("preview").success, "a preview")
    assert "rollout 1: 0.8 s from [0.0, 0.785, -3.142]" in operator.call("preview").message
    assert not operator.call("confirm").success
    controller.says("/controller/arm std_srvs/srv/Trigger")
    assert driver.order()["commands"] == 0
    operator.arm()
    operator.reach("confirming")
    assert not operator.call("release").success
    assert operator.call("confirm").success
    learner.says("rollout 1/")
    assert operator.call("pause").success
    operator.reach("holding")
    assert operator.call("resume").success
    operator.reach("confirming")
    assert operator.call("stop").success
    controller.says("the brake has taken over")
    assert controller.ends() == 0
    learner.ends()
    assert (bench.summary()["stop_reason"], bench.summary()["rollouts"]) == ("stopped", 1)
    assert driver.order()["taken_by"] == "brake"
    assert any(status.name == f"{bench.namespace}/controller" for status in operator.health)


@pytest.mark.parametrize("taker", ["brake", "holding controller", "operator"])
def test_the_arm_is_held_until_something_takes_over(bench, taker):
    flag = bench.folder / "switched"
    command = [sys.executable, "-c", "import os, sys; os.remove(sys.argv[1])", str(flag)]
    ways = {
        "brake": {},
        "holding controller": {"control.brake_service": None, "control.hold_command": command},
        "operator": {"control.brake_service": None},
    }
    bench.write(driver_config(PATIENT | ways[taker]))
    driver, operator = bench.driver(mass=1.6, **ARM), bench.operator()
    driver.order(fault="brake", works=False)
    controller = bench.node("controller")
    operator.arm()
    operator.reach("holding")
    controller.terminate()
    controller.says("Secure the arm, then")
    sent = driver.order()["commands"]
    wait_for(lambda: driver.order()["commands"] > sent + 50, "more commands")
    truth = driver.order()
    assert not truth["taken_by"] and truth["speed"] < 0.1
    if taker == "operator":
        assert operator.call("release").success
    else:
        flag.touch(), driver.order(fault="brake", works=True)
        controller.says(f"the {taker} has taken over")
    assert controller.ends() == 0


def test_a_rollout_counts_although_ctrl_c_comes_before_the_news_of_it(bench, as_background_job):
    bench.write(driver_config(PATIENT))
    _, operator = bench.driver(**ARM), bench.operator()
    _, learner = bench.node("controller"), bench.node("learner")
    wait_for(lambda: operator.call("preview").success, "a trial")
    learner.send_signal(signal.SIGSTOP)
    operator.arm()
    operator.reach("executing")
    learner.send_signal(signal.SIGINT), learner.send_signal(signal.SIGCONT)
    assert learner.ends() == 130
    assert (bench.summary()["stop_reason"], bench.summary()["rollouts"]) == ("interrupted", 1)


def test_nothing_moves_until_the_effort_controller_is_engaged(bench):
    command = [sys.executable, "-c", "import sys, time; time.sleep(1.5); sys.exit(3)"]
    bench.write(driver_config(PATIENT | {"control.engage_command": command}))
    driver, operator = bench.driver(**ARM | {"q": (0.5, 0.785, -3.14, 0, 0, 0)}), bench.operator()
    controller, learner = bench.node("controller"), bench.node("learner")
    wait_for(lambda: operator.call("preview").success, "a trial")
    operator.arm()
    assert controller.ends() == learner.ends() == 1
    assert "control.engage_command exited with 3" in learner.output
    truth = driver.order()
    assert truth["commands"] and truth["q"][0] == pytest.approx(0.5, abs=0.02)


def test_a_wrong_joint_order_is_refused_before_any_command(bench):
    bench.write(driver_config(PATIENT | {"control.joints": JOINTS}))
    driver, controller = bench.driver(**ARM), bench.node("controller")
    assert controller.ends() != 0
    assert "control.joints: expected the order of" in controller.output
    assert driver.order()["commands"] == 0


def test_without_check_order_the_joints_are_taken_as_given(bench):
    given = {"control.joints": JOINTS, "control.check_order": False, "control.watchdog": False}
    config = bench.write(driver_config(PATIENT | given | {"control.arms": [bench.namespace]}))
    bench.driver(**ARM)
    check = bench.command("check", config)
    assert check.ends() == 1
    assert f"takes torques for {', '.join(JOINTS)}," in check.output
    # It listens all the same, and the watchdog is all that it finds wanting.
    assert "FAIL  control.watchdog" in check.output and "Not ready: 1 failed" in check.output


def test_check_asks_the_arms_own_manager_whether_the_takeover_is_loaded(bench):
    config = bench.write(driver_config(PATIENT | SWITCHING | {"control.arms": [bench.namespace]}))
    bench.driver(managed=True, hold_state=None, compensates=True, **ARM)
    check = bench.command("check", config)
    assert check.ends() == 1
    assert f"{bench.namespace}/controller_manager cannot activate hold_controller" in check.output


def test_a_driver_needs_the_gravity_and_the_watchdog_stated(bench):
    command = bench.command("learn", "--set", "control.driver=true", "--out", bench.out)
    assert command.ends() == 2
    assert "control.gravity" in command.output and "control.watchdog" in command.output


def test_check_commands_nothing_and_finds_a_second_commander(bench):
    config = bench.write(driver_config(PATIENT | {"control.arms": [bench.namespace]}))
    driver = bench.driver(**ARM | {"velocities": False, "split": True})
    check = bench.command("check", config)
    assert check.ends() == 0, check.output
    for words in ("joint3, joint6, joint1", "at 200 Hz", "will be estimated", "Ready"):
        assert words in check.output
    assert driver.order()["commands"] == 0
    driver.order(fault="rival")
    check = bench.command("check", config)
    assert check.ends() == 1
    assert "teleop already publishes" in check.output


def test_arming_waits_until_any_other_commander_has_announced_itself(bench):
    bench.write(driver_config(PATIENT))
    _, operator = bench.driver(**ARM), bench.operator()
    began = time.monotonic()
    bench.node("controller")
    operator.arm()
    assert time.monotonic() - began > 3  # the usual period of DDS's announcements


def test_check_names_what_is_missing(bench):
    quick = {"control.arms": [bench.namespace], "control.startup_timeout": 1}
    check = bench.command("check", bench.write(driver_config(quick)))
    assert check.ends() == 1
    for words in ("does not listen on", "have not arrived", "nothing offers"):
        assert words in check.output


def test_play_takes_a_simulated_policy_to_the_arm(bench):
    result = learn(Config.load("friction", {"control.torque_rate": 10}), out=bench.out)
    again = bench.command("play", bench.out)
    config = bench.write(driver_config(PATIENT | {"control.arms": [bench.namespace]}))
    driver, operator = bench.driver(**ARM), bench.operator()
    assert again.ends() == 0 and f"cost {result.cost:,.0f}" in again.output
    play = bench.command("play", bench.out, config)
    operator.arm()
    play.ends()
    truth = driver.order()
    assert "rollout 1: " in play.output and not truth["violations"]
    assert "cut short" in play.output or truth["q"][:3] == pytest.approx([0.7, 0.2, -2.4], abs=0.2)
    elsewhere = bench.command("play", bench.out, "--set", "task.start=[0.5, 0.785, -3.14]")
    assert elsewhere.ends() == 2 and "expected it to start at rest" in elsewhere.output
