"""Arms with a servo over ROS: the simulator node, and the stand-in's trajectory controller."""

import numpy as np
import pytest

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.ros import local

pytestmark = pytest.mark.nodes

PATIENT = {"control.node_timeout": 30, "control.startup_timeout": 60}


@pytest.mark.parametrize("interface", ["impedance", "position"])
def test_lockstep_gives_the_policy_of_a_run_without_ros(interface):
    settings = {"control.interface": interface, "learner.max_rollouts": 4}
    config = Config.load("noisy", PATIENT | settings)
    over_ros, without = local.learn(config), learn(config)
    assert over_ros.policy.set_points is not None
    for name, values in over_ros.policy.arrays().items():
        np.testing.assert_array_equal(values, getattr(without.policy, name))
    assert (over_ros.cost, over_ros.rollouts) == (without.cost, without.rollouts)
