"""The stand-in's JTC as a process, with the arguments and orders of `testbed.standin.node`.

It has a controller manager, but no `controller_state`, whose type is control_msgs'.
"""

import json
import sys
import time

import rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy
from trajectory_msgs.msg import JointTrajectory

from pi2_ddp_ros.ros.wire.messages import from_joint_trajectory

from .jtc import ServoArm, ServoOptions
from .node import StandIn

NAME = "joint_trajectory_controller"
SYSTEM_DEFAULT = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)  # of Fast DDS


class ServoStandIn(StandIn):
    def _start_controller(self):
        self.controller = self._node(NAME)
        for name, value in self.arm.parameters().items():
            self.controller.declare_parameter(name, value)
        self.controller.create_subscription(
            JointTrajectory, "~/joint_trajectory", self._command, SYSTEM_DEFAULT
        )
        self._start_manager()

    def _controller_states(self):
        return {NAME: "active" if self.arm.active else "inactive"}

    def _now(self):
        """Nothing has to answer its states, so after a stall it simply catches up."""
        return time.monotonic() - self.origin

    def _command(self, message):
        self.arm.receive(*from_joint_trajectory(message))

    def _obey(self, fault="", **details):
        if fault in ("activate", "deactivate"):
            getattr(self.arm, fault)()
            fault = ""
        super()._obey(fault, **details)


if __name__ == "__main__":
    rclpy.init(args=[])
    ServoStandIn(sys.argv[1], ServoArm(ServoOptions(**json.loads(sys.argv[2])))).run()
