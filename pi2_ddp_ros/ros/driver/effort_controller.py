"""Finding the effort controller, and sending it torques in the order that it takes them."""

from rcl_interfaces.srv import GetParameters
from rclpy.client import Client
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.task import Future
from std_msgs.msg import Float64MultiArray

from ...config.control import ControlSettings
from ...errors import ConfigError
from ...policy import Array
from ..wire import topics
from ..wire.messages import doubles
from .graph import DISCOVERY, CommandTopic, Endpoint

PATIENCE = 1.0  # s for an answer, before asking again


class EffortController:
    """The node that takes the commands: the effort controller, or the simulator in its place."""

    def __init__(
        self, node: Node, control: ControlSettings, commands: Publisher | None = None
    ) -> None:
        """Without a publisher of `commands`, it can only be looked at."""
        self.control, self.commands = control, commands
        self.states_topic = node.resolve_topic_name(topics.joint_states(control).name)
        self.discovery_time = DISCOVERY if control.driver else 0.0
        self.rivals = ""
        self.topic = CommandTopic(node, control)
        simulator = f"{node.get_namespace().rstrip('/')}/simulator"
        self.name = self.topic.effort_controller if control.driver else simulator
        self.client: Client = node.create_client(GetParameters, f"{self.name}/get_parameters")
        self.expected = control.joints if control.driver else None
        self.checks_order = control.check_order or not control.driver or not control.joints
        self.ends: set[Endpoint] = set()
        self.joints: tuple[str, ...] | None = None  # None unless known of the present listener
        self.call: Future | None = None
        self.asked = 0.0

    @property
    def present(self) -> bool:
        return bool(self.ends)

    def look(self, now: float) -> bool:
        """Return whether it has restarted or gone. Raise ConfigError if its joints are wrong."""
        self.rivals = self.topic.rivals()
        if self._changed():
            return True
        self._ask(now)
        return False

    def send(self, torques: Array) -> bool:
        if not self.commands or not (self.control.driver or self.topic.only_simulated()):
            return False
        self.commands.publish(Float64MultiArray(data=doubles(torques)))
        return True

    def objection(self) -> str:
        if not self.ends:
            others = ", ".join(end.node for end in self.topic.listeners())
            only = f"; only {others} does (control.effort_controller)" if others else ""
            return f"{self.name} does not listen on {self.topic.name}{only}"
        if self.joints is None:
            return f"{self.name} has not told its `joints` parameter (control.check_order)"
        return ""

    def _changed(self) -> bool:
        """Whether a listener that was there has gone, or has a new one by it."""
        listeners = self.topic.listeners()
        ends = {end for end in listeners if end.node == self.name or not self.checks_order}
        # Without a name to go by, a recorder that comes or goes is no restart.
        changed = bool(self.ends) and (
            ends != self.ends if self.checks_order else not ends & self.ends
        )
        self.ends = ends
        if changed:
            self.joints = self.call = None
        return changed

    def _ask(self, now: float) -> None:
        """Work towards knowing `joints`."""
        if self.joints is not None or not self.ends:
            return
        if not self.checks_order:
            self.joints = self.expected
        elif self.call and self.call.done():
            answer, self.call = self.call.result(), None
            values = answer.values if answer else []
            self._accept(tuple(values[0].string_array_value) if values else ())
        elif (not self.call or now - self.asked > PATIENCE) and self.client.service_is_ready():
            self.call = self.client.call_async(GetParameters.Request(names=["joints"]))
            self.asked = now

    def _accept(self, joints: tuple[str, ...]) -> None:
        if not joints or len(set(joints)) < len(joints):
            raise ConfigError(
                f"control.effort_controller: expected {self.name} to name each joint once in its "
                f"`joints` parameter, found {list(joints)}; if it has none, give control.joints "
                "and set control.check_order to false"
            )
        if self.expected and joints != self.expected:
            raise ConfigError(
                f"control.joints: expected the order of {self.name}, {list(joints)}, "
                f"found {list(self.expected)}"
            )
        self.joints = joints
