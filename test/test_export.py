"""Each export, read back by something other than what wrote it."""

import csv

import numpy as np
import pytest
import yaml
from test_session import Arm, sampling

from pi2_ddp_ros import Config, ConfigError, Journal, learn, load_policy
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.policy import Policy, Rollouts
from pi2_ddp_ros.policy_file import SavedPolicy
from pi2_ddp_ros.results.exports.trajectory import measured_until_rest


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("session")
    learn(Config.load("paper", {"learner.max_rollouts": 4}), out=folder)
    return folder


def export(folder, kind, path, *words):
    return main(["export", str(folder), kind, "--out", str(path), *words])


def executed(folder):
    return Rollouts.join([batch.rollouts for batch in Journal(folder).batches()])


def test_the_policy_as_csv_is_exact(folder, tmp_path):
    assert export(folder, "csv", tmp_path / "p.csv") == 0
    policy, rows = load_policy(folder).policy, list(csv.DictReader((tmp_path / "p.csv").open()))
    assert [float(row["dq_ref.joint2"]) for row in rows] == policy.x_ref[:, 4].tolist()
    assert [float(row["u_ff.joint3"]) for row in rows[:-1]] == policy.u_ff[:, 2].tolist()
    assert [float(r["gain.joint1.dq.joint3"]) for r in rows[:-1]] == policy.gains[:, 0, 5].tolist()
    assert (rows[-1]["time"], rows[-1]["u_ff.joint1"]) == ("0.5", "")


def test_no_joint_name_becomes_a_formula_or_a_column(tmp_path):
    names, policy = ('=1+1,"x"\n',), Policy(np.zeros((3, 2)), np.zeros((2, 1)), np.zeros((2, 1, 2)))
    SavedPolicy(policy, 0.1, names, names).save(tmp_path / "policy.npz")
    assert export(tmp_path / "policy.npz", "csv", tmp_path / "p.csv") == 0
    header, *rows = csv.reader((tmp_path / "p.csv").open(newline=""))
    assert {len(row) for row in rows} == {len(header)} == {6}
    assert header[1] == f"q_ref.{names[0]}"
    assert all(name[0].isalpha() for name in header)


def test_the_rollouts_as_csv_are_exact(folder, tmp_path):
    assert export(folder, "rollouts", tmp_path / "r.csv") == 0
    table = np.genfromtxt(tmp_path / "r.csv", delimiter=",", skip_header=1).reshape(-1, 26, 16)
    rollouts = executed(folder)
    assert np.array_equal(table[..., 2:8], rollouts.x)
    assert np.array_equal(table[:, :-1, 8:11], rollouts.u)
    assert np.array_equal(table[..., 11], rollouts.step_costs)
    assert table[:, 0, 0].tolist() == list(range(1, len(rollouts) + 1))


def read_trajectory(path):
    """The message, checked as joint_trajectory_controller checks it by default."""
    message = yaml.safe_load(path.read_text())
    points = message["points"]
    times = [p["time_from_start"]["sec"] + p["time_from_start"]["nanosec"] / 1e9 for p in points]
    q, dq = (np.array([point[name] for point in points]) for name in ("positions", "velocities"))
    assert q.dtype == dq.dtype == float
    assert q.shape == dq.shape == (len(points), len(message["joint_names"]))
    assert (np.diff(times) > 0).all()
    assert not dq[-1].any()
    assert not any("effort" in point for point in points)
    return message["joint_names"], np.array(times), q, dq


def test_the_trajectory_is_the_motion_after_an_approach(folder, tmp_path):
    assert export(folder, "trajectory", tmp_path / "t.yaml") == 0
    _, times, q, _ = read_trajectory(tmp_path / "t.yaml")
    assert times == pytest.approx(5 + 0.02 * np.arange(26))
    assert q[-1] == pytest.approx([0.7, 0.2, -2.4], abs=0.01)
    joints = ["joint5", "joint3", "joint2", "joint1"]
    assert export(folder, "trajectory", tmp_path / "all.yaml", "--joints", *joints) == 0
    names, _, wider, _ = read_trajectory(tmp_path / "all.yaml")
    assert names == joints
    assert np.array_equal(wider, np.c_[np.zeros(26), q[:, ::-1]])
    assert export(folder, "trajectory", tmp_path / "few.yaml", "--joints", "joint1") == 2
    assert not (tmp_path / "few.yaml").exists()


def test_a_throw_brakes_to_rest_or_is_refused(folder):
    setup, time = Journal(folder).setup, 0.02 * np.arange(26)
    x = np.zeros((26, 6))
    x[:, 0], x[:, 3] = 2 * time**2, 4 * time
    times, q, dq = measured_until_rest(setup, x)
    assert (dq[-2, 0], times[-1], q[-1, 0]) == pytest.approx((2, 1, 1))
    x[:, 0] += 2
    with pytest.raises(ConfigError, match="too fast for joint1"):
        measured_until_rest(setup, x)


def test_the_bag_is_read_by_foxgloves_library(tmp_path):
    reader = pytest.importorskip("mcap_ros2.reader")
    config = sampling(max_rollouts=6)
    result = learn(config, Arm(config), tmp_path)
    assert main(["export", str(tmp_path), "mcap"]) == 0
    topics = {}
    for item in reader.read_ros2_messages(tmp_path / "bag" / "bag.mcap"):
        name = item.channel.topic.removeprefix("/pi2_ddp_replay/")
        topics.setdefault(name, []).append(item.ros_msg)
    states, rollouts = topics["joint_states"], executed(tmp_path)
    assert states[0].name == [f"joint{i}" for i in range(1, 7)]
    measured = [[*state.position[:3], *state.velocity[:3]] for state in states]
    assert np.array_equal(measured, rollouts.x.reshape(-1, 6))
    assert np.array_equal([state.effort[:3] for state in states[26:51]], rollouts.u[1])
    stamps = [state.header.stamp.sec * 10**9 + state.header.stamp.nanosec for state in states]
    assert min(np.diff(stamps)) == 20_000_000
    assert [cost.data for cost in topics["progress/cost"]] == rollouts.costs.tolist()
    assert topics["progress/best_cost"][-1].data == result.cost
    assert 'name="puma560"' in topics["robot_description"][0].data
    metadata = yaml.safe_load((tmp_path / "bag" / "metadata.yaml").read_text())
    assert metadata["rosbag2_bagfile_information"]["storage_identifier"] == "mcap"
    assert main(["export", str(tmp_path), "mcap", "--overwrite"]) == 0


def test_an_export_replaces_only_an_export_and_only_when_asked(folder, tmp_path):
    (tmp_path / "mine.csv").write_text("mine")
    assert export(folder, "csv", tmp_path / "mine.csv") == 2
    assert export(folder, "mcap", tmp_path, "--overwrite") == 2
    assert export(folder, "csv", folder / "journal.bin", "--overwrite") == 2
    assert export(folder, "csv", tmp_path / "absent" / "p.csv") == 2
    assert (tmp_path / "mine.csv").read_text() == "mine"
    assert export(folder, "csv", tmp_path / "mine.csv", "--overwrite") == 0
