"""Asking a running robot what it is. This node publishes no command."""

import time
from collections.abc import Callable
from posixpath import basename, dirname

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ...config.control import ControlSettings
from ...config.error_list import ErrorList
from ...control.jtc.introduction import Found, Heard, is_named, the_arms_controller
from ...control.jtc.parameters import JtcParameters
from ...errors import ConfigError
from ...robot.description import MAX_BYTES, Description
from ...robot.macros import has_macros
from ..process.runtime import Runtime
from ..wire import topics
from .graph import DISCOVERY, endpoints
from .trajectory_controller import TrajectoryController

OUR_OWN = "/pi2_ddp_"  # begins the namespaces of simulations and of replayed bags
POLL = 0.02  # s
LISTENING = 1.0  # s, over which the topics' rates are compared
AT_REST = 0.02  # rad or m that a joint may move in that time


def survey(choice: str | None, timeout: float) -> tuple[Found, Heard]:
    """The one arm that is running, or the one that `choice` names."""
    with Runtime() as runtime:
        surveyor = Surveyor(runtime, timeout)
        runtime.start()
        found = the_arms_controller([surveyor.ask(name) for name in surveyor.controllers(choice)])
        return found, surveyor.listen(found)


class Surveyor:
    def __init__(self, runtime: Runtime, timeout: float) -> None:
        self.runtime, self.node, self.timeout = runtime, runtime.node("pi2_ddp_init"), timeout
        self.links: dict[str, TrajectoryController] = {}

    def controllers(self, choice: str | None) -> list[str]:
        """The JTCs that the choice allows, once any second arm has had time to show."""

        def chosen() -> list[str]:
            return [name for name in self._all_controllers() if is_named(name, choice)]

        self._wait(lambda: False, DISCOVERY)
        if self._wait(chosen, self.timeout - DISCOVERY):
            return chosen()
        if others := self._all_controllers():
            raise ConfigError(f"--controller: expected one of {', '.join(others)}, found {choice}")
        if self._topics("joint_states", "sensor_msgs/msg/JointState"):
            raise ConfigError(
                "a robot publishes joint states, but has no joint_trajectory_controller; "
                "spawn one for the arm's joints"
            )
        raise ConfigError(
            f"found no robot in {max(self.timeout, DISCOVERY):g} s. Start its driver, and give "
            "this terminal the same ROS_DOMAIN_ID and RMW_IMPLEMENTATION; or name a URDF file"
        )

    def ask(self, name: str) -> Found:
        control = ControlSettings(driver=True, interface="position", trajectory_controller=name)
        link = self.links[name] = TrajectoryController(self.node, control)

        def answered() -> bool:
            link.look(time.monotonic())
            manager = link.controllers
            awaited = manager and manager.manager.reachable() and manager.states is None
            return link.parameters is not None and not awaited

        self._wait(answered, self.timeout)
        if link.parameters is None:
            raise ConfigError(f"{link.objection()} in {self.timeout:g} s")
        return Found(link.parameters, link.is_active(), self._description(link.parameters))

    def listen(self, found: Found) -> Heard:
        """Of the topics that have all its joints, take the fastest; others repeat it slowly."""
        joints = found.parameters.joints
        names = self._topics_of(found.name, "joint_states", "sensor_msgs/msg/JointState")
        states: dict[str, list[dict[str, float]]] = {name: [] for name in names}
        others: dict[str, float] = {}  # every joint's last position, from any topic

        def subscribe(name: str) -> None:
            def receive(message: JointState) -> None:
                pairs = zip(message.name, message.position, strict=False)
                positions = {joint: q for joint, q in pairs if np.isfinite(q)}
                others.update(positions)
                if positions.keys() >= set(joints):
                    states[name].append(positions)

            topics.Topic(name, JointState, topics.SENSOR).subscribe(self.node, receive)

        for name in names:
            subscribe(name)
        if not self._wait(lambda: any(states.values()), self.timeout):
            raise ConfigError(
                f"no joint_states topic has all the joints of {found.name} (listened to: "
                f"{', '.join(names) or 'none'}); is the joint_state_broadcaster active?"
            )
        self._wait(lambda: False, LISTENING)
        topic = max(names, key=lambda name: len(states[name]))
        first, last = states[topic][0], states[topic][-1]
        if moving := [name for name in joints if abs(last[name] - first[name]) > AT_REST]:
            raise ConfigError(f"{moving[0]} is moving; let the arm rest where it is to start")
        report = self.links[found.name].report(joints)
        return Heard(topic, others | last, report.efforts if report else None)

    def _description(self, controller: JtcParameters) -> Description:
        """The nearest URDF that has its joints."""
        names = self._topics_of(controller.name, "robot_description", "std_msgs/msg/String")
        errors = ErrorList()
        for name in names:
            with errors.caught(about=name):
                description = self._read_description(name)
                if missing := [j for j in controller.joints if j not in description.joints]:
                    raise ConfigError(f"lacks {', '.join(missing)} of {controller.name}")
                return description
        errors.raise_any()
        raise ConfigError(
            f"found {controller.name}, but no robot_description topic; start robot_state_publisher"
        )

    def _read_description(self, topic: str) -> Description:
        messages: list[String] = []
        topics.Topic(topic, String, topics.LATCHED).subscribe(self.node, messages.append)
        if not self._wait(lambda: messages, self.timeout):
            raise ConfigError(f"nothing came in {self.timeout:g} s")
        if len(messages[0].data) > MAX_BYTES:
            raise ConfigError(f"is larger than the limit of {MAX_BYTES / 1e6:g} MB")
        description = Description.of_text(messages[0].data)
        # In a file they would be expanded, and so run code that came from the network.
        if has_macros(description.path, description.root):
            raise ConfigError("expected a URDF, found xacro macros")
        return description

    def _all_controllers(self) -> list[str]:
        """A JTC is a node that listens on its own `joint_trajectory`."""
        names: list[str] = []
        for topic, _ in self.node.get_topic_names_and_types():
            if basename(topic) == "joint_trajectory" and not topic.startswith(OUR_OWN):
                listeners = endpoints(self.node.get_subscriptions_info_by_topic(topic))
                names += {end.node for end in listeners} & {dirname(topic)}
        return sorted(names)

    def _topics(self, name: str, kind: str) -> list[str]:
        """Those of this name, in any namespace, that have a publisher."""
        return [
            topic
            for topic, kinds in self.node.get_topic_names_and_types()
            if basename(topic) == name and kind in kinds and not topic.startswith(OUR_OWN)
            if self.node.count_publishers(topic)
        ]

    def _topics_of(self, controller: str, name: str, kind: str) -> list[str]:
        """Those in its namespace, else in no other arm's, whose joints may be named alike."""
        namespaces = {dirname(each).rstrip("/") + "/" for each in self._all_controllers()}
        own = dirname(controller).rstrip("/") + "/"

        def owner(topic: str) -> str:
            return max(filter(topic.startswith, namespaces), key=len, default="/")

        every = sorted(self._topics(name, kind), key=len)
        inside = [topic for topic in every if owner(topic) == own]
        return inside or [topic for topic in every if own.startswith(owner(topic))]

    def _wait(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            self.runtime.check()
            if time.monotonic() > deadline:
                return False
            time.sleep(POLL)
        return True
