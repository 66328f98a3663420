"""The simulator on its own clock."""

import numpy as np
import pytest

from pi2_ddp_ros import Config
from pi2_ddp_ros.plants import Simulator
from pi2_ddp_ros.plants.free_running import FreeRunningArm
from pi2_ddp_ros.problem import Problem


def started(settings):
    config = Config.load("friction", settings)
    return FreeRunningArm(Problem.from_config(config), config), config


def drive(arm, torque, seconds):
    states = []
    for _ in range(round(seconds / arm.period)):
        arm.command(arm.time, np.array(torque, float))
        states.append(arm.step())
    return states


def test_it_is_the_lockstep_plant_but_for_its_latency():
    arm, config = started({"sim.latency": 0.01})
    start = arm.x.copy()
    assert drive(arm, [40, 0, 0], 0.01)[-1] == pytest.approx(start)
    expected = Simulator(arm.robot, config).advance(start[None], np.array([[40.0, 0, 0]]))[0]
    assert drive(arm, [40, 0, 0], 0.02)[-1] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("gravity", "falls"), [(None, False), ("driver", False), ("controller", True)]
)
def test_gravity(gravity, falls):
    arm, _ = started({"control.gravity": gravity})
    assert (np.abs(drive(arm, [0, 0, 0], 0.1)[-1][3:]).max() > 0.1) == falls


def test_hard_stops_are_the_urdfs_and_the_watchdog_brakes():
    arm, _ = started({"robot.upper_limit": [1, 1, -2], "sim.initial": [2.7, 0.8, -3.1]})
    assert drive(arm, [90, 0, 0], 0.3)[-1][0] == pytest.approx(2.7925, abs=1e-4)
    arm.command(arm.time, np.array([-40.0, 0, 0]))
    speeds = [arm.step()[3] for _ in range(300)]
    assert speeds[200] < -0.5 and speeds[-1] == 0


def test_messages_are_lost_and_positions_come_in_steps():
    arm, _ = started({"sim.drop_rate": 0.3, "sim.encoder_step": 1e-3, "sim.jitter": 0.004})
    states = np.array([x for x in drive(arm, [40, 0, 0], 0.6) if x is not None])
    assert 180 < len(states) < 240
    counts = states[:, :3] / 1e-3
    assert counts == pytest.approx(counts.round()) and len(set(counts[:, 0].round())) > 20
