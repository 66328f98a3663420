"""Finding the node that takes the commands: a driver's controller, or the simulator."""

from abc import ABC, abstractmethod
from posixpath import dirname, join
from typing import Any

from rclpy.node import Node
from rclpy.publisher import Publisher

from ...config.control import ControlSettings
from ..wire import topics
from .graph import DISCOVERY, CommandTopic, Endpoint
from .parameters import ParameterReader


class Listener(ABC):
    setting: str  # that names it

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
        self.name = self.topic.controller if control.driver else simulator
        self.manager_name = join(dirname(self.name), "controller_manager")  # they share a namespace
        self.reader = ParameterReader(node, self.name)
        self.by_name = True  # else any listener will do, and it is asked nothing
        self.ends: set[Endpoint] = set()
        self.known = False  # the present listener's parameters have been accepted

    @abstractmethod
    def accept(self, parameters: dict[str, Any] | None) -> None:
        """Take those of a new listener, or None when it has gone. May raise ConfigError."""

    @property
    def present(self) -> bool:
        return bool(self.ends)

    def look(self, now: float) -> bool:
        """Return whether it has restarted or gone. Raise ConfigError if it is set up wrongly."""
        self.rivals = self.topic.rivals()
        if self._changed():
            self.known = False
            self.reader.forget()
            self.accept(None)
            return True
        if self.ends and not self.known:
            parameters = self.reader.poll(now) if self.by_name else {}
            if parameters is not None:
                self.accept(parameters)
                self.known = True
        return False

    def objection(self) -> str:
        if not self.ends:
            others = ", ".join(end.node for end in self.topic.listeners())
            only = f"; only {others} does" if others else ""
            return f"{self.name} does not listen on {self.topic.name}{only} ({self.setting})"
        return "" if self.known else f"{self.name} has not told its parameters"

    def publisher(self) -> Publisher | None:
        """None while a command may not leave. Raise Fault if none ever may."""
        return self.commands if self.control.driver or self.topic.only_simulated() else None

    def _changed(self) -> bool:
        """Whether a listener that was there has gone, or has a new one by it."""
        listeners = self.topic.listeners()
        ends = {end for end in listeners if end.node == self.name or not self.by_name}
        # Without a name to go by, a recorder that comes or goes is no restart.
        changed = bool(self.ends) and (ends != self.ends if self.by_name else not ends & self.ends)
        self.ends = ends
        return changed
