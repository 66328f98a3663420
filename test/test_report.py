"""What a report says of a session. test_report_page.py opens it in a browser."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from report_helpers import ODD, SHOVE, odd_session, tampered
from test_session import sampling

from pi2_ddp_ros import Config, Journal, SessionError, learn, load_model
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.results.coarse_mesh import coarse_mesh
from pi2_ddp_ros.results.report import content, curves, motions
from pi2_ddp_ros.results.report.comparison import comparison
from pi2_ddp_ros.session import Result
from pi2_ddp_ros.storage import to_json

SAMPLES = Path(__file__).parent / "samples"
SERVO = {"control.interface": "position"}  # by torques, only a planner keeps an acceleration limit


def shown(folder):
    return json.loads(to_json(content.session_data(folder)))


def peak(data, quantity, subject):
    return next(p for p in data["peaks"] if (p["quantity"], p["subject"]) == (quantity, subject))


@pytest.fixture(scope="module")
def reach(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reach")
    learn(Config.load("paper"), out=folder)
    return folder


@pytest.mark.parametrize("gravity", [None, "controller"])
def test_peaks_are_shares_of_the_limits_and_torques_include_gravity(gravity, tmp_path):
    config = sampling().override({"control.gravity": gravity})
    learn(config, out=tmp_path)
    data, robot = shown(tmp_path), Problem.from_config(config).robot
    rollouts = [batch.rollouts for batch in Journal(tmp_path).batches()]
    x, u = (np.concatenate([getattr(each, name) for each in rollouts]) for name in "xu")
    q, limits = x[..., :3], robot.limits
    shares = {
        "position": np.abs(2 * q - limits.lower - limits.upper) / (limits.upper - limits.lower),
        "speed": np.abs(x[..., 3:]) / limits.velocity,
        "torque": np.abs(u + robot.gravity(q[:, :-1])) / limits.effort,
    }
    for quantity, share in shares.items():
        for joint, name in enumerate(robot.joint_names):
            found = peak(data, quantity, name)
            assert found["share"] == pytest.approx(share[..., joint].max())
            assert found["share"] == pytest.approx(
                share[found["rollout"] - 1, found["step"], joint]
            )


def test_only_a_clean_session_is_green(reach, tmp_path, capsys):
    assert shown(reach)["verdict"]["level"] == "good"
    # Gravity takes joint2 past this, and the session counts only what comes on top of it.
    result = learn(Config.load("paper", {"robot.effort_limit": [98, 65, 89]}), out=tmp_path)
    assert result.goal_reached and result.over_limit.subject == "joint2"
    verdict = shown(tmp_path)["verdict"]
    assert verdict["level"] == "caution"
    assert "the torque of joint2" in verdict["headlines"][0]
    assert "No limit passed." not in verdict["lines"]

    # The terminal tells the same, also when the session is resumed or played.
    assert main(["learn", "--no-ros", "--resume", str(tmp_path)]) == 0
    assert main(["play", "--no-ros", str(tmp_path)]) == 0
    said = capsys.readouterr().out
    assert verdict["headlines"][0] in said and "with gravity, the torque of joint2" in said
    assert "no limit passed" not in said.lower()


@pytest.mark.parametrize(
    ("settings", "column", "value", "named"),
    [
        ({}, 0, 2.9, "the position of joint1 reached 2.9 rad at 0.2 s, and its limit is 2.793 rad"),
        ({}, 4, -11, "the speed of joint2 reached 11 rad/s at 0.2 s, and its limit is 10 rad/s"),
        (SERVO | {"robot.acceleration_limit": 60}, 3, 7, "the acceleration of joint1 reached"),
        ({"robot.tool_floor": 0.4}, 1, -0.7, "the tool past robot.tool_floor (z = 0.4) by"),
        ({}, 0, 0.1, "the recorded steps do not show which"),
    ],
)
def test_a_passed_limit_is_named_in_the_headline(settings, column, value, named, tmp_path):
    tampered(sampling().override(settings), tmp_path, column, value)
    verdict = shown(tmp_path)["verdict"]
    assert verdict["level"] == "danger"
    assert verdict["headlines"][0].startswith(f"A limit was PASSED in rollout {SHOVE.rollout}: ")
    assert named in verdict["headlines"][0]


def test_a_servo_arm_shows_its_set_points_and_its_tracking_error(tmp_path):
    time = np.linspace(0, 0.8, 21)
    path = np.array([0, 0.8, -3.1]) + np.outer(1 - np.cos(np.pi * time / 0.8), [0.1, -0.1, 0.05])
    header = "time,joint1,joint2,joint3"
    np.savetxt(tmp_path / "path.csv", np.c_[time, path], delimiter=",", header=header, comments="")
    robot = {"urdf": "puma560", "joints": ["joint1", "joint2", "joint3"], "armature": 1.0}
    settings = {"robot": robot, "task.track": "path.csv", "control.interface": "position"}
    (tmp_path / "task.yaml").write_text(json.dumps(settings))
    result = learn(Config.load(tmp_path / "task.yaml"), out=tmp_path / "out")
    data = shown(tmp_path / "out")
    best = next(m for m in data["motions"] if m["rollout"] == data["summary"]["best_rollout"])
    error = np.sqrt(np.mean(np.square(best["tracking"][1:])))
    assert error == pytest.approx(result.misses[0].error, rel=0.01)
    assert best["set_points"] == pytest.approx(result.policy.set_points[:, :3], abs=1e-5)
    assert "torque" in data["estimated"]
    assert "ESTIMATED" in " ".join(data["peak_notes"])
    assert not data["model"]["rows"]

    (tmp_path / "out/again.yaml").write_text(data["repeating"]["config"])
    assert Config.load(tmp_path / "out/again.yaml").task.track == str(tmp_path / "path.csv")


def test_the_session_s_own_report_has_the_model(reach, tmp_path):
    error = load_model(reach).uncertainty.residual[0]
    assert f'"{error:.2g} N\\u00b7m"' in (reach / "report.html").read_text()
    shutil.copy(reach / "journal.bin", tmp_path)
    assert "no model.npz" in shown(tmp_path)["model"]["note"]
    (tmp_path / "model.npz").write_text("cut short")
    assert "not a whole model file" in shown(tmp_path)["model"]["note"]


def test_a_fit_that_fails_leaves_the_report(tmp_path, monkeypatch):
    def fail(result):
        raise SessionError("no fit")

    monkeypatch.setattr(Result, "model", property(fail))
    with pytest.raises(SessionError, match="no fit"):
        learn(sampling(), out=tmp_path)
    assert (tmp_path / "report.html").exists()


def test_the_config_and_the_command_repeat_the_session(tmp_path, monkeypatch):
    folder, config = odd_session(tmp_path)
    repeating = shown(folder)["repeating"]
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    Path(repeating["file_name"]).write_text(repeating["config"])
    again = Config.load(repeating["file_name"])
    assert again.settings() == config.settings() | {"robot.urdf": str(tmp_path / "arm.urdf")}
    assert {ODD, "1e3"} < set(again.robot.joints)
    assert "homing_speed" in repeating["config"]  # a default

    learning, playing = map(shlex.split, repeating["commands"].values())
    assert main(learning[1:]) == 0
    assert shown(Path(learning[4]))["checked"] == shown(folder)["checked"]
    assert playing == ["pi2-ddp", "play", str(folder), "--no-ros"]


def test_costs_are_compared_only_under_the_same_weights(reach, tmp_path):
    learn(Config.load("paper", {"learner.seed": 1}), out=tmp_path / "seed")
    changes = {"task.steps": 40, "cost.effort": 20, "task.tolerance": 0.0100000001}
    changes |= {"sim.substeps": 2, "learner.max_rollouts": 7}
    learn(Config.load("paper", changes), out=tmp_path / "slow")
    learn(sampling(max_rollouts=1), out=tmp_path / "missed")

    def rows(*folders):
        compared = comparison([shown(folder) for folder in folders])
        return {row["label"]: row["cells"] for row in compared["rows"]}, compared["differences"]

    assert "cost" in rows(reach, tmp_path / "seed")[0]
    table, differences = rows(reach, tmp_path / "slow")
    assert "cost" not in table
    assert [name for name, *_ in differences] == sorted(changes)
    assert ["task.tolerance", "not set", "0.0100000001"] in differences
    assert [cell["level"] for cell in table["duration"]] == ["best", ""]
    assert [cell["level"] for cell in table["effort, ∫Στ²dt"]] == ["", "best"]
    learn(Config.load("puma_reach"), out=tmp_path / "tool")
    mixed = comparison([shown(reach), shown(tmp_path / "tool")])["rows"]
    of_joints, of_tool = (row["cells"] for row in mixed if row["label"] == "error: final position")
    assert of_joints[1]["text"] == of_tool[0]["text"] == "n/a"
    assert not rows(reach, tmp_path / "missed")[0]["rollouts"][1]["level"]


@pytest.mark.parametrize("name", ["format1", "format1_default", "format1_pi2_ddp"])
def test_the_first_release_s_folders_give_a_report(name, tmp_path):
    data = shown(SAMPLES / name)
    assert len(data["peaks"]) == 9
    (tmp_path / "again.yaml").write_text(data["repeating"]["config"])
    assert Problem.from_config(Config.load(tmp_path / "again.yaml")).steps == 25


def test_a_long_session_is_thinned_and_keeps_its_best_and_its_peaks(tmp_path):
    learn(sampling(samples=100, max_rollouts=2300), out=tmp_path)
    data = shown(tmp_path)
    numbers = {motion["rollout"] for motion in data["motions"]}
    assert len(data["explored"]) == curves.MAX_POINTS
    assert len(numbers) <= motions.MAX_MOTIONS
    assert {1, data["summary"]["best_rollout"], *(p["rollout"] for p in data["peaks"])} <= numbers


def test_a_long_motion_is_thinned_and_keeps_its_extremes(tmp_path, monkeypatch):
    monkeypatch.setattr(motions, "MAX_SAMPLES", 3)
    learn(sampling(), out=tmp_path)
    motion, x = shown(tmp_path)["motions"][1], list(Journal(tmp_path).batches())[1].rollouts.x[0]
    assert len(motion["x"]) < len(x)
    assert np.ptp(motion["x"], axis=0) == pytest.approx(np.ptp(x, axis=0), abs=1e-4)


def test_a_coarse_mesh_keeps_its_shape():
    latitude, longitude = np.meshgrid(np.linspace(0, np.pi, 80), np.linspace(0, 2 * np.pi, 160))
    radius = np.sin(latitude)
    grid = np.dstack([radius * np.cos(longitude), radius * np.sin(longitude), np.cos(latitude)])
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    ball = np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)
    vertices, faces = coarse_mesh(ball, 1000)
    sides = vertices[faces[:, 1:]] - vertices[faces[:, :1]]
    area = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1).sum() / 2
    assert 500 < len(faces) <= 1000
    assert np.linalg.norm(vertices, axis=1) == pytest.approx(1, abs=0.02)
    assert area == pytest.approx(4 * np.pi, rel=0.05)
