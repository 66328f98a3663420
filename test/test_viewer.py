"""The viewer node, through real subscribers; and the RViz layout that shows its topics."""

import time
from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest
import yaml

pytest.importorskip("rclpy")

from sensor_msgs.msg import JointState
from visualization_msgs.msg import Marker

from pi2_ddp_ros import Config, Session
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.ros import local
from pi2_ddp_ros.ros.learner import Learner
from pi2_ddp_ros.ros.process.network import fresh_namespace, stay_local
from pi2_ddp_ros.ros.process.runtime import Runtime
from pi2_ddp_ros.ros.viewer import MARKERS, POSE, Replay, Viewer
from pi2_ddp_ros.ros.wire import messages, topics

pytestmark = pytest.mark.nodes

OBSTACLES = {
    "ball": {"type": "sphere", "center": [-1, 1, 1], "radius": 0.1},
    "crate": {
        "type": "box",
        "center": [-1, -1, 0.2],
        "size": [0.1, 0.2, 0.3],
        "orientation": [0, 0, 1],
    },
    "wall": {"type": "plane", "point": [-2, 5, 0], "normal": [1, 0, 0]},
}


def until(runtime, condition):
    deadline = time.monotonic() + 60
    while not condition():
        runtime.check()
        assert time.monotonic() < deadline
        time.sleep(0.02)


def xyz(*points):
    return np.array([(point.x, point.y, point.z) for point in points])


def rotation(marker):
    turn = marker.pose.orientation
    return pin.Quaternion(turn.w, turn.x, turn.y, turn.z).matrix()


def tool(problem, positions):
    """By Pinocchio, which the viewer does not use for this."""
    robot, tips = problem.robot, []
    for q in positions:
        pin.framesForwardKinematics(robot.model, robot.data, q[:3].copy())
        tips.append(
            robot.data.oMf[robot.model.getFrameId(problem.kinematics.tool.name)].translation.copy()
        )
    return np.array(tips)


def test_a_late_subscriber_sees_the_whole_picture():
    settings = {"algorithm": "pi2_ddp", "samples": 4, "max_rollouts": 6}
    session = Session(
        Config.load("paper", {"learner": settings, "terms": OBSTACLES}), simulated=True
    )
    problem, batches, pictures, poses = session.problem, [], [], []
    with local.nodes(session.config, problem) as (runtime, node):
        learner = Learner(runtime, node, session)
        viewer = Viewer(runtime.node("viewer", node.get_namespace()), session.config)
        runtime.start()
        learner.learn(None, lambda _, trials, rollouts: batches.append(rollouts))
        best = tool(problem, session.best.rollout.x[0])
        until(runtime, lambda: "max_rollouts" in viewer.lines["learner"] and not viewer.changed)
        with Runtime() as late:
            listener = late.node("rviz", node.get_namespace())
            MARKERS.subscribe(listener, pictures.append)
            POSE.subscribe(listener, poses.append)
            late.start()
            until(late, lambda: pictures and len({tuple(pose.position) for pose in poses}) > 3)

    markers = {(marker.ns, marker.id): marker for marker in pictures[-1].markers}
    assert len(markers) == len(pictures[-1].markers) == 8
    assert {marker.header.frame_id for marker in markers.values()} == {"base_link"}
    assert all(marker.color.a > 0 and marker.scale.x > 0 for marker in markers.values())
    ends = xyz(markers["start", 0].pose.position, markers["goal", 0].pose.position)
    assert ends == pytest.approx(tool(problem, [problem.start, problem.goal]))
    assert xyz(*markers["best", 0].points) == pytest.approx(best)
    assert xyz(*markers["generation", 0].points[::2]) == pytest.approx(
        tool(problem, batches[-1].x[0, :-1])
    )
    assert "best" in markers["status", 0].text

    ball, crate, wall = (markers["obstacles", number] for number in range(3))
    assert (ball.type, crate.type) == (Marker.SPHERE, Marker.CUBE)
    assert xyz(ball.pose.position, ball.scale).tolist() == [[-1, 1, 1], [0.2] * 3]
    assert xyz(crate.scale).tolist() == [[0.1, 0.2, 0.3]]
    assert rotation(crate)[:, 0] == pytest.approx([np.cos(1), np.sin(1), 0])
    face = xyz(wall.pose.position)[0] + rotation(wall)[:, 2] * wall.scale.z / 2
    assert face == pytest.approx([-2, 0, 0])

    assert sorted(poses[0].name) == [f"joint{i}" for i in range(1, 7)]
    stamps = [pose.header.stamp.sec * 10**9 + pose.header.stamp.nanosec for pose in poses]
    assert (np.diff(stamps) > 0).all()


def test_paths_are_coloured_by_cost_and_a_live_arm_is_mirrored():
    stay_local()
    config = Config.load("paper", {"sim.real_time": True, "control.joint_states": "fast/states"})
    pictures, poses = [], []
    problem = Problem.from_config(config)
    q = np.linspace(problem.start[:3], problem.start[:3] + np.eye(3), 26).swapaxes(0, 1)
    table = np.dstack([q, np.tile([[3.0], [1.0], [2.0]], 26)])
    with Runtime() as runtime:
        namespace = fresh_namespace()
        Viewer(runtime.node("viewer", namespace), config)
        node = runtime.node("others", namespace)
        MARKERS.subscribe(node, lambda picture: pictures.append({m.ns: m for m in picture.markers}))
        POSE.subscribe(node, poses.append)
        topics.GENERATION.publisher(node).publish(messages.to_array(table, "k", "j", "values"))
        preview = messages.to_trajectory(problem, np.c_[q[0], 0 * q[0]], np.zeros((25, 3)))
        topics.TRIAL[0].publisher(node).publish(preview)
        arm = topics.Topic("fast/states", JointState, topics.SENSOR).publisher(node)
        runtime.start()

        def mirrored():
            # Out of order, with a stranger, a NaN, and a stamp of zero.
            arm.publish(JointState(name=["other", "joint2", "joint1"], position=[1, 0.25, np.nan]))
            return poses and poses[-1].position[poses[-1].name.index("joint2")] == 0.25

        until(runtime, mirrored)
        until(runtime, lambda: pictures and {"generation", "next"} <= pictures[-1].keys())
    assert np.isfinite(poses[-1].position).all()
    assert poses[-1].header.stamp.sec > 0
    assert xyz(*pictures[-1]["next"].points) == pytest.approx(tool(problem, q[0]))
    paths = pictures[-1]["generation"]
    assert len(paths.points) == len(paths.colors) == 3 * 50
    assert xyz(*paths.points[49::50]) == pytest.approx(tool(problem, q[[1, 2, 0], -1]))
    assert paths.colors[0].g > paths.colors[50].g > paths.colors[100].g


def test_a_replay_is_slow_enough_to_watch_and_is_never_cut_short():
    replay = Replay(Problem.from_config(Config.load()))
    ramp = np.linspace(np.zeros(3), np.ones(3), 26)
    replay.newest = ramp
    assert [replay.position(time)[0] for time in (10, 11)] == pytest.approx([0, 0.5])
    replay.newest, replay.best = 2 + ramp, 4 + ramp
    assert [replay.position(time)[0] for time in (12, 13, 14, 16)] == pytest.approx([1, 2, 2.5, 4])


def test_the_layout_listens_to_the_viewer_as_a_late_subscriber():
    layout = yaml.safe_load((Path(__file__).parents[1] / "launch" / "view.rviz").read_text())
    displays = {item["Name"]: item for item in layout["Visualization Manager"]["Displays"]}
    markers, plan = displays["Session"]["Topic"], displays["Served goal"]["Topic"]
    robot = displays["Arm"]["Description Topic"]
    assert plan | {"Value": "markers"} == markers and f"view/{plan['Value']}" == topics.PLAN.name
    assert (f"view/{markers['Value']}", robot["Value"]) == (MARKERS.name, "robot_description")
    assert markers["Durability Policy"] == robot["Durability Policy"] == "Transient Local"
