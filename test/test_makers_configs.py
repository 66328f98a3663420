"""The configs for makers' arms, rehearsed on the nearest arms of example-robot-data."""

import re

import pytest
from task_helpers import ROBOTS, needs_robots

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.config.unused import unused_settings
from pi2_ddp_ros.share import share_folder

# The URDF that stands in for the maker's, and how its names differ.
STAND_INS = {
    "franka_fr3": ("panda_description/urdf/panda.urdf", ("fr3_", "panda_")),
    "ur5e": ("ur_description/urdf/ur5_robot.urdf", ("", "")),
    "xarm7": ("xarm_description/urdf/xarm7.urdf", ("", "")),
    "so101": ("so_arm_description/urdf/so101.urdf", (r"_joint(?=[,\]])", "")),
}


@needs_robots
@pytest.mark.parametrize("name", STAND_INS)
def test_it_is_ready_for_a_driver_and_can_be_rehearsed(name, tmp_path):
    text = (share_folder() / "config" / "hardware" / f"{name}.yaml").read_text()
    assert "NOT RUN ON HARDWARE" in text
    urdf, renaming = STAND_INS[name]
    (tmp_path / "arm.yaml").write_text(re.sub(*renaming, text))
    changes = {"robot.urdf": f"{ROBOTS}/{urdf}", "robot.xacro_arguments": None}
    config = Config.load(tmp_path / "arm.yaml", changes | {"robot.self_collision": False})
    assert not config.control.missing_for_driver() and not unused_settings(config, ros=True)
    result = learn(config.override({"control.driver": False}))
    assert result.goal_reached and not result.limit_violations
