"""The model-free learners give over real nodes the policy that they give without."""

import pytest
from numpy.testing import assert_array_equal

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.ros import local

pytestmark = pytest.mark.nodes


@pytest.mark.parametrize(
    ("task", "learner"),
    [
        ("paper", {"algorithm": "pi2_ddp", "variant": "v2", "max_rollouts": 33}),
        ("paper", {"algorithm": "pi2_ddp_reuse", "max_rollouts": 93}),
        ("cartpole", {"algorithm": "importance_pg", "samples": 4, "max_rollouts": 11}),
    ],
)
def test_the_policy_is_the_same_over_ros(task, learner):
    control = {"node_timeout": 30, "startup_timeout": 60}
    config = Config.load(task, {"learner": learner, "control": control})
    over_ros, without = local.learn(config), learn(config)
    assert (over_ros.cost, over_ros.rollouts) == (without.cost, without.rollouts)
    assert_array_equal(over_ros.policy.u_ff, without.policy.u_ff)
    assert_array_equal(over_ros.policy.gains, without.policy.gains)
