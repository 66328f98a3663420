"""Sending torques to the effort controller, in the order that it takes them."""

from typing import Any

from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import Float64MultiArray

from ...config.control import ControlSettings
from ...errors import ConfigError
from ...policy import Array
from ..wire.messages import doubles
from .listener import Listener
from .parameters import ParameterReader


class EffortController(Listener):
    setting = "control.effort_controller"

    def __init__(
        self, node: Node, control: ControlSettings, commands: Publisher | None = None
    ) -> None:
        super().__init__(node, control, commands)
        self.manager = ParameterReader(node, self.manager_name) if control.driver else None
        self.enforces_limits = False
        self.expected = control.joints if control.driver else None
        self.by_name = control.check_order or not self.expected
        self.joints: tuple[str, ...] | None = None  # None unless known of the present listener

    def look(self, now: float) -> bool:
        if self.manager and (parameters := self.manager.poll(now)) is not None:
            self.enforces_limits = bool(parameters.get("enforce_command_limits"))
            self.manager = None
        return super().look(now)

    def send(self, torques: Array) -> bool:
        if publisher := self.publisher():
            publisher.publish(Float64MultiArray(data=doubles(torques)))
        return publisher is not None

    def objection(self) -> str:
        if self.present and not self.known:
            return f"{self.name} has not told its `joints` parameter (control.check_order)"
        return super().objection()

    def accept(self, parameters: dict[str, Any] | None) -> None:
        if parameters is None or not self.by_name:
            self.joints = None if parameters is None else self.expected
            return
        named = parameters.get("joints")
        joints = tuple(named) if isinstance(named, list) else ()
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
