"""Features together: each combination works with every command, or is refused before it moves."""

import csv
from contextlib import suppress
from itertools import count

import numpy as np
import pytest
from skill_helpers import IMPEDANCE, QUICK, SEQUENCE, puma

from pi2_ddp_ros import ConfigError, Output, Result, SessionError, Stop, identify, learn, play
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.session import Session, run
from pi2_ddp_ros.studies.runs import run_together
from testbed.standin.jtc_rig import ServoRig

TABLE = """<mujoco><option cone="elliptic"/>
<default><geom friction="0.2" solimp="0 0.9 0.01"/></default>
<worldbody><geom type="plane" size="1 1 1" pos="0 0 0.437"/>
<body name="tool"><geom size="0.01" mass="0"/></body></worldbody></mujoco>"""
NO_GOAL = dict.fromkeys(["task.start", "task.tool_start", "task.tool_goal", "task.duration"])
THROW = {"task.tool_velocity": [0, 0.5, 0.3]}
LANDING = {"type": "outcome", "target": [0.45, 0.55], "tolerance": 0.01, "adjust": list(THROW)}
FEATURES = {
    "torque": {},
    "impedance": IMPEDANCE,
    "position": {"control.interface": "position"},
    "hold": {"task.hold": 0.2},
    "track": NO_GOAL | {"task.track": "track.csv"},
    "shortest": {"task.duration": "shortest"},
    "acceleration": {"robot.acceleration_limit": 15.0},
    "region": {"task.goal_region": [0.03, 0.03, 0]},
    "sequence": SEQUENCE,
    "sampling": {"learner.algorithm": "pi2_ddp", "learner.samples": 3},
    "obstacle": {"terms.ball": {"type": "sphere", "center": [0.62, 0, 0.65], "radius": 0.1}},
    "policy": {"task.policy": "out"},
    "throw": THROW,
    "outcome": THROW | {"sim.scene": "puma_basket.xml", "terms.landing": LANDING},
    "force": {
        "robot.force_limit": 100.0,
        "sim.scene": "table.xml",
        "task.tool_goal": [0.55, -0.32, 0.45],
        "terms.press": {"type": "force", "force": [0, 0, -10.0]},
    },
}
# The features, and what is refused afterwards.
WORKING = {
    "torque track hold": "",
    "position shortest acceleration": "urdf identify",
    "impedance region hold": "",
    "position sampling": "urdf identify",
    "impedance outcome": "plan",
    "impedance force hold": "trajectory plan",
}
# The features, and the setting that the one error names.
REFUSED = {
    "torque sampling acceleration": "robot.acceleration_limit",
    "torque sampling shortest": "task.duration",
    "torque hold throw": "task.hold",
    "impedance region shortest": "task.duration",
    "position force": "control.interface",
    "impedance force region": "robot.force_limit",
    "impedance force outcome": "terms.landing.type",
    "position outcome sampling": "terms.landing.adjust",
}


@pytest.fixture
def config_of(tmp_path):
    times = np.linspace(0, 1, 26)[:, None]
    q = [0, 0.8, -3.1] + times**3 * (10 - 15 * times + 6 * times**2) * [0.5, -0.2, 0.3]
    heading = "time,joint1,joint2,joint3"
    np.savetxt(tmp_path / "track.csv", np.c_[times, q], delimiter=",", header=heading, comments="")
    (tmp_path / "table.xml").write_text(TABLE)
    paths = {name: str(tmp_path / name) for name in ("track.csv", "table.xml", "out")}

    def build(features):
        settings = QUICK | {"learner.max_rollouts": 8}
        for name in features.split():
            settings |= FEATURES[name]
        if "sim.scene" in settings:
            pytest.importorskip("mujoco")
        return puma({name: paths.get(str(value), value) for name, value in settings.items()})

    return build


def stopped_and_resumed(config, folder):
    batches = count(1)

    def stop_early(*_):
        if next(batches) == 2:
            raise Stop

    with suppress(SessionError):  # no policy may have been checked yet
        learn(config, out=folder, on_batch=stop_early)
    return learn(config, out=Output(folder, resume=True))


def succeeds(function, *arguments, **options):
    with suppress(ConfigError):
        return function(*arguments, **options) is not None
    return False


@pytest.mark.parametrize(("features", "refused"), WORKING.items())
def test_a_session_resumes_plays_and_exports(config_of, tmp_path, features, refused):
    config, out = config_of(features), tmp_path / "out"
    result = stopped_and_resumed(config, out)
    assert result.goal_reached == ("sampling" not in features)
    assert not result.limit_violations
    again = play(out)
    assert again.within_tolerances == result.goal_reached and not again.limit_passed
    assert "region" in features or again.cost == pytest.approx(result.cost)

    formats = "csv", "rollouts", "trajectory", "urdf"
    works = {name: main(["export", str(out), name]) == 0 for name in formats}
    works["identify"] = succeeds(identify, config, out)
    works["plan"] = succeeds(Result.load(out).plan, duration=1.0)
    assert {name for name in works if not works[name]} == set(refused.split())
    if works["identify"]:
        q = result.problem.start[:3]
        np.testing.assert_allclose(
            identify(config, out).mass_matrix(q), result.model.mass_matrix(q), atol=0.1
        )
    with (out / "rollouts.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert ("force.z" in rows[0], "outcome.1" in rows[0]) == (
        "force" in features,
        "outcome" in features,
    )


def test_the_shortest_motion_backs_off_from_a_pace_that_the_servo_cannot_keep():
    """A position arm does not show how much torque its payload and its friction leave."""
    by_tolerances = dict.fromkeys(["cost.terminal", "cost.state", "cost.effort", "task.steps"])
    settings = by_tolerances | FEATURES["shortest"] | FEATURES["hold"]
    rig = ServoRig("position", settings, payload=2, q=(0.03, 0.8, -3.1, 0.02, 0, 0), rate=200)

    def resume_and_execute(trials, first_rollout):
        rig.interlock.paused = ""
        return rig.execute(trials)

    assert run(Session(rig.config), resume_and_execute).goal_reached
    assert sum(bool(rollout.cause[0]) for rollout in rig.rollouts) <= 1


def test_a_hold_does_not_hide_a_tracks_error(config_of):
    problem = Problem.from_config(config_of("track").override({"task.hold": 4.0}))
    x = np.pad(problem.task.path(), ((0, 0), (0, 3)))
    x[1 : problem.task.arrival + 1, 0] += 0.01
    assert problem.misses(x)[1].error == pytest.approx(0.01)


@pytest.mark.parametrize(("features", "setting"), REFUSED.items())
def test_what_cannot_work_is_refused_with_one_error(config_of, tmp_path, features, setting):
    with pytest.raises(ConfigError) as raised:
        learn(config_of(features), out=tmp_path / "out")
    assert [error.setting for error in raised.value.errors] == [setting]
    assert not (tmp_path / "out").exists()


def test_a_result_goes_only_with_the_commands_that_it_was_learned_under(config_of, tmp_path):
    config, out = config_of("impedance"), tmp_path / "out"
    result = learn(config, out=out)
    for change in (
        {"control.stiffness": 300},
        {"control.interface": "position"},
        {"task.dt": 0.02, "task.duration": 0.4},
    ):
        for source in result, out:
            with pytest.raises(ConfigError, match=next(iter(change))):
                play(source, config=config.override(change))
    for features, why in (("force", "expected none"), ("obstacle", "it does not keep")):
        with pytest.raises(ConfigError, match=rf"task\.policy: {why}"):
            learn(config_of(f"impedance policy {features}"))

    # A later session draws on this one, and so does what is planned from its folder.
    later = learn(config.override({"learner.memory": [str(out)]}), out=tmp_path / "later")
    assert len(Result.load(tmp_path / "later").data.records) == later.rollouts + result.rollouts
    # A study's run is that session, also behind a servo.
    (studied,) = run_together(config, [config.learner.seed])
    assert studied.curve["best_cost"][-1] == result.cost
