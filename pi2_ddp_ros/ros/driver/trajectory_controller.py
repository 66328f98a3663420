"""A joint_trajectory_controller and its joint states, over ROS.

Only standard messages are needed. Where ros2_control's own are installed, the JTC and its manager
also tell what it holds, whether it is active, and how it scales time.
"""

import time
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from posixpath import basename, dirname, join
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from std_msgs.msg import Float64

from ...config.control import ControlSettings
from ...control.jtc.driver import Message, Report
from ...control.jtc.parameters import JtcParameters
from ...control.realtime.sources import Reading
from ...control.realtime.switching import Controllers
from ..wire import topics
from ..wire.messages import reading, seconds, to_joint_trajectory
from .listener import Listener
from .manager import ControllerManager, has_ros2_control

LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
UR_SCALING = "speed_scaling_state_broadcaster/speed_scaling"  # in percent
SINCE_SCALING = "speed_scaling.initial_scaling_factor"  # a JTC that has it also reports its scale


class Inbox:
    """A subscription that is emptied at each poll. A callback a message is too slow at 1 kHz."""

    def __init__(self, idle_node: Node, topic: topics.Topic) -> None:
        self.subscription = topic.subscribe(idle_node, lambda message: None)
        self.last: Any = None

    def take(self) -> Iterator[Any]:
        subscription = self.subscription
        while True:
            with subscription.handle:
                taken = subscription.handle.take_message(subscription.msg_type, False)
            if taken is None:
                return
            self.last = taken[0]
            yield self.last

    def latest(self) -> Any:
        next(self.take(), None)
        return self.last


class TrajectoryController(Listener):
    setting = "control.trajectory_controller"

    def __init__(
        self, node: Node, control: ControlSettings, commands: Publisher | None = None
    ) -> None:
        super().__init__(node, control, commands)
        self.parameters: JtcParameters | None = None
        self.idle_node = Node(
            f"_{node.get_name()}_inbox",  # no executor spins it, and `ros2 node list` hides it
            namespace=node.get_namespace(),
            context=node.context,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
            parameter_overrides=[Parameter("start_type_description_service", value=False)],
        )
        states = topics.joint_states(control, topics.SENSOR_LOG)
        self.states = self._inbox(self.states_topic, states.type, states.qos)
        self.percent = self._inbox(join(dirname(self.name), UR_SCALING), Float64, LATEST)
        self.reports: Inbox | None = None
        if control.driver and find_spec("control_msgs"):
            from control_msgs.msg import JointTrajectoryControllerState as State

            self.reports = self._inbox(f"{self.name}/controller_state", State, LATEST)
        self.controllers: Controllers | None = None
        if control.driver and has_ros2_control():
            self.controllers = Controllers(ControllerManager(node, self.manager_name))

    def accept(self, parameters: dict[str, Any] | None) -> None:
        self.parameters = None if parameters is None else JtcParameters(self.name, parameters)

    def look(self, now: float) -> bool:
        if self.controllers:
            self.controllers.poll(now)
        return super().look(now)

    def is_active(self) -> bool | None:
        return self.controllers.is_active(basename(self.name)) if self.controllers else None

    def time_scale(self) -> float:
        """That of Universal Robots' driver, or else the JTC's own."""
        if (percent := self.percent.latest()) and percent.data < 100:
            return percent.data / 100
        scales = self.reports and self.parameters and SINCE_SCALING in self.parameters.values
        state = self.reports.latest() if self.reports and scales else None
        return getattr(state, "speed_scaling_factor", 1.0)

    def readings(self) -> Iterator[tuple[float, Reading]]:
        for message in self.states.take():
            yield time.monotonic(), Reading(*reading(message))

    def report(self, joints: Sequence[str]) -> Report | None:
        state = self.reports.latest() if self.reports else None
        if state is None or not set(joints) <= set(state.joint_names):
            return None
        rows = [state.joint_names.index(name) for name in joints]

        def picked(values: Sequence[float]) -> Any:
            whole = len(values) == len(state.joint_names) and np.isfinite(values).all()
            return np.array(values)[rows] if whole else None

        set_points, errors = picked(state.reference.positions), picked(state.error.positions)
        if set_points is None or errors is None:
            return None
        return Report(seconds(state.header.stamp), set_points, errors, picked(state.output.effort))

    def send(self, message: Message, deadline: float) -> bool:
        publisher = self.publisher()
        # All that takes time comes before the last look at the clock.
        serialized = serialize_message(to_joint_trajectory(message))
        if not publisher or time.monotonic() > deadline:
            return False
        publisher.publish(serialized)
        return True

    def _inbox(self, name: str, kind: Any, qos: QoSProfile) -> Inbox:
        return Inbox(self.idle_node, topics.Topic(name, kind, qos))
