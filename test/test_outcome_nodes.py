"""A scene and an outcome over ROS, in lockstep."""

import numpy as np
import pytest
from test_nodes import PATIENT, assert_same, bench  # noqa: F401
from test_scene import BALL, FLOOR, in_scene

from pi2_ddp_ros import learn
from pi2_ddp_ros.ros import local
from pi2_ddp_ros.ros.wire import topics
from testbed.standin.processes import wait_for

pytestmark = pytest.mark.nodes


def test_the_simulator_node_tells_the_force_and_the_outcome(tmp_path, bench, monkeypatch):  # noqa: F811
    settings = PATIENT | {"learner.max_rollouts": 2, "sim.force_noise": 0.1}
    config, wrenches, outcomes = in_scene(tmp_path, FLOOR + BALL, "", settings), [], []
    monkeypatch.setattr(local, "fresh_namespace", lambda: bench.namespace)

    def listen(node):
        topics.WRENCH.subscribe(node, wrenches.append)
        topics.OUTCOME.subscribe(node, outcomes.append)

    bench.operator(listen)
    result = local.learn(config, on_batch=lambda *_: wait_for(lambda: outcomes, "an outcome"))
    assert_same(result.policy, learn(config).policy)
    assert len(outcomes[0].data) == 2
    assert wrenches[-1].header.frame_id == "base"
    assert 0.05 < np.std([message.wrench.force.z for message in wrenches]) < 0.2
