"""The force term, in a scene: the verdict, the files, refusals, and an arm on its own clock."""

import numpy as np
import pytest
from contact_helpers import pressing, start_of_tool
from task_helpers import refusal

pytest.importorskip("mujoco")

from pi2_ddp_ros import Journal, Output, Session, learn, play
from pi2_ddp_ros.learners.contact.yielding import deflections
from pi2_ddp_ros.policy import Cause
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.session import run
from testbed.standin.scene_rig import SceneRig

REAL_TIME = {"sim.real_time": True, "sim.rate": 200, "sim.latency": 0.005}


@pytest.fixture(scope="module")
def pressed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pressing")
    return folder, learn(pressing(folder), out=folder / "out")


def test_it_finds_the_table_and_presses_with_the_force(pressed):
    folder, result = pressed
    assert result.goal_reached
    playback = play(folder / "out")
    assert playback.within_tolerances
    assert playback.force[25:, 2] == pytest.approx(-8, abs=1)
    end = result.problem.kinematics.position(playback.x[-1, :3])
    assert end[2] < start_of_tool(folder)[2] - 0.003  # three times the goal's tolerance


def test_the_tool_is_soft_along_the_force_and_stiff_across_it(pressed):
    problem, policy = pressed[1].problem, pressed[1].policy
    jacobian = problem.kinematics.jacobian(policy.x_ref[-1, :3])[0]
    own, servos = (
        jacobian @ deflections(problem, policy.x_ref, gains)[-1]
        for gains in (policy.gains, 0 * policy.gains)
    )
    assert own[2, 2] > 3 * servos[2, 2]
    assert np.linalg.pinv(own)[0] == pytest.approx(np.linalg.pinv(servos)[0], abs=20)


def test_the_journal_has_the_forces_and_a_resumed_session_ends_alike(pressed, tmp_path):
    folder, whole = pressed
    first = next(Journal(folder / "out").batches())
    assert first.rollouts.sensed.all()
    assert first.rollouts.force.shape[1] > 2 * whole.problem.steps

    def stop(session, *_):
        if session.rollouts == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        learn(whole.config, out=tmp_path / "out", on_batch=stop)
    resumed = learn(whole.config, out=Output(tmp_path / "out", resume=True))
    assert resumed.rollouts == whole.rollouts
    np.testing.assert_array_equal(resumed.policy.u_ff, whole.policy.u_ff)


def test_another_session_remembers_the_arm_and_not_the_table(pressed):
    folder, result = pressed
    free = {"robot.force_limit": None, "terms.press": None, "learner.memory": [str(folder / "out")]}
    policy = Session(result.config.override(free), simulated=True).learner.policy
    assert np.abs(policy.u_ff[-1]).max() < 0.2 * np.abs(result.policy.u_ff[-1]).max()


def test_no_other_goal_is_planned_through_unfelt_surroundings(pressed):
    assert "learned for one place" in refusal(lambda: pressed[1].plan(duration=2.0))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"control.interface": "torque"}, "no spring of its own"),
        ({"control.interface": "position"}, "does not yield"),
        ({"learner.algorithm": "pi2"}, "feels its way"),
        ({"task.duration": "shortest"}, "grows with speed"),
        ({"task.goal_region": [0.01, 0.01, 0.01]}, "at one place"),
        ({"robot.force_limit": None}, "since a term presses"),
        ({"robot.force_limit": 10.0}, "leaves room for friction"),
        ({"terms.press.force": [0, 0, 0]}, "found 0"),
        ({"terms.side.type": "force", "terms.side.force": [5, 0, 0]}, "one surface"),
    ],
)
def test_what_could_not_keep_the_limit_is_refused(tmp_path, settings, words):
    assert words in refusal(lambda: Problem.from_config(pressing(tmp_path, settings)))


def test_on_its_own_clock_a_biased_sensor_in_the_tool_serves_and_the_tool_lets_up(tmp_path):
    config = pressing(tmp_path, REAL_TIME | {"learner.max_rollouts": 4})
    rig = SceneRig(config)
    result = run(Session(config, simulated=True), rig.execute)
    assert all(miss.met for miss in result.misses)
    assert rig.forces[-1][1] == pytest.approx(8, abs=1)
    rig.run(until=lambda: rig.lifecycle.phase == "holding")
    assert rig.forces[-1][1] < 4
    assert max(force for _, force in rig.forces) < 15


def test_the_way_back_is_the_way_in(tmp_path):
    start = start_of_tool(tmp_path)
    corner, goal = start + np.array([[-0.03, 0, 0], [-0.03, 0, 0.03]])
    bent = {"terms.way.type": "path", "terms.way.points": np.r_[start, corner, goal].tolist()}
    config = pressing(tmp_path, REAL_TIME | bent | {"task.tool_goal": goal.tolist()})
    config = config.override({"terms.press": None, "robot.force_limit": 200.0})
    rig, trial, places = SceneRig(config), Session(config, simulated=True).ask(), []
    rig.execute(trial)
    rig.lifecycle.trial = trial
    rig.run(until=lambda: places.append(rig.tool) or rig.lifecycle.phase == "settling")
    assert np.linalg.norm(places - corner, axis=1).min() < 0.003  # a straight way is 21 mm off


def test_a_sensor_that_falls_silent_stops_the_rollout(tmp_path):
    config = pressing(tmp_path, REAL_TIME)
    rig = SceneRig(config)
    rig.lifecycle.trial = Session(config, simulated=True).ask()
    rig.run(until=lambda: rig.lifecycle.phase == "executing")
    rig.sensor_works = False
    rig.run(until=lambda: rig.rollouts)
    assert rig.rollouts[0].spoiled[0]
    assert rig.rollouts[0].cause[0] == Cause.NONE
    assert "no usable force on /wrench" in rig.interlock.ended
