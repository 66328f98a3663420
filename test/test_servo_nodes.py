"""Arms with a servo over ROS: the simulator node, and the stand-in's trajectory controller."""

import numpy as np
import pytest

from pi2_ddp_ros import Config, ConfigError, learn
from pi2_ddp_ros.results.compatibility import require_same_servo
from pi2_ddp_ros.results.journal import Journal
from pi2_ddp_ros.ros import local
from testbed.standin.jtc_rig import servo_config
from testbed.standin.processes import Bench, wait_for

pytestmark = pytest.mark.nodes

PATIENT = {"control.node_timeout": 30, "control.startup_timeout": 60}
# In real time: two rollouts, and timeouts that a loaded machine does not trip.
BRIEF = PATIENT | {"control.state_timeout": 1.0, "control.homing_speed": 0.6}
BRIEF |= {"learner.max_rollouts": 2}
ARM = {"rate": 200, "payload": 1, "q": (0.0, 0.785, -3.14, 0, 0, 0)}


@pytest.fixture
def bench(tmp_path):
    with Bench(tmp_path) as bench:
        yield bench


@pytest.mark.parametrize("interface", ["impedance", "position"])
def test_lockstep_gives_the_policy_of_a_run_without_ros(interface):
    settings = {"control.interface": interface, "learner.max_rollouts": 4}
    config = Config.load("noisy", PATIENT | settings)
    over_ros, without = local.learn(config), learn(config)
    assert over_ros.policy.set_points is not None
    for name, values in over_ros.policy.arrays().items():
        np.testing.assert_array_equal(values, getattr(without.policy, name))
    assert (over_ros.cost, over_ros.rollouts) == (without.cost, without.rollouts)


def test_a_rehearsal_in_real_time():
    flaws = {"sim.real_time": True, "sim.rate": 100, "sim.latency": 0.01, "sim.drop_rate": 0.05}
    result = local.learn(Config.load("friction", BRIEF | flaws | {"control.interface": "position"}))
    assert result.rollouts == 2 and result.misses[0].error < 0.05


def test_check_and_play_take_the_gains_from_the_driver(bench):
    driver, operator = bench.driver(interface="effort", **ARM), bench.operator()
    config = bench.write(servo_config("impedance", BRIEF | {"control.arms": [bench.namespace]}))
    checking = bench.command("check", config)
    gains = {"control.stiffness": [1500, 2000, 800], "control.damping": [90, 120, 40]}
    simulated = Config.load("friction", {"control.interface": "impedance"} | gains)
    learn(simulated, out=bench.out)
    stiffer = simulated.override({"control.stiffness": 3000})
    with pytest.raises(ConfigError, match=r"was learned under \[1500"):
        require_same_servo(Journal(bench.out).setup["settings"], stiffer.settings())
    assert checking.ends() == 0 and "stiffness [1500.0, 2000.0, 800.0]" in checking.output
    assert "it is active" in checking.output and driver.order()["commands"] == 0

    playing = bench.command("play", bench.out, config)
    operator.arm()
    assert playing.ends() == 0
    truth = driver.order()
    assert truth["q"][:3] == pytest.approx(simulated.task.goal[:3], abs=0.02)
    assert not truth["violations"]


def test_a_killed_controller_leaves_the_arm_at_rest(bench):
    config = servo_config("impedance", BRIEF | {"control.node_timeout": 2})
    bench.write(config)
    driver, operator = bench.driver(interface="effort", **ARM), bench.operator()
    controller, learner = bench.node("controller"), bench.node("learner")
    operator.arm()
    operator.reach("executing")
    wait_for(lambda: driver.order()["q"][0] > 0.05, "the rollout")
    controller.kill()
    assert learner.ends() == 1
    assert "which ends at rest" in learner.output and "No limit passed" not in learner.output
    assert Journal(bench.out).setup["settings"]["control.damping"] == [90, 120, 40]
    wait_for(lambda: driver.order()["speed"] < 0.02, "a standstill")
    truth = driver.order()
    assert truth["q"][:3] == pytest.approx(config.task.goal[:3], abs=0.04)
    assert not truth["violations"]
