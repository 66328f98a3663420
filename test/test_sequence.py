"""Sequences of moves with a gripper between them, and the server that takes their goals."""

import shutil
from dataclasses import replace
from functools import reduce
from types import SimpleNamespace

import numpy as np
import pinocchio as pin
import pytest
from skill_helpers import CENTRE, IMPEDANCE, REGION, SEQUENCE, TRAY, Gripper, puma
from task_helpers import refusal

from pi2_ddp_ros import Config, Output, Result, Server, SessionError, Stop, learn, play
from pi2_ddp_ros.policy import Policy, Trials
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.skills.experience import MOST_CHECKS, MOST_EARLIER, Experience, travel
from testbed.standin.rig import Rig, driver_config, reaching

OFFSET = np.array([0.03, -0.04, 0.02])


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    config, folder = puma(SEQUENCE, IMPEDANCE), tmp_path_factory.mktemp("sequence")
    arm = Gripper(config)
    return learn(config, plant=arm, out=folder), folder, arm.events


@pytest.fixture(scope="module")
def region(tmp_path_factory):
    config, folder = puma(REGION), tmp_path_factory.mktemp("region")
    learn(config, plant=Gripper(config), out=folder)
    return config, folder


def names(events):
    return [name for name, _ in events]


def test_a_cycle_has_one_reset_and_each_move_its_own_payload(learned):
    result, _, events = learned
    assert result.goal_reached and not result.limit_violations
    cycles = names(events).count("open")
    assert names(events) == ["reset", *["reset", "close", "open"] * cycles] and cycles <= 8
    empty, loaded = (result.skill.fit(load).model.payload for load in (0, 1))
    assert loaded - empty == pytest.approx(3, rel=0.25)


def test_playing_runs_a_whole_cycle(learned):
    arm = Gripper(learned[0].config)
    playback = play(learned[1], plant=arm)
    assert names(arm.events) == ["reset", "close", "open"] and playback.within_tolerances
    assert np.allclose([place for _, place in arm.events[1:]], [TRAY, CENTRE], atol=0.002)
    assert len(playback.u) == 15 + 22


def test_the_server_takes_the_moves_in_turn_from_wherever_the_arm_is(learned):
    arm = Gripper(learned[0].config)
    server, goals = Server(learned[0], plant=arm), [TRAY + OFFSET, CENTRE - OFFSET, TRAY - OFFSET]
    assert "moves.pick.goal_region" in refusal(lambda: server.move(tool_goal=CENTRE))
    served = [server.move(tool_goal=goal) for goal in goals]
    assert [each.move for each in served] == ["pick", "place", "pick"]
    assert all(each.succeeded and not each.payload_change for each in served)
    assert names(arm.events) == ["reset", "close", "open", "close"]
    assert np.allclose([place for _, place in arm.events[1:]], goals, atol=0.002)


def test_resuming_within_a_cycle_gives_the_plant_its_payload_again(tmp_path):
    def stop(session, *_):
        if session.rollouts == 3:
            raise Stop

    config = puma(SEQUENCE, IMPEDANCE, {"learner.max_rollouts": 4})
    learn(config, plant=Gripper(config), out=tmp_path, on_batch=stop)
    arm = Gripper(config)
    learn(config, plant=arm, out=Output(tmp_path, resume=True))
    assert names(arm.events) == ["reset", "close", "open"]


def test_a_gripper_that_fails_or_is_lacking_stops_the_arm():
    config = puma(SEQUENCE, IMPEDANCE)
    arm = Gripper(config)
    arm.close = None
    assert "moves.pick.call: expected the plant to have" in refusal(learn, config, arm)
    arm.close = lambda: False
    with pytest.raises(SessionError, match=r"close\(\) returned False"):
        learn(config, plant=arm)


def test_a_changed_payload_is_noticed_learned_and_kept(region, tmp_path):
    config, folder = region[0], shutil.copytree(region[1], tmp_path / "result")
    arm = Gripper(config, part=0.6)
    server = Server(folder, plant=arm)
    assert server.move(tool_goal=CENTRE + OFFSET).succeeded
    arm.close()
    assert server.move(tool_goal=CENTRE - OFFSET).payload_change == pytest.approx(0.6, abs=0.2)
    again = Server(folder, plant=arm)
    assert again.skill.fit(0).model.payload == pytest.approx(0.6, abs=0.2)
    served = server.move(tool_goal=CENTRE + OFFSET)
    assert served.succeeded and not served.payload_change
    assert server.rollouts > 3 and not again.preparations[0].done  # the guard is told too
    assert server.skill.fit(0).response is server.preparations[0].response is not None
    (folder / "served.npz").write_bytes(b"PK")
    assert "served.npz: is damaged" in refusal(Server, folder, arm)


def test_standing_at_a_goal_teaches_nothing_and_shows_no_payload(region):
    server = Server(Result.load(region[1]), plant=Gripper(region[0]))
    server.move()
    experience = server.experience
    assert not any(server.move().payload_change for _ in range(3))
    assert server.experience is experience


@pytest.mark.parametrize("steps", [20, 200])
def test_short_motions_do_not_displace_the_long_ones(steps):
    def adding(experience, size):
        x, u = np.linspace(0, size, steps + 1)[None, :, None] * np.ones(2), np.zeros((1, steps, 1))
        trial = Trials.checking(Policy(x[0], u[0], np.zeros((steps, 1, 2))), x[0, 0])
        return experience.adding(0, trial, SimpleNamespace(x=x, u=u, spoiled=[False]), 0.02)

    experience = reduce(adding, [1.0, *np.linspace(0.2, 0.1, 20)], Experience())
    sizes = [travel(record.motion.x) for record in experience.records[0]]
    assert (sizes[0], sizes[-1]) == (1.0, 0.1) and len(sizes) <= MOST_CHECKS
    for _ in range(10):
        experience = adding(experience.retiring(0), 0.1)
    assert len(experience.records) == 1 + MOST_EARLIER
    assert max(travel(record.motion.x) for record in experience.data(0).records) > 0.1


def test_after_an_abort_the_server_gets_to_know_the_payload_anew(learned):
    arm = Gripper(learned[0].config)
    server = Server(learned[0], plant=arm)
    server.move()
    arm.mass = 20.0  # the part has snagged
    assert server.move().fault and names(arm.events) == ["reset", "close"]
    arm.mass = arm.part
    assert server.move(tool_goal=CENTRE + OFFSET).succeeded and server.rollouts == 4
    assert server.skill.fit(1).model.payload == pytest.approx(3, rel=0.3)


def test_a_term_that_a_move_lists_holds_for_that_move_alone():
    over = {"type": "via_point", "time": 0.4, "position": [0.5, 0.2, 0.8]}
    config = puma(SEQUENCE, {"terms.over": over, "moves.place.terms": ["over"]})
    assert Config.from_settings(config.settings(), config.path) == config
    pick, place = Problem.from_config(config).moves
    assert "over" in place.task.cost.terms and "over" not in pick.task.cost.terms
    assert np.array_equal(place.task.start, pick.task.goal)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"task.sequence": ["pick", "plase"]}, "there is no moves.plase; did you mean place?"),
        ({"task.sequence": ["pick"]}, "moves.place: is not in task.sequence"),
        ({"moves.pick.cal": "x"}, "did you mean moves.pick.call?"),
        ({"moves.pick.terms": ["cup"]}, "there is no terms.cup"),
        ({"moves.place.tool_goal": [3, 0, 0]}, "moves.place.tool_goal: is out of reach"),
        ({"moves.place.tool_goal": None}, "moves.place.goal: expected 3 numbers"),
        ({"moves.place.goal": 0.0}, "moves.place.goal: is for a goal in joint positions"),
        ({"task.tool_goal": [0.5, 0, 0.5]}, "task.tool_goal: each move"),
    ],
)
def test_a_sequence_that_cannot_run_is_refused(settings, words):
    assert words in refusal(lambda: Problem.from_config(puma(SEQUENCE).override(settings)))


def test_in_real_time_a_move_starts_where_it_says_and_may_have_a_new_payload():
    rig = Rig(driver_config({"control.any_start": True}))
    problem = Problem.from_config(rig.config)
    rig.execute(reaching(problem))
    rig.arm.model.inertias[6] += pin.Inertia(3.0, np.zeros(3), np.zeros((3, 3)))
    rig.run(0.5)
    onward = replace(problem, task=replace(problem.task, start=problem.goal, steps=30))
    rollout = rig.execute(reaching(onward, goal=problem.goal[:3] + 0.1))
    assert not rollout.spoiled[0] and np.allclose(rollout.x[0, 0], problem.goal, atol=0.05)
