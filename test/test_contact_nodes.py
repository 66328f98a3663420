"""A task that touches, over ROS."""

import numpy as np
import pytest
from contact_helpers import pressing

from pi2_ddp_ros import learn
from pi2_ddp_ros.ros import local

pytestmark = pytest.mark.nodes

PATIENT = {"control.node_timeout": 30, "control.startup_timeout": 60}


def test_lockstep_gives_the_policy_of_a_run_without_ros(tmp_path):
    pytest.importorskip("mujoco")
    config = pressing(tmp_path, PATIENT | {"learner.max_rollouts": 4})
    over_ros, without = local.learn(config), learn(config)
    assert over_ros.policy.expected_force.any()
    for name, values in over_ros.policy.arrays().items():
        np.testing.assert_array_equal(values, getattr(without.policy, name))
    assert (over_ros.cost, over_ros.misses) == (without.cost, without.misses)
