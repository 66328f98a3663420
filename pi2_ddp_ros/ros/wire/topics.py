"""Every topic's name, type and quality of service. docs/topics.md explains them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from posixpath import join
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from rclpy.subscription import Subscription
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from ...config.control import ControlSettings

RELIABLE = QoSProfile(depth=10)
NEWEST = QoSProfile(depth=1)
# DDS may repeat a lost message seconds later, when a trajectory would make the arm jump.
PERISHABLE = QoSProfile(depth=1, lifespan=Duration(seconds=0.1))
# The last message also reaches a node that starts later, so nodes may start in any order.
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# A best-effort subscription hears both reliable and best-effort publishers.
SENSOR = qos_profile_sensor_data
# Keeps the states of a stall of the reader, for 5 s at 1 kHz. Fast DDS allows no more by default.
SENSOR_LOG = QoSProfile(depth=5000, reliability=ReliabilityPolicy.BEST_EFFORT)


@dataclass(frozen=True)
class Topic:
    name: str
    type: Any
    qos: QoSProfile

    def under(self, namespace: str) -> "Topic":
        """An absolute name stays as it is."""
        return replace(self, name=join(namespace, self.name))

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
# And a fourth for an arm with its own servo.
SET_POINTS = Topic("trial/set_points", Float64MultiArray, LATCHED)
# Controller to learner: the two parts of one rollout.
ROLLOUT = (
    Topic("rollout/trajectory", JointTrajectory, LATCHED),
    Topic("rollout/scores", Float64MultiArray, LATCHED),
)
# From the user's own node, where the cost can only be measured.
MEASURED_COST = Topic("rollout/measured_cost", Float64MultiArray, RELIABLE)
ROLLOUT_OUTCOME = Topic("rollout/outcome", Float64MultiArray, RELIABLE)

# Controller and arm; see also joint_states() and commands().
RESET = Topic("simulator/reset", JointState, RELIABLE)
WRENCH = Topic("wrench", WrenchStamped, RELIABLE)  # from a simulator that has a scene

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

# To and from the server. No goal is latched, so none that is old can move the arm.
GOALS = (
    Topic("server/goal_pose", PoseStamped, RELIABLE),
    Topic("server/goal_joints", JointState, RELIABLE),
)
OUTCOME = Topic("server/outcome", DiagnosticStatus, RELIABLE)
PLAN = Topic("view/plan", MarkerArray, LATCHED)


def confined(name: str, control: ControlSettings) -> str:
    """A name from the config. In a simulation even an absolute one stays inside the namespace."""
    return name if control.driver else name.lstrip("/")


def arms(control: ControlSettings) -> list[str]:
    """The namespace of each controller, relative to the learner's or absolute."""
    return [confined(arm, control) for arm in control.arms] or [""]


def trial(control: ControlSettings) -> tuple[Topic, ...]:
    return TRIAL if control.interface == "torque" else (*TRIAL, SET_POINTS)


def joint_states(control: ControlSettings, qos: QoSProfile = SENSOR) -> Topic:
    return Topic(confined(control.joint_states, control), JointState, qos)


def commands(control: ControlSettings) -> Topic:
    """Torques for an effort controller, or set-points for a trajectory controller."""
    if control.interface == "torque":
        name = confined(f"{control.effort_controller}/commands", control)
        return Topic(name, Float64MultiArray, NEWEST)
    name = confined(f"{control.trajectory_controller}/joint_trajectory", control)
    return Topic(name, JointTrajectory, PERISHABLE)
