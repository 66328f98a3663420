"""The config's ways to engage the effort controller and to take the arm from it."""

from posixpath import dirname, join
from typing import Any

from rclpy.client import Client
from rclpy.node import Node
from std_srvs.srv import Trigger

from ...config.control import ControlSettings
from ...control.realtime.actions import Action, Attempt, Program, awaited
from ...control.realtime.handover import Handover
from ...control.realtime.switching import Controllers, Switch, parse_switch
from .manager import ControllerManager, has_ros2_control


class Brake(Action):
    def __init__(self, node: Node, service: str) -> None:
        super().__init__("control.brake_service")
        self.client: Client = node.create_client(Trigger, service)

    def objection(self) -> str:
        ready = self.client.service_is_ready()
        return "" if ready else f"nothing offers {self.client.srv_name} ({self.setting})"

    def run(self) -> Attempt:
        if objection := self.objection():
            return objection
        answer: Any = yield from awaited(self.client.call_async(Trigger.Request()))
        return "" if answer.success else f"the brake refused: {answer.message!r}"


def make_handover(node: Node, control: ControlSettings, arm: str = "") -> Handover:
    """For the arm in this namespace, which may be relative to the node's."""
    if not control.driver or control.interface != "torque":
        return Handover()
    namespace = join(node.get_namespace(), arm).rstrip("/") or "/"
    commands = {
        "control.engage_command": control.engage_command,
        "control.hold_command": control.hold_command,
    }
    switches = {setting: parse_switch(words) for setting, words in commands.items()}
    controllers = None
    if has_ros2_control():
        # A manager shares its namespace with its controllers.
        usual = join(dirname(control.effort_controller), "controller_manager")
        named = [switch.manager for switch in switches.values() if switch and switch.manager]
        controllers = Controllers(ControllerManager(node, join(namespace, [*named, usual][0])))

    def action(setting: str) -> Action | None:
        words, switch = commands[setting], switches[setting]
        if switch and controllers:
            return Switch(setting, switch, controllers)
        return Program(setting, words, {"ROS_NAMESPACE": namespace}) if words else None

    engage, hold = map(action, commands)
    brake = Brake(node, join(namespace, control.brake_service)) if control.brake_service else None
    return Handover(engage, hold, brake, controllers)
