"""Exports of policies for a servo, replayed on an independent arm with no part of the package."""

import csv
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from scipy.interpolate import CubicHermiteSpline

from pi2_ddp_ros import Config, Journal, learn
from pi2_ddp_ros.cli import main
from pi2_ddp_ros.problem import Problem

jobs = pytest.importorskip("testbed.proving.jobs")

BENCH = jobs.Bench(seed=3).flawed(start_error=0)
APPROACH, DURATION = 0.6, 0.8  # s
TOLERANCE = 5e-4  # m
POINT = ("positions", "velocities", "effort")


@pytest.fixture(scope="module", params=["impedance", "position"])
def session(request):
    start, goal = BENCH.posture(0, -0.15, -0.05), BENCH.place(0, 0.1, 0.1)
    task = jobs.pose_task(BENCH, start, goal, TOLERANCE, DURATION)
    learned = BENCH.learn(BENCH.arm(request.param), task, learner={"max_rollouts": 4})
    assert learned.result.goal_reached
    return SimpleNamespace(**vars(learned), interface=request.param, start=start, goal=goal)


def exported(folder, *words):
    command = ["export", str(folder), "trajectory", "--overwrite", "--approach", str(APPROACH)]
    assert main([*command, *words]) == 0
    points = yaml.safe_load((folder / "trajectory.yaml").read_text())["points"]
    times = [p["time_from_start"]["sec"] + p["time_from_start"]["nanosec"] / 1e9 for p in points]
    parts = (np.array([p.get(name, []) for p in points]) for name in POINT)
    return np.array(times), *parts


def follow_as_a_jtc(arm, start, times, q, dq, efforts):
    """From where the arm is: cubics through the points, efforts in straight lines, then a hold."""
    times, efforts = np.r_[0, times], efforts if efforts.size else 0 * q
    path = CubicHermiteSpline(times, np.r_[[start], q], np.r_[[0 * start], dq])
    efforts = np.r_[[0 * start], efforts]
    arm.reset(np.r_[start, 0 * start])
    for time in np.minimum(np.arange(arm.dt, times[-1] + 0.3, arm.dt), times[-1]):
        arm.follow(path(time), path(time, 1), [np.interp(time, times, each) for each in efforts.T])
    return arm.truth()[:2]


def test_the_trajectory_replays_what_was_learned_and_ends_at_rest(session):
    cases = [[], ["--efforts", "offsets"]] if session.interface == "impedance" else [[]]
    for words in cases:
        times, q, dq, efforts = exported(session.folder, *words)
        assert bool(efforts.size) == (session.interface == "impedance" and not words)
        assert not dq[-1].any()
        arm = BENCH.arm(session.interface, dt=0.004)
        positions, speeds = follow_as_a_jtc(arm, session.start + 0.03, times, q, dq, efforts)
        at_the_end = positions[round((APPROACH + 1 + DURATION) / jobs.TICK) - 1]
        assert np.linalg.norm(arm.nominal.position(at_the_end) - session.goal) < TOLERANCE
        assert np.linalg.norm(arm.nominal.position(positions[-1]) - session.goal) < 4 * TOLERANCE
        assert np.abs(speeds[-1]).max() < 0.01 and not arm.passed_a_limit()


def test_the_csv_files_hold_what_was_sent(session):
    def table(kind, name):
        assert main(["export", str(session.folder), kind]) == 0
        return list(csv.DictReader((session.folder / name).open()))

    def values(rows, *quantities):
        names = [f"{each}.{joint}" for each in quantities for joint in BENCH.make.joints]
        return [[float(row[name]) for name in names] for row in rows]

    policy, rows = session.result.policy, table("csv", "policy.csv")
    assert values(rows, "q_set", "dq_set") == policy.set_points.tolist()
    assert values(rows[:-1], "u_ff") == policy.u_ff.tolist()
    first = next(Journal(session.folder).batches()).trials
    rows = [row for row in table("rollouts", "rollouts.csv") if row["rollout"] == "1"]
    assert values(rows, "q_set", "dq_set") == first.set_points[0].tolist()
    assert values(rows[:-1], "u_ff") == first.u_ff[0].tolist()


def test_the_bag_holds_the_set_points_beside_the_states(session):
    reader = pytest.importorskip("mcap_ros2.reader")
    assert main(["export", str(session.folder), "mcap"]) == 0
    bag = reader.read_ros2_messages(session.folder / "bag/bag.mcap", ["/pi2_ddp_replay/set_points"])
    sent = [[*item.ros_msg.position[:7], *item.ros_msg.velocity[:7]] for item in bag]
    batches = Journal(session.folder).batches()
    assert np.array_equal(sent, np.vstack([x for b in batches for x in b.trials.set_points]))


@pytest.mark.parametrize("interface", ["torque", "impedance"])
def test_efforts_carry_every_joints_weight_if_the_driver_does_not(tmp_path, interface):
    settings = {"control.interface": interface, "control.gravity": "controller", "task.steps": 50}
    learn(Config.load("paper", settings | {"learner.max_rollouts": 3}), out=tmp_path)
    joints = [f"joint{i}" for i in range(1, 7)]
    _, q, dq, efforts = exported(tmp_path, "--efforts", "points", "--joints", *joints)
    weight = Problem.from_config(Config.load("puma6")).robot.gravity(q[0])
    np.testing.assert_allclose(efforts[0], weight, rtol=0.15, atol=1.0)  # N·m of fitted offset
    assert np.abs(weight).max() > 20 and not dq[-1].any()


def test_efforts_that_are_not_known_are_refused(tmp_path, capsys):
    settings = {"control.interface": "position", "learner.max_rollouts": 2}
    learn(Config.load("friction", settings), out=tmp_path)
    assert main(["export", str(tmp_path), "trajectory", "--efforts", "points"]) == 2
    assert "a position arm learns no torques" in capsys.readouterr().err
