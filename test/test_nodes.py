"""The three nodes in lockstep, as real processes on the loopback address."""

import os
import signal
import time
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.policy_file import load_policy
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.results.journal import Journal
from pi2_ddp_ros.ros import local
from pi2_ddp_ros.ros.process.participant import without_type_lookup
from pi2_ddp_ros.ros.process.runtime import every
from pi2_ddp_ros.ros.wire import messages, topics
from testbed.standin.processes import Bench, Driver, Process, wait_for
from testbed.standin.rig import reaching

pytestmark = pytest.mark.nodes

PATIENT = {"control.node_timeout": 30, "control.startup_timeout": 60}
MEETING = 7  # s in which nodes meet even if DDS needs two announcements, at its usual period
MODEL_FREE = {"learner.algorithm": "pi2_ddp", "learner.max_rollouts": 34}
ENDLESS = MODEL_FREE | {"learner.max_rollouts": 100_000}


@pytest.fixture
def bench(tmp_path):
    with Bench(tmp_path) as bench:
        yield bench


def assert_same(ours, theirs):
    for name, values in vars(ours).items():
        np.testing.assert_array_equal(values, getattr(theirs, name))


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("paper", {}),
        ("noisy", {}),
        ("noisy", MODEL_FREE),
        ("paper", MODEL_FREE | {"control.arms": ["a", "b"]}),
    ],
)
def test_ros_gives_the_policy_of_a_run_without(task, settings):
    config = Config.load(task, PATIENT | settings | {"learner.seed": 3})
    over_ros, without = local.learn(config), learn(config)
    assert_same(over_ros.policy, without.policy)
    assert (over_ros.cost, over_ros.rollouts) == (without.cost, without.rollouts)
    assert (over_ros.goal_reached, over_ros.chance) == (without.goal_reached, without.chance)


@pytest.mark.parametrize(
    ("order", "settings"),
    [
        (("learner", "simulator", "controller"), {}),
        (("controller", "learner", "simulator"), MODEL_FREE),
    ],
)
def test_separate_processes_start_in_any_order(bench, order, settings):
    config = Config.load("paper", PATIENT | settings)
    bench.write(config)
    processes = []
    for name in order:
        processes.append(bench.node(name, **{"learner.seed": 5}))
        processes[-1].says(f"running in namespace {bench.namespace}")
    assert [process.ends() for process in processes] == [0, 0, 0]
    expected = learn(config.override({"learner.seed": 5})).policy
    assert_same(load_policy(bench.out).policy, expected)


@pytest.mark.parametrize("victim", ["learner", "controller", "simulator"])
def test_a_dead_node_is_named_and_the_rest_end(bench, victim):
    bench.write(Config.load("paper", PATIENT | ENDLESS | {"control.node_timeout": 2}))
    nodes = {name: bench.node(name) for name in ("simulator", "controller", "learner")}
    nodes["learner"].says("rollout 1/")
    nodes.pop(victim).kill()
    codes = {name: node.ends() for name, node in nodes.items()}
    witness = "controller" if victim == "learner" else "learner"
    assert codes[witness] == 1
    assert f"the {victim} node has died" in nodes[witness].output
    assert not any("Traceback" in node.output for node in nodes.values())
    if victim != "learner":
        assert bench.summary()["rollouts"] >= 1 and load_policy(bench.out)


@pytest.mark.parametrize(
    ("missing", "present"), [("controller", "simulator"), ("simulator", "controller")]
)
def test_a_node_that_never_appears_is_named_and_the_rest_end(bench, missing, present):
    bench.write(Config.load("paper", {"control.startup_timeout": MEETING}))
    other = bench.node(present)
    other.says("running in namespace")
    learner = bench.node("learner", **PATIENT if missing == "simulator" else {})
    assert learner.ends() == 1
    assert f"the {missing} node never appeared" in learner.output
    assert other.ends() == (present == "controller")


def test_a_trial_that_is_not_taken_is_sent_again_and_then_reported(bench):
    bench.write(Config.load("paper", PATIENT | {"control.startup_timeout": MEETING}))
    heard = []

    def as_deaf_controller(node):
        beats = topics.CONTROLLER_STATUS.publisher(node)
        every(node, 0.1, lambda: beats.publish(DiagnosticStatus(hardware_id="deaf")))
        topics.TRIAL[2].subscribe(node, lambda start: heard.append(start.header.frame_id))

    bench.operator(as_deaf_controller)
    learner = bench.node("learner")
    assert learner.ends() == 1
    assert len(heard) > 1 and f"trial {heard[0]} or its rollout did not get" in learner.output


@pytest.mark.parametrize("real_time", [False, True])
def test_ctrl_c_saves_and_leaves_no_process(bench, as_background_job, real_time):
    slow = {"sim.real_time": real_time, "sim.rate": 200, "control.state_timeout": 3}
    config = bench.write(Config.load("paper", PATIENT | ENDLESS | slow))
    command = bench.command("learn", config, "--out", bench.out)
    command.says("rollout 1/")
    with open(f"/proc/{command.pid}/task/{command.pid}/children") as listing:
        children = listing.read().split()
    os.killpg(command.pid, signal.SIGINT)
    assert command.ends() == 130
    assert "Traceback" not in command.output
    assert bench.summary()["stop_reason"] == "interrupted"
    assert len(children) == 2 * real_time
    assert not any(os.path.exists(f"/proc/{child}") for child in children)


def test_a_controller_that_cannot_keep_up_is_not_taken_for_dead(bench):
    script = """
import time
from pi2_ddp_ros.control.realtime.servo import Servo
from pi2_ddp_ros.ros.controller import main
quick = Servo.update_inertia
Servo.update_inertia = lambda *arguments: (time.sleep(0.006), quick(*arguments))
main()
"""
    slow = {"sim.real_time": True, "control.state_timeout": 3, "control.latency": 0.007}
    config = bench.write(Config.load("paper", PATIENT | slow | {"control.node_timeout": 3}))
    _, learner = bench.node("simulator"), bench.node("learner")
    arguments = "--ros-args", "-r", f"__ns:={bench.namespace}", "-p", f"config:={config}"
    bench.enter_context(Process("-c", script, *arguments))
    learner.says("rollout 1/")


def test_two_simulators_in_real_time_share_a_generation(bench):
    flaws = {"sim.latency": 0.005, "sim.jitter": 0.002, "sim.drop_rate": 0.02, "sim.rate": 100}
    arms = {"sim.real_time": True, "control.arms": ["a", "b"], "control.gravity": "controller"}
    patient = PATIENT | {
        "control.state_timeout": 3,
        "control.latency": 0.006,
        "control.disturbance": 5,
    }
    short = MODEL_FREE | {"learner.samples": 2, "learner.max_rollouts": 6}
    config = bench.write(Config.load("paper", flaws | arms | patient | short))
    command = bench.command("learn", config, "--out", bench.out)
    assert command.ends() == 0
    assert 2 in [len(batch.rollouts) for batch in Journal(bench.out).batches()]


def test_a_simulation_never_reaches_a_driver_under_the_usual_names(bench, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(os.getpid() % 90 + 10))
    with Driver("/") as driver:
        driver.order()
        absolute = "control.effort_controller=/effort_controller"
        assert bench.command("learn", "--out", bench.out, "--set", absolute).ends() == 0
        assert driver.order()["commands"] == 0


@pytest.mark.parametrize(("real_time", "late"), [(False, False), (False, True), (True, True)])
def test_a_simulation_forced_into_a_drivers_namespace_stays_silent(bench, real_time, late):
    slow = {"sim.real_time": real_time, "sim.rate": 200, "control.state_timeout": 3}
    apart = {"control.joint_states": "simulated_states", "control.latency": 0.005}
    bench.write(Config.load("paper", PATIENT | ENDLESS | slow | apart))
    driver = None if late else bench.driver()
    learner, *others = (bench.node(name) for name in ("learner", "controller", "simulator"))
    if late:
        learner.says("rollout 1/")
        driver = bench.driver()
    assert learner.ends() == 1
    assert "this session is simulated" in learner.output
    assert [node.ends() for node in others] == [1, 0]
    assert driver.order()["commands"] == 0


@pytest.mark.parametrize(
    "profiles",
    [
        '<profiles><participant profile_name="other"><rtps/></participant></profiles>',
        '<dds><profiles><participant profile_name="mine" is_default_profile="true"><rtps>'
        "<propertiesPolicy><properties><property><name>mine</name><value>1</value></property>"
        "</properties></propertiesPolicy></rtps></participant></profiles></dds>",
    ],
)
def test_type_lookup_is_turned_off_beside_the_users_own_profile(tmp_path, profiles):
    path = tmp_path / "profiles.xml"
    path.write_text(profiles)
    amended = without_type_lookup(str(path))
    root = ElementTree.fromstring(amended)
    (default,) = root.iterfind(".//participant[@is_default_profile='true']")
    properties = default.iterfind("rtps/propertiesPolicy/properties/property")
    assert [e.text for e in [*properties][-1]] == ["fastdds.type_propagation", "disabled"]
    kept = {e.get("profile_name") or e.text for e in ElementTree.fromstring(profiles).iter()}
    assert kept < {e.get("profile_name") or e.text for e in root.iter()}
    path.write_text(chosen := amended.replace("disabled", "enabled"))
    assert without_type_lookup(str(path)) == chosen


def test_the_participant_outlives_its_nodes_and_a_hung_exit_is_cut_short(bench):
    script = """
import atexit, ctypes, pathlib
from pi2_ddp_ros.ros.process.runtime import Runtime, leave
with Runtime() as runtime:
    runtime.node("brief")
print(*map(pathlib.Path.read_text, pathlib.Path("/proc/self/task").glob("*/comm")))
atexit.register(ctypes.PyDLL(None).sleep, 600)  # with the GIL, as Fast DDS does
leave(7)
"""
    process = bench.enter_context(Process("-c", script))
    assert process.ends() == 7
    assert "dds.ev" in process.output and "dds.tls" not in process.output  # no type lookup


def test_a_profile_that_cannot_be_read_is_refused(bench, monkeypatch):
    bench.write(Config.load("paper"))
    monkeypatch.setenv("FASTDDS_DEFAULT_PROFILES_FILE", str(bench.folder / "absent.xml"))
    node = bench.node("simulator")
    assert node.ends() == 2
    assert "FASTDDS_DEFAULT_PROFILES_FILE: expected a file of DDS profiles" in node.output


@pytest.mark.parametrize(
    ("parameters", "code", "words"),
    [
        ({"learner.sed": 1}, 2, "did you mean learner.seed"),
        ({"use_sim_time": True}, 1, "nothing publishes /clock"),
    ],
)
def test_bad_parameters_get_one_message(bench, parameters, code, words):
    bench.write(Config.load("paper"))
    node = bench.node("simulator", **parameters)
    assert node.ends() == code
    assert words in node.output and "Traceback" not in node.output


def test_the_controller_trusts_no_learner(bench):
    config = Config.load("paper", PATIENT)
    problem, replies, publishers = Problem.from_config(config), [], []
    bench.write(config)

    def as_learner(node):
        beats = topics.LEARNER_STATUS.publisher(node)
        every(node, 0.1, lambda: beats.publish(DiagnosticStatus(hardware_id="ours")))
        publishers.extend(topic.publisher(node) for topic in topics.TRIAL)
        topics.ROLLOUT[0].subscribe(node, lambda reply: replies.append(reply.header.frame_id))

    def send(trial, tag, parts=3):
        for publisher, part in zip(
            publishers[:parts], messages.to_trial(problem, trial, tag), strict=False
        ):
            publisher.publish(part)
        time.sleep(0.2)

    bench.operator(as_learner), bench.node("simulator")
    controller, trial = bench.node("controller"), reaching(problem)
    send(trial, "ours/1")
    wait_for(lambda: replies, "a rollout")
    for tag, parts in [("ours/1", 3), ("ours/0", 3), ("theirs/2", 3), ("ours/3", 2), ("ours/4", 3)]:
        send(trial, tag, parts)
    wait_for(lambda: len(replies) > 1, "another rollout")
    send(replace(trial, gains=np.nan * trial.gains), "ours/5")
    assert controller.ends() == 1
    assert "expected finite numbers in gains" in controller.output
    assert replies == ["ours/1", "ours/4"]


def test_another_node_can_measure_the_cost(bench, monkeypatch):
    config = Config.load("paper", PATIENT | MODEL_FREE | {"learner.max_rollouts": 1})
    monkeypatch.setattr(local, "fresh_namespace", lambda: bench.namespace)
    figures = []

    def as_scorer(node):
        costs = topics.MEASURED_COST.publisher(node)
        tags = []
        topics.ROLLOUT[0].subscribe(node, lambda rollout: tags.append(rollout.header.frame_id))
        every(
            node, 0.05, lambda: tags and costs.publish(messages.to_array(np.array([7e9]), tags[-1]))
        )
        topics.FIGURES["best_cost"].subscribe(node, lambda figure: figures.append(figure.data))

    bench.operator(as_scorer)
    measured = config.override({"terms.measured.type": "measured"})
    result = local.learn(measured, on_batch=lambda *_: wait_for(lambda: figures, "progress"))
    assert figures == [result.cost] == [pytest.approx(learn(config).cost + 7e9)]
