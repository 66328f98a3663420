"""Heartbeats: how each node tells the others that it lives, and what it is doing."""

import secrets
import time
from collections.abc import Callable
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ...control.realtime.silence import BEAT, Silence
from . import topics

BEATS_A_DIAGNOSIS = 20
KEYS = ("phase", "ended", "rollout", "trial")
UNWATCHED = "unwatched (s)"


class Status(NamedTuple):
    phase: str = ""
    message: str = ""  # for people
    ended: str = ""  # why the session is over, once it is
    rollout: str = ""  # the id of the last rollout that was begun
    trial: str = ""  # the id of the trial that has been taken, until its rollout is delivered
    # In a learner's status, `trial` is one that it withdraws.
    unwatched: float = 0.0  # s in all, for which the arm had a torque and nobody read its state
    level: bytes = DiagnosticStatus.OK

    @property
    def paused(self) -> bool:
        return self.level == DiagnosticStatus.WARN

    @property
    def failed(self) -> bool:
        return self.level == DiagnosticStatus.ERROR


class Heartbeat:
    """Publishes a node's status, and once a second or on a change also to /diagnostics."""

    def __init__(self, node: Node, *channels: topics.Topic) -> None:
        self.node = node
        self.instance = secrets.token_hex(4)  # tells a restarted node from the one before
        self.publishers = [topic.publisher(node) for topic in channels]
        self.diagnostics = topics.DIAGNOSTICS.publisher(node)
        self.last = Status()
        self.beats = 0

    def beat(self, status: Status, **figures: float) -> None:
        values = {key: str(getattr(status, key)) for key in KEYS}
        if status.unwatched:
            figures[UNWATCHED] = status.unwatched
        values |= {name: f"{value:.6g}" for name, value in figures.items()}
        message = DiagnosticStatus(
            level=status.level,
            name=self.node.get_fully_qualified_name(),
            message=status.message,
            hardware_id=self.instance,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        for publisher in self.publishers:
            publisher.publish(message)
        if self.beats % BEATS_A_DIAGNOSIS == 0 or status.level != self.last.level:
            array = DiagnosticArray(status=[message])
            array.header.stamp = self.node.get_clock().now().to_msg()
            self.diagnostics.publish(array)
        self.last, self.beats = status, self.beats + 1


class Peer:
    """Another node, as its heartbeats show it."""

    def __init__(
        self, node: Node, topic: topics.Topic, name: str, heard: Callable[[], None] = lambda: None
    ) -> None:
        self.name, self.heard = name, heard
        self.topic = topic.subscribe(node, self._receive).topic_name
        self.status = Status()
        self.instance = ""
        self.replaced = False
        self.silence = Silence(BEAT)

    def _receive(self, message: DiagnosticStatus) -> None:
        values = {item.key: item.value for item in message.values}
        phase, ended, rollout, trial = (values.get(key, "") for key in KEYS)
        if ended and not self.instance:
            return  # the last words of an earlier session
        self.instance = self.instance or message.hardware_id
        if message.hardware_id != self.instance:
            self.replaced = True
            return
        unwatched = float(values.get(UNWATCHED, 0))
        self.status = Status(
            phase, message.message, ended, rollout, trial, unwatched, message.level
        )
        self.silence.hear()
        self.heard()

    def trouble(self, timeout: float, startup_timeout: float = float("inf")) -> str:
        """Why the node must be taken for lost, if it must. Call this at least once a beat."""
        silent = self.silence.poll(time.monotonic())
        if self.replaced:
            return f"a second {self.name} node appeared on {self.topic}"
        if self.silence.ever_heard and silent > timeout:
            evidence = f"nothing on {self.topic} for {timeout:g} s"
            return f"the {self.name} node has died or stalled: {evidence}"
        if not self.silence.ever_heard and silent > startup_timeout:
            return (
                f"the {self.name} node never appeared: nothing on {self.topic} "
                f"in {startup_timeout:g} s (control.startup_timeout)"
            )
        return ""
