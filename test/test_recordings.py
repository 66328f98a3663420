"""One motion, as each recorder and planner writes it."""

import json

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose
from task_helpers import chain, problem_on, refusal

from pi2_ddp_ros.identification.logs import Log
from pi2_ddp_ros.task.demonstration import Demonstration

TIMES = np.arange(31) / 20
Q = np.c_[0.4 * TIMES, 0.4 + 0.2 * TIMES, 0.8 - 0.1 * TIMES].round(6)
DQ, EFFORT = [0.4, 0.2, -0.1], [1.0, 2.0, 3.0]
NOW = 1_700_000_000
NANOSECONDS = [NOW * 10**9 + round(time * 1e9) for time in TIMES]
ROWS = list(zip(TIMES.tolist(), NANOSECONDS, Q.tolist(), strict=True))


@pytest.fixture(scope="module")
def kinematics(tmp_path_factory):
    endless = chain().replace('"a" type="revolute"', '"a" type="continuous"')
    return problem_on(tmp_path_factory.mktemp("arm"), endless).kinematics


@pytest.fixture
def read(tmp_path, kinematics):
    def read(text, name="shown.csv", topic=None, **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return Demonstration.read(tmp_path / name, kinematics, topic, **options)

    return read


def table(heading, rows, delimiter=","):
    lines = [delimiter.join(map(str, row)) for row in rows]
    return "\n".join([heading, *lines, ""]).lstrip("\n")


def numbered(prefix):
    return [f"{prefix}{k}" for k in range(3)]


def stamp(nanoseconds, keys=("sec", "nanosec")):
    return dict(zip(keys, divmod(nanoseconds, 10**9), strict=True))


def trajectory(rows=ROWS, keys=("sec", "nanosec")):
    """With its joints in another order than the arm's."""
    points = [
        {
            "positions": q[::-1],
            "velocities": DQ[::-1],
            "time_from_start": stamp(ns - rows[0][1], keys),
        }
        for _, ns, q in rows
    ]
    return {"header": {"frame_id": ""}, "joint_names": ["c", "b", "a"], "points": points}


def joint_state(ns, q):
    arrays = {"position": q, "velocity": [], "effort": EFFORT}
    return {"header": {"stamp": stamp(ns)}, "name": ["a", "b", "c"]} | arrays


PLAIN = table("time,a,b,c", ([t, *q] for t, _, q in ROWS))
LOST = "A message was lost!!!\n\ttotal count change:1\n\ttotal count: 1---\n"
PLOTJUGGLER = ["__time", "/gripper/force"]
PLOTJUGGLER += [f"/joint_states/{joint}/{of}" for of in ("position", "effort") for joint in "abc"]
ROSTOPIC = ["%time", *(f"field.header.{name}" for name in ("seq", "stamp", "frame_id"))]
ROSTOPIC += [*numbered("field.name"), *numbered("field.position"), *numbered("field.effort")]
RTDE = ["timestamp", *numbered("target_q_"), *numbered("actual_q_"), *numbered("actual_qd_")]
RTDE += numbered("actual_current_as_torque_")
WITH_EFFORTS = {
    "plotjuggler.csv": table(
        ",".join(PLOTJUGGLER),
        (
            row
            for t, _, q in ROWS
            for row in ([NOW + t, "", *q, *EFFORT], [NOW + t + 0.01, 2.5, *[""] * 6])
        ),
    ),
    "ros2_echo.csv": LOST
    + table(
        "",
        (
            [*divmod(ns, 10**9), "", *row]
            for _, ns, (a, b, c) in ROWS
            for row in (
                ["c", "a", c, a, "", 3.0, 1.0],
                ["finger", "b", 0.0, b, 0.0, 0.2, "nan", 2.0],
            )
        ),
    ),
    "rostopic.csv": table(
        ",".join(ROSTOPIC),
        (
            [ns + 7_000_000 * (k % 3), k, ns, "base", *row]
            for k, (_, ns, q) in enumerate(ROWS)
            for row in (["a", "b", "c", *q, *EFFORT], ["finger", 0.0])
        ),
    ),
    "rtde.csv": table(
        " ".join(RTDE), ([500 + t, 0, 0, 0, *q, *DQ, *EFFORT] for t, _, q in ROWS), " "
    ),
    "row_a_joint.csv": table(
        "time,joint,position,effort",
        ([t, *row] for t, _, q in ROWS for row in zip("abc", q, EFFORT, strict=True)),
    ),
    "lists.csv": table(
        "secs,nsecs,name,position,effort",
        (
            [*divmod(ns, 10**9), "\"['a', 'b', 'c']\"", f'"{tuple(q)}"', f'"{EFFORT}"']
            for _, ns, q in ROWS
        ),
    ),
    "ros2_echo.txt": LOST.join(yaml.dump(joint_state(ns, q)) + "---\n" for _, ns, q in ROWS),
}
MEASURED = WITH_EFFORTS | {
    "nanoseconds.csv": table("timestamp,a,b,c", ([ns, *q] for _, ns, q in ROWS)),
    "units_below.csv": table(
        "time;a;b;c\nms;deg;[rad];°",
        ([1e3 * t, *(q * np.array([180 / np.pi, 1, 180 / np.pi]))] for t, _, q in ROWS),
        ";",
    ),
    "clock.csv": table("time,a,b,c", ([f"2026-01-31T23:59:{t:06.3f}Z", *q] for t, _, q in ROWS)),
    "savetxt.csv": table("# time (s) a_pos b_pos c_pos", ([t, *q] for t, _, q in ROWS), "  "),
    "turned.csv": table(
        "", ([name, *row] for name, row in zip("tabc", [TIMES, *Q.T], strict=True))
    ),
    "empty_cell.csv": PLAIN.replace("0.5,0.2,0.5,", "0.5,,#N/A,").replace("\n1.0,", "\n,"),
    "dashes.csv": PLAIN.replace("c\n", "c\n-,-,-,-\n"),
    "title.csv": "Joints a b c\n" + PLAIN,
}
PLANNED = {
    "moveit.yaml": yaml.dump({"joint_trajectory": trajectory()}),
    "ros1.yaml": yaml.dump(trajectory(keys=("secs", "nsecs"))),
    "echoed_twice.yaml": (yaml.dump(trajectory()) + "---\n") * 2,
    "goal.json": json.dumps({"trajectory": trajectory()}),
    "display.yaml": yaml.dump(
        {"trajectory": [{"joint_trajectory": trajectory(leg)} for leg in (ROWS[:11], ROWS[10:])]}
    ),
}


@pytest.mark.parametrize("name", MEASURED | PLANNED)
def test_every_format_gives_the_same_motion(read, name):
    shown = read((MEASURED | PLANNED)[name], name)
    assert_allclose(shown.times, TIMES, atol=1e-6)
    assert_allclose(shown.positions, Q, atol=1e-6)
    if name in PLANNED:
        assert_allclose(shown.velocities, [DQ] * len(Q))
    else:
        assert shown.velocities is None


@pytest.mark.parametrize("name", WITH_EFFORTS)
def test_the_same_reader_serves_logs(tmp_path, kinematics, name):
    (tmp_path / name).write_text(WITH_EFFORTS[name])
    log = Log.read(tmp_path / name, kinematics)
    assert_allclose(
        np.c_[log.times, log.q, log.effort], np.c_[TIMES, Q, [EFFORT] * len(Q)], atol=1e-6
    )


def test_a_log_is_cut_where_a_column_is_missing_for_long(tmp_path, kinematics):
    rows = ([t, *q, 1, 2, "" if 0.5 < t < 1 else 3] for t, _, q in ROWS)
    (tmp_path / "log.csv").write_text(table("time,a,b,c,tau.a,tau.b,tau.c", rows))
    assert np.diff(Log.read(tmp_path / "log.csv", kinematics).times).max() == pytest.approx(0.5)


def test_settings_supply_the_times_the_names_and_the_topic_that_a_file_lacks(read, tmp_path):
    untimed = table("a,b,c", Q)
    assert "task.duration" in refusal(read, untimed)
    task = {"demonstration": "shown.csv", "start": None, "goal": None, "duration": 1.5}
    assert_allclose(
        problem_on(tmp_path, chain(), {"task": task}).task.first_path[::5], Q[::2], atol=1e-9
    )

    renamed = PLAIN.replace("a,b,c", "q2,q0,q1")
    assert "robot.recorded_as" in refusal(read, renamed)
    named = {"task": task, "robot.recorded_as": ["q2", "q0", "q1"]}
    assert_allclose(problem_on(tmp_path, chain(), named).goal[:3], Q[-1])

    heading = ",".join(["time", *(f"/{arm}/{joint}/position" for arm in "lr" for joint in "abc")])
    two_arms = table(heading, ([t, 0, 0, 0, *q] for t, _, q in ROWS))
    assert "['/l', '/r']; name one with task.demonstration_topic" in refusal(read, two_arms)
    assert_allclose(read(two_arms, topic="r").positions, Q)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ([2.8, 3.1, 3.4 - 2 * np.pi, "", 4.0 - 2 * np.pi], [2.8, 3.1, 3.4, 3.7, 4.0]),
        ([0.2, 0.1, 2 * np.pi - 0.1], [0.2, 0.1, -0.1]),
        ([14.0, 14.2, 14.4], [14.0, 14.2, 14.4]),
        ([0.0, 4.0], [0.0, 4.0]),
    ],
    ids=["at pi", "at zero", "wound up", "a long step"],
)
def test_angles_are_unwrapped(read, written, meant):
    shown = read(table("time,a,b,c", ([k / 4, a, 0, 0] for k, a in enumerate(written))))
    assert_allclose(shown.positions[:, 0], meant)


def test_a_joint_with_stops_is_unwrapped_between_them(read):
    shown = read(table("time,a,b,c", [[0, 0, 6.2, -2.5], [0.1, 0, 0.1, 2.5]]))
    assert_allclose(shown.positions[:, 1:], [[6.2 - 2 * np.pi, -2.5], [0.1, 2.5]])


def changed(**fields):
    return yaml.dump(trajectory() | fields)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", table("time,a,b,c", ([t, 90 * t, 0, 0] for t in TIMES)), "not degrees"),
        ("a.csv", table("time,a,b,c", ([1e9 * t, *q] for t, _, q in ROWS)), "`time (ns)`"),
        (
            "a.csv",
            table("time,a,b,c", ([t, 0, 0, 0 if t < 1 else ""] for t in TIMES)),
            "no position of c",
        ),
        ("a.csv", "time,a,b,c\n0,0,0,0\n1,0,0,0\n,1,0,0", "no time in its last row"),
        ("a.csv", PLAIN.replace(",", " ").replace(" 0.2 ", " "), "line 12: expected 4 cells"),
        ("a.yaml", changed(points=[*trajectory()["points"], "..."]), "--full-length"),
        ("a.yaml", changed(points=[{"positions": [0]}]), "point 1: expected 3 positions"),
        ("a.yaml", changed(points=trajectory()["points"][::-1]), "rising time_from_start"),
        ("a.yaml", changed(joint_names=["a", "b", "d"]), "no positions of c"),
        ("a.yaml", yaml.dump_all([trajectory(), trajectory(ROWS[:5])]), "keep only the one"),
        ("a.yaml", "task: {}", "found neither"),
        ("a.yaml", "goal: &a [*a]", "more than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_doubtful_recording_is_refused_with_its_cause(read, name, text, cause):
    assert cause in refusal(read, text, name)


def test_a_planned_trajectory_is_tracked_as_its_controller_would_join_it(tmp_path):
    """From YAML and from a bag. Two points at rest are joined by a smooth step."""
    rosbag2, typesys = (pytest.importorskip(f"rosbags.{name}") for name in ("rosbag2", "typesys"))
    store = typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
    kind, types, none = "trajectory_msgs/msg/JointTrajectory", store.types, np.zeros(0)
    header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](0, 0), "")
    points = [
        types[f"{kind}Point"](
            q, np.zeros(3), none, none, types["builtin_interfaces/msg/Duration"](sec, 0)
        )
        for sec, q in enumerate(Q[[0, -1]])
    ]
    with rosbag2.Writer(tmp_path / "bag", version=8) as bag:
        message = store.serialize_cdr(types[kind](header, ["a", "b", "c"], points), kind)
        bag.write(bag.add_connection("/arm/joint_trajectory", kind, typestore=store), NOW, message)
    listed = [
        {"positions": q, "velocities": [0] * 3, "time_from_start": sec}
        for sec, q in enumerate(Q[[0, -1]].tolist())
    ]
    (tmp_path / "plan.yaml").write_text(changed(joint_names=["a", "b", "c"], points=listed))
    phase = np.linspace(0, 1, 51)[:, None]
    for name in ("plan.yaml", "bag", "bag/metadata.yaml"):
        task = {"track": name, "start": None, "goal": None, "steps": None}
        path = problem_on(tmp_path, chain(), {"task": task}).task.first_path
        assert_allclose(path, Q[0] + (Q[-1] - Q[0]) * phase**2 * (3 - 2 * phase), atol=1e-9)
