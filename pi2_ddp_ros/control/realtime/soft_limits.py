"""How a controller manager that enforces command limits clamps a torque.

It does so by default from Kilted on, by each joint's <safety_controller> in the URDF.
"""

import numpy as np

from ...policy import Array
from ...robot.arm import Arm
from ...robot.elements import read_numbers


class SoftLimits:
    def __init__(self, arm: Arm) -> None:
        description, names = arm.description, arm.robot.joint_names
        elements = {joint.get("name"): joint for joint in description.root.findall("joint")}
        self.soft = np.array(
            [elements[name].find("safety_controller") is not None for name in names]
        )
        self.position_gain, self.velocity_gain = (
            np.array(
                [read_numbers(elements[name], "safety_controller", key, "0")[0] for name in names]
            )
            for key in ("k_position", "k_velocity")
        )
        # The URDF's own, since the manager knows nothing of the config's.
        joints = [description.joints[name] for name in names]
        self.lower, self.upper, self.velocity = np.array(
            [(joint.lower, joint.upper, joint.velocity) for joint in joints]
        ).T

    def clamped(self, q: Array, dq: Array, command: Array) -> Array:
        """Towards a stop the allowed speed falls, and towards that speed the allowed torque."""
        room = np.array([self.lower - q, self.upper - q])
        bounded = np.isfinite(room) & (self.position_gain > 0)
        by_room = self.position_gain * np.where(bounded, room, 0)
        speeds = np.where(bounded, by_room, np.sign(room) * self.velocity)
        least, most = self.velocity_gain * (np.clip(speeds, -self.velocity, self.velocity) - dq)
        return np.where(self.soft, np.clip(command, least, most), command)
