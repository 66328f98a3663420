"""Starting from a demonstration or from an earlier policy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from task_helpers import problem_of, refusal

from pi2_ddp_ros import Config, learn

TIMES = np.linspace(0, 1.2, 61)
SHARE = (1 - np.cos(np.pi * TIMES / 1.2)) / 2
SHOWN = np.c_[0.6 * SHARE, 0.5 + 0.4 * np.sin(np.pi * SHARE), 0.5 * SHARE - 3].round(5)
CLEAN = "time,joint1,joint2,joint3\n" + "".join(
    f"{time:.2f},{a},{b},{c}\n" for time, (a, b, c) in zip(TIMES, SHOWN, strict=True)
)


def shown(path, content=None, **task):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return {"task": {"demonstration": path, "start": None, "goal": None, "steps": None} | task}


def test_a_demonstration_gives_the_ends_the_duration_and_the_first_rollout(tmp_path):
    settings, seen = shown(tmp_path / "shown.csv", CLEAN), []
    assert_allclose(problem_of("paper", settings).task.first_path, SHOWN, atol=0.005)
    result = learn(Config.load("paper", settings), on_batch=lambda *batch: seen.extend(batch[2].x))
    assert seen[0][:, 1].max() > 0.75 and result.policy.x_ref[:, 1].max() < 0.6
    assert result.misses[0].met


def test_an_override_may_name_a_file_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "no such file in" in refusal(problem_of, "paper", {"task.demonstration": "shown.csv"})
    (tmp_path / "shown.csv").write_text(CLEAN)
    assert problem_of("paper", {"task.demonstration": "shown.csv"}).task.first_path is not None


def test_a_demonstration_is_bent_and_timed_to_fit_the_task(tmp_path):
    settings = shown(tmp_path / "shown.csv", CLEAN, goal=[0.8, 0.5, -2.5], duration=2.0)
    path = problem_of("paper", settings).task.first_path
    assert_allclose(path[[0, 50, 100]], [SHOWN[0], [0.4, 0.9, -2.75], [0.8, 0.5, -2.5]], atol=0.005)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "Recorded by hand\n\n" + CLEAN.replace("\n", "\n,,,\n").replace(",", ", "),
        CLEAN.replace("time", '"Time (s)"').replace("joint1", "q.joint1 [rad]"),
        "\n".join(",".join(["x", *row.split(",")[::-1]]) for row in CLEAN.splitlines()),
    ],
    ids=range(6),
)
def test_a_csv_from_a_spreadsheet_gives_the_same_path(tmp_path, content):
    clean, other = (
        problem_of("paper", shown(tmp_path / "a.csv", text)) for text in (CLEAN, content)
    )
    assert (clean.task.first_path == other.task.first_path).all()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("joint3", "wrist"), "no column joint3"),
        (CLEAN.replace("time", "index"), "needs a column `time`"),
        (CLEAN.replace("joint2", "joint2 (mm)"), "joint2 in rad, found mm"),
        (CLEAN.replace("-3.0\n", "-171.9\n"), "not degrees"),
        (CLEAN.replace("0.04,", "nan,"), "line 4: expected a number"),
        (CLEAN.replace("0.04,", "0.01,"), "line 4: expected rising times"),
        (CLEAN.replace("0.04,", "#N/A,"), "line 4: expected a number"),
        (CLEAN.replace(".", ","), "write decimal points"),
        (CLEAN.replace(",", ";").replace("1.20;", "1,200;"), "both commas and points"),
        (CLEAN.encode("utf-16"), "save it as CSV UTF-8"),
        (CLEAN.splitlines()[0], "found 0"),
    ],
    ids=range(11),
)
def test_a_doubtful_csv_is_refused_with_its_cause(tmp_path, content, cause):
    message = refusal(problem_of, "paper", shown(tmp_path / "shown.csv", content))
    assert "task.demonstration: " in message and cause in message and "problems" not in message


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
def test_a_rosbag_with_split_and_shuffled_joint_states_gives_the_same_path(tmp_path, storage):
    rosbag2, typesys = (pytest.importorskip(f"rosbags.{name}") for name in ("rosbag2", "typesys"))
    store, kind = typesys.get_typestore(typesys.Stores.ROS2_JAZZY), "sensor_msgs/msg/JointState"
    stamp, header = store.types["builtin_interfaces/msg/Time"], store.types["std_msgs/msg/Header"]
    with rosbag2.Writer(
        tmp_path / "bag", version=8, storage_plugin=rosbag2.StoragePlugin[storage]
    ) as bag:
        topic = bag.add_connection("/joint_states", kind, typestore=store)
        for j, (a, b, c) in enumerate(SHOWN):
            time, none = 1_700_000_000 * 10**9 + j * 20_000_000, np.zeros(0)
            for names, q in (["joint3", "finger", "joint1"], [c, 9, a]), (["joint2"], [b]):
                head = header(stamp(*divmod(time, 10**9)), "")
                state = store.types[kind](head, names, np.array(q), none, none)
                bag.write(topic, time, store.serialize_cdr(state, kind))
    expected = problem_of("paper", shown(tmp_path / "shown.csv", CLEAN)).task.first_path
    for path in (tmp_path / "bag", next((tmp_path / "bag").glob("bag*"))):
        assert_allclose(problem_of("paper", shown(path)).task.first_path, expected, atol=1e-5)
    other = shown(tmp_path / "bag", demonstration_topic="/other")
    assert "found ['/joint_states']" in refusal(problem_of, "paper", other)
    assert "as a rosbag" in refusal(problem_of, "paper", shown(tmp_path))


def test_an_earlier_policy_is_where_learning_starts(tmp_path):
    first = learn(Config.load("paper"), out=tmp_path / "first")
    again = {"task.policy": tmp_path / "first", "task.steps": None, "task.start": None}
    assert (problem_of("paper", again).task.first_policy.u_ff == first.policy.u_ff).all()
    second = learn(Config.load("paper", again | {"learner.max_rollouts": 1}))
    assert second.cost == pytest.approx(first.cost, rel=0.01)
    assert "expected the policy's 25" in refusal(problem_of, "paper", again | {"task.steps": 30})
    assert "starts" in refusal(problem_of, "paper", again | {"task.start": [0.3, 0.7, -3.1]})
