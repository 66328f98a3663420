"""A scene and an outcome over ROS, in lockstep."""

import os
import pty
import re
import time

import numpy as np
import pytest
from std_msgs.msg import Float64MultiArray
from test_nodes import PATIENT, assert_same, bench  # noqa: F401
from test_outcomes import SERVO, throwing

from pi2_ddp_ros import Config, Journal, learn
from pi2_ddp_ros.ros import local
from pi2_ddp_ros.ros.viewer import MARKERS, Viewer
from pi2_ddp_ros.ros.wire import topics
from testbed.standin.processes import wait_for

pytestmark = pytest.mark.nodes


def test_the_simulator_node_tells_the_force_and_the_outcome(bench, monkeypatch):  # noqa: F811
    pytest.importorskip("mujoco")
    settings = PATIENT | {"learner.max_rollouts": 3, "sim.force_noise": 0.1}
    config, wrenches = Config.load("puma_basket", settings), []
    monkeypatch.setattr(local, "fresh_namespace", lambda: bench.namespace)
    bench.operator(lambda node: topics.WRENCH.subscribe(node, wrenches.append))
    over_ros = local.learn(config, on_batch=lambda *_: wait_for(lambda: wrenches, "a force"))
    without = learn(config)
    assert_same(over_ros.policy, without.policy)
    assert over_ros.misses == without.misses
    assert wrenches[-1].header.frame_id == over_ros.problem.arm.description.base
    assert 0.05 < np.std([message.wrench.force.z for message in wrenches]) < 0.2


def test_the_viewer_shows_the_scene_with_the_ball_on_the_tool(bench):  # noqa: F811
    pytest.importorskip("mujoco")
    config, pictures = Config.load("puma_basket"), []
    bench.operator(lambda node: (Viewer(node, config), MARKERS.subscribe(node, pictures.append)))
    picture = wait_for(lambda: pictures, "the markers")[0]
    floor, basket, ball = (marker for marker in picture.markers if marker.ns == "scene")
    assert (floor.scale.x, basket.pose.position.x) == pytest.approx((2.4, 1.45))
    assert ball.frame_locked and ball.header.frame_id != floor.header.frame_id
    assert ball.pose.position.z == pytest.approx(config.robot.tool_offset[2])


def test_a_person_types_or_publishes_the_outcome(bench):  # noqa: F811
    settings = SERVO | PATIENT | {"learner.max_rollouts": 3}
    config = bench.write(throwing(bench.folder, settings))
    keyboard, terminal = pty.openpty()
    session = bench.command("learn", config, "--out", bench.out, stdin=terminal)
    session.says("Rollout 1, landing")
    os.write(keyboard, b"far\n1,25 m\n")
    session.says("Rollout 2, landing")
    os.write(keyboard, b"d\n")
    session.says("Rollout 3, landing")

    bench.namespace = re.search(r"pub --once (\S+)/rollout/outcome", session.output)[1]
    publisher = topics.ROLLOUT_OUTCOME.publisher(bench.operator().node)
    wait_for(publisher.get_subscription_count, "the learner")
    publisher.publish(Float64MultiArray(data=[1.0, 2.0]))
    while session.poll() is None:
        publisher.publish(Float64MultiArray(data=[1.3]))
        time.sleep(0.1)
    os.close(keyboard)
    os.close(terminal)
    assert session.ends() == 0
    assert "Not understood" in session.output and "ignored a message" in session.output
    told = [batch.rollouts.outcome[0, 0] for batch in Journal(bench.out).batches()]
    assert told == pytest.approx([1.25, np.nan, 1.3], nan_ok=True)
