"""Who is on the other end of the command topic."""

from posixpath import dirname
from typing import NamedTuple

from rclpy.node import Node

from ...config.control import ControlSettings
from ...control.realtime.interlock import Fault
from ..wire import topics

UNNAMED = "_NODE_NAME_UNKNOWN_"
DISCOVERY = 3.5  # s; a running node may stay unseen until it next announces itself, every 3 s


class Endpoint(NamedTuple):
    node: str
    identity: bytes  # changes when the node restarts


class CommandTopic:
    def __init__(self, node: Node, control: ControlSettings) -> None:
        self.node = node
        self.name = node.resolve_topic_name(topics.commands(control).name)
        self.controller = dirname(self.name)  # the node of a driver that would take them
        self.vetted = -1  # the number of listeners, when none of them was a driver

    def listeners(self) -> list[Endpoint]:
        return endpoints(self.node.get_subscriptions_info_by_topic(self.name))

    def commanders(self) -> list[str]:
        return [end.node for end in endpoints(self.node.get_publishers_info_by_topic(self.name))]

    def rivals(self) -> str:
        """For a node that publishes commands: who else does, if anyone."""
        if self.node.count_publishers(self.name) < 2:
            return ""
        others, own = self.commanders(), self.node.get_fully_qualified_name()
        if own in others:
            others.remove(own)
        return f"a second commander publishes on {self.name}: {', '.join(others)}"

    def only_simulated(self) -> bool:
        """Ask before each simulated command; raise Fault if a driver could hear it.

        DDS connects a listener before ROS knows its node's name. Until then the answer is no.
        """
        if self.node.count_subscribers(self.name) == self.vetted:
            return True
        names = [end.node for end in self.listeners()]
        if self.controller in names:
            raise Fault(
                f"{self.controller} listens on {self.name}, but this session is simulated; "
                "set control.driver to true, or use another namespace"
            )
        self.vetted = -1 if any(name.endswith(UNNAMED) for name in names) else len(names)
        return self.vetted >= 0


def endpoints(infos: list) -> list[Endpoint]:
    return [
        Endpoint(f"{info.node_namespace.rstrip('/')}/{info.node_name}", bytes(info.endpoint_gid))
        for info in infos
    ]
