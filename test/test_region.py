"""`task.goal_region` and `Result.plan`: goals that were never tried."""

import json

import numpy as np
import pytest
from skill_helpers import CENTRE, HALF_WIDTHS, IMPEDANCE, QUICK, REGION, Gripper, puma
from task_helpers import refusal

from pi2_ddp_ros import Config, Output, Result, SessionError, Stop, learn, play
from pi2_ddp_ros.model import Motion
from pi2_ddp_ros.planning.constraints import CONSTRAINTS, Candidate, Constraint
from pi2_ddp_ros.planning.constraints.velocity import Velocity
from pi2_ddp_ros.policy import Request
from pi2_ddp_ros.problem import Miss, Problem
from pi2_ddp_ros.results.coverage import Coverage, Try
from pi2_ddp_ros.results.wording import describe
from pi2_ddp_ros.robot.margins import PLAN
from pi2_ddp_ros.safety.envelope import Envelope
from pi2_ddp_ros.skills.bending import Bender
from pi2_ddp_ros.skills.warping import posture_for, warped

CORNER = CENTRE + HALF_WIDTHS * [1, -1, 1]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("region")
    return learn(puma(REGION), out=folder), folder


def true_miss(result, playback, goal):
    return np.linalg.norm(result.problem.kinematics.position(playback.x[-1, :3]) - goal)


@pytest.mark.parametrize("interface", [IMPEDANCE, {"control.interface": "position"}])
def test_an_arm_with_a_servo_meets_untried_goals(interface):
    result = learn(puma(REGION, interface))
    assert result.goal_reached and result.rollouts <= 8 and not result.limit_violations
    assert true_miss(result, play(result, policy=result.plan(tool_goal=CORNER)), CORNER) < 0.002


def test_a_plan_is_judged_by_its_own_goal_from_its_own_start(saved):
    result, folder = saved
    assert result.goal_reached and true_miss(result, play(result), CENTRE) < 0.002
    start = result.problem.start[:3] + np.array([0.1, -0.05, 0.05])
    policy = Result.load(folder).plan(tool_goal=CORNER, start=start, duration=1.2)
    for source in result, folder:
        playback = play(source, policy=policy)
        assert np.allclose(playback.x[0, :3], start) and len(playback.u) == 30
        assert playback.within_tolerances and not playback.guarded_steps
        assert playback.misses[0].error == pytest.approx(true_miss(result, playback, CORNER))
    back = result.plan(start=playback.x[-1, :3], goal=result.problem.start[:3])
    assert play(result, policy=back).within_tolerances


def test_the_summary_lists_the_goals_that_were_tried(saved):
    summary = json.loads((saved[1] / "summary.json").read_text())
    (move,) = summary["moves"]
    offsets = np.array([each["tool_goal"] for each in move["tries"]]) - CENTRE
    assert (np.abs(offsets) <= HALF_WIDTHS).all() and len(np.unique(offsets > 0, axis=0)) > 2
    assert summary["goal_reached"] and describe(summary)[0].startswith("Region learned after")


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"tool_goal": [0.45, 0.35, 0.91]}, "tool_goal: is 10.0 mm outside the region"),
        ({"goal": [1.0, 0.8, -3.1]}, "goal: is "),
        ({"tool_goal": [0.4, np.nan, 0.8]}, "tool_goal: expected 3 finite numbers"),
        ({"start": [0, 0]}, "start: expected 3 numbers, found 2"),
        ({"start": [99, 0, 0]}, "start: expected joint1 from"),
        ({"goal": 0.0, "tool_goal": CENTRE}, "found both"),
        ({"duration": 0.12}, "found no motion of 0.12 s that keeps the limits"),
        ({"duration": 1e9}, "duration: expected 0.08 to"),
        ({"tool_orientation": [0, 0, 0]}, "tool_goal: is out of reach"),
        ({"move": "pick"}, "there is no task.sequence"),
    ],
)
def test_what_it_cannot_serve_is_refused(saved, asked, words):
    assert words in refusal(lambda: saved[0].plan(**asked))


def test_a_config_may_not_move_the_region_that_was_learned(saved):
    moved = puma(REGION, {"task.tool_goal": [0.3, 0.35, 0.85]})
    assert "task.tool_goal: expected the session's" in refusal(Result.load, saved[1], moved)


def test_a_redundant_arm_meets_a_goal_in_one_posture_wherever_it_comes_from():
    problem = Problem.from_config(Config.load("puma6"))
    kinematics, usual = problem.kinematics, problem.goal[:6]
    request = Request((), 2, tool_goal=tuple(kinematics.position(usual) + 0.03))
    nears = usual + np.random.default_rng(0).uniform(-0.3, 0.3, (4, 6))
    drawn = np.array([posture_for(kinematics, request, near, usual) for near in nears])
    nearest = [posture_for(kinematics, request, near) for near in nears]
    assert np.allclose(kinematics.position(drawn), request.tool_goal, atol=1e-6)
    assert np.ptp(drawn, axis=0).max() < 0.02 < 0.2 < np.ptp(nearest, axis=0).max()


def test_a_result_of_one_motion_plans_others_round_an_obstacle():
    ball = {"type": "sphere", "center": [0.62, 0.2, 0.55], "radius": 0.05}
    result = learn(puma(QUICK, {"terms.ball": ball, "task.duration": 1.2}))
    goal = np.array([0.5, 0.4, 0.6])
    playback = play(result, policy=result.plan(tool_goal=goal))
    assert true_miss(result, playback, goal) < 0.005 and not playback.limit_passed
    assert "out of reach" in refusal(lambda: result.plan(tool_goal=[3, 0, 0]))
    assert "ball" in refusal(lambda: result.plan(tool_goal=ball["center"]))


def test_a_warped_plan_keeps_to_a_via_point(monkeypatch):
    over = {"type": "via_point", "time": 0.4, "position": [0.6, 0, 0.8], "tolerance": 0.003}
    result = learn(puma(QUICK, {"terms.over": over}))
    monkeypatch.delattr(type(result.skill), "solved")  # so the planner cannot step in
    playback = play(result, policy=result.plan(tool_goal=CORNER))
    assert playback.within_tolerances and "over position" in [m.name for m in playback.misses]


def test_bending_brings_a_motion_under_a_limit_and_keeps_its_ends():
    problem = Problem.from_config(puma(QUICK, {"robot.velocity_limit": 2.0}))
    x = warped(np.zeros((21, 6)), np.zeros(3), np.array([1.0, 0.2, 0]), 20, 0.04, 0.5)
    limit = Velocity(Envelope(problem.arm, 0.04), problem.task, PLAN)
    bent = Bender(20, 20, 0.04, 0.5).bent(x, [], [limit])
    assert x[:, 3].max() > 2 > bent[:, 3].max() and np.allclose(bent[[0, -1]], x[[0, -1]])
    assert np.allclose(np.diff(bent[:, :3], axis=0), 0.02 * (bent[:-1, 3:] + bent[1:, 3:]))


def test_a_tolerance_that_the_arm_cannot_keep_is_not_called_learned():
    noisy = {"task.tolerance": 1e-5, "sim.position_noise": 1e-4, "learner.max_rollouts": 6}
    result = learn(puma(REGION, IMPEDANCE, noisy))
    assert not result.goal_reached and result.stop_reason == "max_rollouts"


def test_a_resumed_session_equals_an_unbroken_one(saved, tmp_path):
    def stop(session, *_):
        if session.rollouts == 3:
            raise Stop

    with pytest.raises(SessionError, match="own goal"):
        learn(puma(REGION), out=tmp_path, on_batch=stop)
    resumed = learn(puma(REGION), out=Output(tmp_path, resume=True))
    assert np.allclose(resumed.policy.u_ff, saved[0].policy.u_ff)


def test_one_miss_among_few_goals_withholds_the_verdict():
    def confirmed(errors):
        tries = [Try(0, Request((), 2), [Miss("", each, "m", 1)], True) for each in errors]
        return Coverage({"": tries}).confirmed("")

    good = [0.1, 0.2, 0.15, 0.1]
    assert confirmed(good) and confirmed([3, *good])
    assert not any(map(confirmed, [good[:3], [*good, 1.1], [0.5, 0.9, 0.6, 0.95], [2] * 6 + good]))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (
            {"task.goal_region": [2, 0, 0]},
            "task.goal_region: its corner [-1.55, 0.35, 0.85]: is out",
        ),
        ({"task.goal_region": [-1, 0, 0]}, "half-widths"),
        ({"task.goal": [0, 0.5, -3]}, "task.goal_region: needs task.tool_goal"),
        ({"task.duration": "shortest"}, "task.duration: expected a time"),
        ({"learner.algorithm": "pi2"}, "needs pi2_ddp_memory"),
        ({"learner.max_rollouts": 2}, "expected at least 3"),
    ],
)
def test_a_region_that_cannot_be_learned_is_refused(settings, words):
    assert words in refusal(lambda: learn(puma(REGION, settings), plant=Gripper(puma(QUICK))))


@pytest.mark.parametrize("lean", [0.0, 0.5, 1.0])
def test_a_warped_motion_has_the_new_ends_and_integrates_its_velocities(lean):
    random = np.random.default_rng(0)
    start, goal = random.normal(size=(2, 3))
    q, dq = np.split(warped(random.normal(size=(20, 6)), start, goal, 31, 0.02, lean), 2, axis=1)
    assert np.allclose(q[[0, -1]], [start, goal]) and not dq[[0, -1]].any()
    assert np.allclose(np.diff(q, axis=0), 0.02 * (dq[:-1] + lean * np.diff(dq, axis=0)))


@pytest.mark.parametrize("kind", [k for k in CONSTRAINTS if k.values is not Constraint.values])
def test_a_constraints_values_are_those_of_its_slacks(kind):
    problem, random = Problem.from_config(puma(QUICK)), np.random.default_rng(0)
    motion = Candidate(Motion(problem.start + random.normal(size=(21, 6)), np.ones((20, 3))))
    constraint = kind(Envelope(problem.arm, problem.dt, 0.01), problem.task, PLAN)
    for value, slack in zip(constraint.values(motion), constraint.linearize(motion), strict=True):
        assert any(np.allclose(value, rows) for rows in (slack.value[1:], slack.value[:-1]))
