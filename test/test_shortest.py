"""`task.duration: shortest`: finding it, and sessions whose rollouts differ in length."""

import json
from itertools import combinations

import numpy as np
import pytest
from task_helpers import problem_of, refusal

from pi2_ddp_ros import Config, Output, learn, play
from pi2_ddp_ros.learners.pace import Pace
from pi2_ddp_ros.policy import Policy, Trials
from pi2_ddp_ros.safety.admission import admit
from testbed.plants import Arm

SHORTEST = {"task.duration": "shortest", "cost": dict.fromkeys(("terminal", "state", "effort"))}
VIA_POINTS = {
    "terms.via_10": {"type": "via_point", "joints": [0.6, 0.7, -2.9]},
    "terms.via_9": {"type": "via_point", "joints": [-0.2, 0.6, -3.0]},
}


def test_it_takes_the_time_that_the_limits_dictate():
    speed, acceleration = 1.5, 6.0
    limits = {"robot.velocity_limit": speed, "robot.acceleration_limit": acceleration}
    result = learn(Config.load("paper", SHORTEST | limits | {"task.hold": 0.1}))
    way = np.abs(result.problem.goal - result.problem.start).max()
    trapezoid = way / speed + speed / acceleration
    assert result.goal_reached and not result.limit_violations
    assert result.problem.steps == len(result.policy.u_ff)
    assert 0.99 * trapezoid < result.problem.task.arrival * result.problem.dt < 1.07 * trapezoid


def test_via_points_are_passed_in_the_order_of_their_names():
    result = learn(Config.load("paper", SHORTEST | VIA_POINTS))
    q = result.policy.x_ref[:, :3]
    first, second = (
        np.abs(q - VIA_POINTS[f"terms.via_{k}"]["joints"]).max(axis=1) for k in (9, 10)
    )
    assert result.goal_reached and max(first.min(), second.min()) < 0.005
    assert first.argmin() < second.argmin() < len(q) - 1 < 40


def test_a_via_point_keeps_a_time_that_it_is_given():
    via = {"terms.late": {"type": "via_point", "time": 1.2, "joints": [0.6, 0.7, -2.9]}}
    result = learn(Config.load("paper", SHORTEST | via | {"task.dt": 0.04}))
    assert result.goal_reached and 30 < len(result.policy.u_ff) < 38
    assert np.abs(result.policy.x_ref[30, :3] - [0.6, 0.7, -2.9]).max() < 0.005


@pytest.mark.parametrize("seed", range(3))
def test_the_passing_steps_are_the_cheapest_in_order(seed):
    term = problem_of("paper", SHORTEST | VIA_POINTS).task.lasting(8).cost.terms["via-points"]
    x = np.random.default_rng(seed).normal(size=(9, 6))
    (first,), (second,) = term.via_points
    costs = {
        (i, j): first.costs_at(x)[i] + second.costs_at(x)[j]
        for i, j in combinations(range(1, 9), 2)
    }
    assert tuple(term.passing_steps(x)) == min(costs, key=costs.get)


def test_a_session_is_resumed_played_and_remembered(tmp_path):
    config = Config.load("paper", SHORTEST)
    whole = learn(config, plant=Arm(config))
    learn(config.override({"learner.max_rollouts": 2}), plant=Arm(config), out=tmp_path / "out")
    resumed = learn(config, plant=Arm(config), out=Output(tmp_path / "out", resume=True))
    steps = len(whole.policy.u_ff)
    assert resumed.goal_reached and len(resumed.policy.u_ff) == steps < 25

    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["duration"] == pytest.approx(steps * config.task.dt)
    playback = play(tmp_path / "out", plant=Arm(config))
    assert playback.within_tolerances and len(playback.u) == steps
    assert learn(Config.load("paper", {"learner.memory": [str(tmp_path / "out")]})).goal_reached


@pytest.mark.parametrize("interface", ["position", "impedance"])
def test_an_arm_with_a_servo_gets_quicker_too(interface):
    servo = {"control.interface": interface}
    if interface == "impedance":
        servo |= {"control.stiffness": 3000, "control.damping": 200}
    result = learn(Config.load("paper", SHORTEST | servo))
    assert result.goal_reached and not result.limit_violations
    assert len(result.policy.u_ff) < 35


def test_a_duration_that_fails_twice_is_ruled_out():
    pace = Pace(problem_of("paper", SHORTEST))
    pace.tell(20, succeeded=False)
    assert pace.fewest_steps == 0
    pace.tell(20, succeeded=False)
    assert pace.fewest_steps == 22


def test_only_a_task_that_seeks_its_duration_admits_any():
    free, fixed = problem_of("paper", SHORTEST), problem_of("paper")

    def standing(steps):
        x = np.tile(free.start, (steps + 1, 1))
        return Trials.checking(Policy(x, np.zeros((steps, 3)), np.zeros((steps, 3, 6))), free.start)

    admit(free, standing(7), resettable=False)
    for problem, steps in (fixed, 7), (free, 1):
        with pytest.raises(ValueError, match="expected"):
            admit(problem, standing(steps), resettable=False)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"learner.algorithm": "pi2_ddp"}, "shortest needs a learner that plans"),
        ({"task.steps": 30}, "is shortest, but task.steps is 30"),
        ({"task.duration": "quick"}, "a finite number above 0, or shortest"),
    ],
)
def test_what_cannot_be_shortest_is_refused(settings, words):
    assert words in refusal(problem_of, "paper", SHORTEST | settings)


@pytest.mark.nodes
def test_the_policy_is_the_same_over_ros():
    local = pytest.importorskip("pi2_ddp_ros.ros.local")
    control = {"node_timeout": 30, "startup_timeout": 60}
    config = Config.load("paper", SHORTEST | {"control": control})
    over_ros, without = local.learn(config), learn(config)
    assert over_ros.goal_reached and over_ros.cost == without.cost
    np.testing.assert_array_equal(over_ros.policy.u_ff, without.policy.u_ff)
