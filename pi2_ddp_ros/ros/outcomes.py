"""A rollout's outcome from a user's node, or from a person at the terminal: whichever is first."""

import os
import select
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from rclpy.node import Node
from std_msgs.msg import Float64MultiArray

from ..config import Config
from ..costs.measured import MeasuredCost
from ..costs.outcome import Awaited
from ..policy import Array
from ..problem import Problem
from ..results.progress import say
from ..session.measuring import Gauge, Unanswered
from ..session.typed import LONGEST_LINE, question
from .arms.remote import RemoteArms
from .wire import topics
from .wire.messages import tag_of

DISCOVERY = 1.0  # s in which a node that tells outcomes is found, before a person is asked
OVERDUE = 10.0  # s after which a person may answer for such a node too


class Keyboard:
    """Lines from the standard input, and from the terminal: `ros2 launch` passes none on."""

    def __init__(self) -> None:
        self.unread: dict[int, bytes] = {0: b""}  # by file descriptor
        if not os.isatty(0):
            with suppress(OSError):
                self.unread[os.open("/dev/tty", os.O_RDONLY | os.O_NOCTTY)] = b""

    def line(self) -> str | None:
        """The next that is whole, without waiting."""
        for descriptor in list(self.unread):
            if b"\n" not in self.unread[descriptor]:
                self._read(descriptor)
            line, end, rest = self.unread.get(descriptor, b"").partition(b"\n")
            if end:
                self.unread[descriptor] = rest
                return line.decode(errors="replace")
        return None

    def _read(self, descriptor: int) -> None:
        try:
            # The system suspends a background job that reads its terminal.
            in_background = os.isatty(descriptor) and os.tcgetpgrp(descriptor) != os.getpgrp()
        except OSError:  # it is not this job's own terminal
            in_background = False
        try:
            if in_background or not select.select([descriptor], [], [], 0)[0]:
                return
            more = os.read(descriptor, LONGEST_LINE)
        except OSError:
            more = b""
        if more or self.unread[descriptor]:  # a last line may lack its end
            self.unread[descriptor] = self.unread[descriptor][-2 * LONGEST_LINE :] + (more or b"\n")
        else:
            del self.unread[descriptor]


class RemoteGauge(Gauge):
    """Nothing times out while it waits, and the controllers go on holding their arms."""

    def __init__(
        self, node: Node, config: Config, term: Awaited, arms: RemoteArms, *, insists: bool = True
    ) -> None:
        """Unless it `insists`, it does not wait where no node and no keyboard could answer."""
        super().__init__(term)
        self.insists = insists
        self.node, self.arms, self.lockstep = node, arms, not config.own_clock
        self.keyboard, self.found = Keyboard(), time.monotonic() + DISCOVERY
        self.topics = [
            topics.ROLLOUT_OUTCOME.under(arm)
            .subscribe(node, partial(self._receive, index))
            .topic_name
            for index, arm in enumerate(topics.arms(config.control))
        ]
        self.outcomes: dict[str, Array] = {}  # by the rollout's id
        self.asked_for = ""  # the id of the rollout that a person has been asked about

    def measure(self, number: int, on_asking: Callable[[], None]) -> Array:
        tag, began, status = self.arms.tag(number), time.monotonic(), self.arms.status
        # After resuming, the rollout is one that no controller of this run knows.
        arm = next((i for i, link in enumerate(self.arms.links) if link.tag == tag), None)

        def is_for_a_person() -> bool:
            if arm is None or time.monotonic() > began + OVERDUE:
                return True
            return time.monotonic() > self.found and not self.node.count_publishers(
                self.topics[arm]
            )

        self.arms.wait(lambda: tag in self.outcomes or is_for_a_person())
        if tag not in self.outcomes:
            on_asking()
            self._ask(number, self.topics[arm or 0])
            self.arms.wait(lambda: tag in self.outcomes or self._typed(tag))
            self.arms.status, self.asked_for = status, ""
        return self.outcomes[tag]

    def _ask(self, number: int, topic: str) -> None:
        asking = question(self.term, number)
        self.asked_for = self.arms.tag(number)
        self.arms.status = self.arms.status._replace(message=asking)
        numbers = ", ".join(["0.0"] * self.term.size)
        say(f"\n{asking}. Or publish it, with [] to discard:")
        say(f'  ros2 topic pub --once {topic} std_msgs/Float64MultiArray "data: [{numbers}]"')

    def _typed(self, tag: str) -> bool:
        line = self.keyboard.line()
        has_publisher = any(map(self.node.count_publishers, self.topics))
        if not (self.insists or self.keyboard.unread or has_publisher):
            raise Unanswered("nobody told the outcome")
        if line is not None and (outcome := self.understood(line)) is not None:
            self.outcomes[tag] = outcome
        return tag in self.outcomes

    def _receive(self, arm: int, message: Float64MultiArray) -> None:
        """One without an id is of the rollout that has begun last."""
        link, told = self.arms.links[arm], tag_of(message)
        latest = link.tag if self.lockstep or link.begun else ""
        tag = told if "/" in told else latest or self.asked_for
        if not tag or tag not in (link.tag, self.asked_for):
            return
        try:
            self.outcomes[tag] = self.term.read(list(message.data))
        except ValueError as error:
            log = self.node.get_logger()
            log.error(f"ignored a message on {self.topics[arm]}: {error}", throttle_duration_sec=1)
        self.arms.news.set()


def remote_gauge(
    node: Node, config: Config, problem: Problem, arms: RemoteArms, *, insists: bool = True
) -> Gauge | None:
    """None without an `outcome` term. A `measured` cost comes with its rollout."""
    term = problem.outcome
    if term is None or isinstance(term, MeasuredCost):
        return None
    return RemoteGauge(node, config, term, arms, insists=insists)
