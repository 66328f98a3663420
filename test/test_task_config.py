"""Configs as people write them, and what is said of those that are wrong."""

import json
from pathlib import Path

import pytest
from task_helpers import problem_of, refusal

from pi2_ddp_ros import Config, ConfigError
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.config.loading import parse_assignment
from pi2_ddp_ros.config.manual import manual
from pi2_ddp_ros.share import bundled

CLEAN = """\
/**:
  ros__parameters:
    task:
      start: [0.0, 0.5, -3.0]
      steps: 10
    cost:
      terminal: 1.0e+9
      state: 0.000005
      effort: [1.0, 1.1, 50.0]
"""
BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "task.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Config.load(path)

    return load


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("1.0e+9", "1e9").replace("0.000005", "5e-06"),
        CLEAN.replace("[1.0, 1.1, 50.0]", "[1, '1.1', 50]").replace("10", "010"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("/**:", "learner:"),
        CLEAN.replace("/**:\n  ros__parameters:", "/arm/learner.ros__parameters:"),
        CLEAN.replace("    cost:", "controller:\n  ros__parameters:\n    cost:"),
        CLEAN.replace("      steps", "    task.steps") + "    sim:\n",
        CLEAN.partition("parameters:\n")[2],
    ],
)
def test_other_spellings_give_the_same_config(load, content):
    assert load(content) == load(CLEAN)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("steps", "stpes"), "did you mean task.steps?"),
        (CLEAN.replace("steps", "substeps"), "did you mean sim.substeps?"),
        (CLEAN.replace("10", "1:30"), "task.steps: expected a whole number"),
        (CLEAN.replace("10", ""), "found nothing"),
        (CLEAN.replace("0.000005", "0,5"), "write decimal points"),
        (CLEAN + "      effort: 2\n", "effort stands twice, in lines 9 and 10"),
        (CLEAN + "    task.steps: 11\n", "found both 10 and 11"),
        (CLEAN.replace("      steps", "\tsteps"), "not tabs"),
        (("# é\n" + CLEAN).encode("cp1252"), "save it as UTF-8"),
        ("", "expected settings"),
        ("task: !!python/object/apply:os.getcwd []", "not valid YAML"),
        (BOMB, "aliases expanded"),
        ("task: &a {goal: *a}", "aliases expanded"),
        ("task: " + "[" * 5000, "nest"),
        (CLEAN + "#" * 100_000, "larger than the limit"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_file_is_refused_with_its_cause(load, content, cause):
    message = refusal(load, content)
    assert "task.yaml: " in message and cause in message


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("task.goal", [0.1, 0.2], "expected 3 numbers, found 2"),
        ("task.goal", [3.0, 0.2, -2], "joint1 from -2.79253 to 2.79253 rad, found 3"),
        ("task.start", [0, 45, -3], "if that is in degrees, write 0.7854"),
        ("task.goal_velocity", [9, 0, 0], "joint1 within ±8"),
        ("task.tool_goal", [2, 0, 0.7], "out of reach"),
        ("task.tool_start", [2, 0, 0.7], "out of reach"),
        ("task.tool_velocity", [1, 0, 0], "needs task.tool_goal"),
        ("task.tool_orientation", [0, 90, 0], "not degrees"),
        ("task.dt", -0.02, "of at least 0.0001"),
        ("task.steps", 10**9, "from 2 to 10000"),
        ("task.duration", 1e300, "2 to 10000 steps"),
        ("task.policy", "nowhere", "cannot be read"),
        ("cost.terminal", float("nan"), "finite"),
        ("cost.effort", [1, 2], "expected 3 numbers"),
        ("robot.joints", ["joint1", "jiont2"], "did you mean joint2?"),
        ("robot.tool", "tool", "did you mean tool0?"),
        ("robot.upper_limit", [160, 225, 45], "can only be degrees"),
        ("robot.tool_box", [1, 1, 1, 0, 0, 0], "the least x, y, z and then"),
        ("learner.max_rollouts", 10**12, "whole number"),
        ("sim.position_noise", [0.1], "expected 3 numbers"),
        ("terms.cup.type", "level", "one of via_point"),
        ("terms.smoothness.tiem", 1, "did you mean terms.smoothness.time?"),
    ],
)
def test_a_bad_setting_is_named_with_what_was_expected(setting, value, cause):
    with pytest.raises(ConfigError) as caught:
        problem_of("paper", {setting: value})
    assert any(e.setting == setting and cause in e.reason for e in caught.value.errors)


@pytest.mark.parametrize(
    "changes",
    [
        {"task.dt": -1, "terms.via_point": {"time": 9, "joints": 0}},
        {"robot.tool_offset": [1], "task.tool_goal": [2, 0, 0.7], "cost.terminal": None},
        {"task.tool_start": [1], "task.start": None},
        {"task.tool_goal": [1], "task.tool_velocity": [1, 0, 0]},
        {"terms.smoothness.time": -1, "cost.only_terms": True, "learner.algorithm": "pi2"},
    ],
)
def test_an_error_that_rests_on_an_unread_setting_is_left_out(changes):
    with pytest.raises(ConfigError) as caught:
        problem_of("paper", changes)
    assert [error.setting for error in caught.value.errors] == [next(iter(changes))]


def test_an_unstable_step_is_refused_and_the_advice_mends_it():
    sticky = {"sim.viscous_friction": 400}
    assert "sim.substeps: expected about 9, found 1" in refusal(problem_of, "paper", sticky)
    assert problem_of("paper", sticky | {"sim.substeps": 9}).steps == 25


def test_every_problem_is_listed_at_once_and_none_that_follows_from_another(capsys):
    wrong = {
        "task.dt": "-1",
        "task.gaol": "[0, 0, 0]",
        "task.goal": "null",
        "task.start": "[0, 90, -3]",
        "robot.armature": "[1, 2]",
        "cost.effort": ".inf",
        "cost.state": "[1]",
        "sim.coulomb_friction": "[1, 2]",
        "terms.via_point.joints": "[1]",
        "terms.sphere.radius": "0.1",
    }
    assert main(["learn", "--no-ros", *(f"--set={name}={v}" for name, v in wrong.items())]) == 2
    head, *lines = capsys.readouterr().err.splitlines()
    assert "paper.yaml: 9 problems" in head
    expected = set(wrong) - {"task.goal", "terms.sphere.radius"} | {"terms.sphere.center"}
    assert {line.split()[1].rstrip(":") for line in lines} == expected


@pytest.mark.parametrize("name", bundled("config", ".yaml") | bundled("examples", ".yaml"))
def test_settings_are_flat_and_round_trip_through_json(name):
    config = Config.load(name)
    settings = json.loads(json.dumps(config.settings()))
    assert Config.from_settings(settings, config.path) == config
    for value in settings.values():
        items = value if isinstance(value, list) else [value]
        assert all(isinstance(item, str | int | float) for item in items)


def test_an_override_displaces_its_rival_and_null_removes():
    assert problem_of("paper", {"task.duration": 0.71}).steps == 35
    assert problem_of("puma_reach", {"task.steps": 7, "task.goal": [0, 0, -2]}).goal[2] == -2
    config = Config.load("ur5_obstacle").override(dict([parse_assignment("terms.wall=null")]))
    assert list(config.terms) == ["lamp", "table"]
    assert "did you mean" in refusal(config.override, {"task.gaol": None})


def test_the_settings_page_is_current():
    page = Path(__file__).parents[1] / "docs" / "settings.md"
    command = "python -m pi2_ddp_ros.config.manual > docs/settings.md"
    assert page.read_text(encoding="utf-8") == manual(), f"run {command}"
