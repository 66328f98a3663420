"""Who is on the other end of the command topic."""

from typing import NamedTuple

from rclpy.node import Node

from ..config.control import ControlSettings
from . import topics


class Endpoint(NamedTuple):
    node: str
    identity: bytes  # changes when the node restarts


class CommandTopic:
    def __init__(self, node: Node, control: ControlSettings) -> None:
        self.node = node
        self.name = node.resolve_topic_name(topics.commands(control).name)
        self.effort_controller = self.name.removesuffix("/commands")

    def listeners(self) -> list[Endpoint]:
        return _endpoints(self.node.get_subscriptions_info_by_topic(self.name))

    def commanders(self) -> list[str]:
        return [end.node for end in _endpoints(self.node.get_publishers_info_by_topic(self.name))]

    def rivals(self) -> str:
        """For a node that publishes commands: who else does, if anyone."""
        if self.node.count_publishers(self.name) < 2:
            return ""
        others, own = self.commanders(), self.node.get_fully_qualified_name()
        if own in others:
            others.remove(own)
        return f"a second commander publishes on {self.name}: {', '.join(others)}"

    def drivers(self) -> list[Endpoint]:
        """Of the listeners, those that are the effort controller itself rather than a recorder."""
        return [end for end in self.listeners() if end.node == self.effort_controller]

    def intruding_driver(self) -> str:
        """For a simulated session: why it must not go on, if a driver could hear it."""
        if not self.drivers():
            return ""
        return (
            f"{self.effort_controller} listens on {self.name}, but this session is simulated; "
            "set control.driver to true, or use another namespace"
        )


def _endpoints(infos: list) -> list[Endpoint]:
    return [
        Endpoint(f"{info.node_namespace.rstrip('/')}/{info.node_name}", bytes(info.endpoint_gid))
        for info in infos
    ]
