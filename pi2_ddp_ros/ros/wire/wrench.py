"""The tool's force as a WrenchStamped, from a sensor's driver or from the simulator node."""

from dataclasses import replace

import numpy as np
from geometry_msgs.msg import WrenchStamped

from ...config import Config
from ...control.jtc.force_sensor import Wrench
from . import topics
from .messages import seconds


def wrench_topic(config: Config) -> topics.Topic | None:
    """None if there is no sensor, or no use for one."""
    if config.robot.force_limit is None:
        return None
    if not config.control.driver:
        return topics.WRENCH if config.sim.scene and config.sim.force_sensor else None
    name = config.control.wrench_topic
    return replace(topics.WRENCH, name=name) if name else None


def from_wrench(message: WrenchStamped) -> Wrench:
    force, header = message.wrench.force, message.header
    return Wrench(seconds(header.stamp), header.frame_id, np.array([force.x, force.y, force.z]))
