"""Every topic's name, type and quality of service. docs/topics.md explains them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.subscription import Subscription
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

RELIABLE = QoSProfile(depth=10)
NEWEST = QoSProfile(depth=1)
# The last message also reaches a node that starts later, so nodes may start in any order.
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# A best-effort subscription hears both reliable and best-effort publishers.
SENSOR = qos_profile_sensor_data


@dataclass(frozen=True)
class Topic:
    name: str
    type: Any
    qos: QoSProfile

    def under(self, namespace: str) -> "Topic":
        return Topic(f"{namespace}/{self.name}", self.type, self.qos) if namespace else self

    def publisher(self, node: Node) -> Publisher:
        return node.create_publisher(self.type, self.name, self.qos)

    def subscribe(self, node: Node, callback: Callable[[Any], None]) -> Subscription:
        return node.create_subscription(self.type, self.name, callback, self.qos)


# Learner to controller: the three parts of one trial.
TRIAL = (
    Topic("trial/reference", JointTrajectory, LATCHED),
    Topic("trial/gains", Float64MultiArray, LATCHED),
    Topic("trial/start", JointState, LATCHED),
)
# Controller to learner: the two parts of one rollout.
ROLLOUT = (
    Topic("rollout/trajectory", JointTrajectory, LATCHED),
    Topic("rollout/scores", Float64MultiArray, LATCHED),
)

# Controller and arm.
JOINT_STATES = Topic("joint_states", JointState, SENSOR)
RELIABLE_JOINT_STATES = Topic("joint_states", JointState, RELIABLE)
COMMANDS = Topic("commands", Float64MultiArray, NEWEST)  # under control.effort_controller
RESET = Topic("simulator/reset", JointState, RELIABLE)

# Heartbeats.
LEARNER_STATUS = Topic("learner/status", DiagnosticStatus, LATCHED)
CONTROLLER_STATUS = Topic("controller/status", DiagnosticStatus, LATCHED)
DIAGNOSTICS = Topic("/diagnostics", DiagnosticArray, RELIABLE)

# From the learner, after each generation.
GENERATION = Topic("progress/generation", Float64MultiArray, LATCHED)
BEST = Topic("progress/best", JointTrajectory, LATCHED)
FIGURES = {
    name: Topic(f"progress/{name}", Float64, LATCHED)
    for name in ("rollouts", "cost", "best_cost", "error")
}
