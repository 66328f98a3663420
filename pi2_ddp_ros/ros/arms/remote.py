"""Executing trials on controller nodes: the learner's side of the conversation."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray

from ...config import Config
from ...config.control import ControlSettings
from ...control.realtime.interlock import Silence
from ...errors import SessionError
from ...policy import Array, Rollouts, Trials
from ...problem import Problem
from ...session import Stop
from ..controller import STOPPED
from ..process.runtime import Runtime, every
from ..wire import topics
from ..wire.messages import Parts, RolloutId, from_rollout, tag_of, to_trial
from ..wire.status import BEAT, Heartbeat, Peer, Status

LAST_REPLY = 0.5  # s to wait for a rollout that its controller has given up on
RESEND = 1.0  # s; a message that arrives just as its node begins to spin can go unnoticed


class Link:
    """One controller. It has at most one trial at a time."""

    def __init__(self, node: Node, problem: Problem, arm: str, wake: Callable[[], None]) -> None:
        self.problem, self.wake = problem, wake
        self.peer = Peer(node, topics.CONTROLLER_STATUS.under(arm), "controller", wake)
        self.label = f"controller {arm}" if arm else "controller"
        self.publishers = [topic.under(arm).publisher(node) for topic in topics.TRIAL]
        parts = Parts(len(topics.ROLLOUT), self._receive)
        for index, topic in enumerate(topics.ROLLOUT):
            topic.under(arm).subscribe(node, partial(parts.receive, index))
        if problem.measured:
            self.scorer = topics.MEASURED_COST.under(arm).subscribe(node, self._measure)
        self.tag = ""
        self.executed: Rollouts | None = None
        self.measured: Array | None = None  # (N+1,) costs from the user's node
        self.unscored, self.unanswered = Silence(BEAT), Silence(BEAT)
        self.messages: tuple[Any, ...] = ()
        self.sent = -np.inf

    @property
    def rollout(self) -> Rollouts | None:
        """The answer to the last trial, once it is whole."""
        rollout = self.executed
        if rollout is None or not self.problem.measured or rollout.spoiled[0]:
            return rollout
        if self.measured is None:
            return None
        return replace(rollout, step_costs=rollout.step_costs + self.measured)

    def trouble(self, control: ControlSettings) -> str:
        """Why the session cannot go on, if it cannot. Call this once a beat."""
        now, patience = time.monotonic(), control.startup_timeout
        if self.executed is None or self.rollout:
            self.unscored.hear()
        if not self._astray or self.peer.silence.seconds > RESEND:  # then it may be dead instead
            self.unanswered.hear()
        if self.unscored.poll(now) > patience:
            return (
                f"no node sent the measured cost of rollout {self.tag} on {self.scorer.topic_name} "
                f"in {patience:g} s (control.startup_timeout)"
            )
        if self.unanswered.poll(now) > patience:
            return (
                f"the {self.label} is running, but trial {self.tag} or its rollout did not get "
                f"through in {patience:g} s (control.startup_timeout); check trial/* and rollout/*"
            )
        return self.peer.trouble(control.node_timeout, control.startup_timeout)

    def send(self, trial: Trials, tag: str) -> None:
        if tag != self.tag:
            self.tag, self.executed, self.measured = tag, None, None
            self.unscored.hear()
            self.unanswered.hear()
            self.messages, self.sent = to_trial(self.problem, trial, tag), -np.inf
            self.publish()

    def publish(self) -> None:
        """Send the trial if that is due. Not before a heartbeat, or a death would go unseen."""
        if self._astray and time.monotonic() - self.sent > RESEND:
            self.sent = time.monotonic()
            for publisher, message in zip(self.publishers, self.messages, strict=True):
                publisher.publish(message)

    @property
    def _astray(self) -> bool:
        """The controller is there, but neither holds the last trial nor has answered it."""
        awaited = self.tag and self.executed is None
        return bool(awaited and self.peer.instance and self.peer.status.trial != self.tag)

    @property
    def begun(self) -> bool:
        return self.executed is not None or self.peer.status.rollout == self.tag != ""

    def _receive(self, tag: str, *messages: Any) -> None:
        if tag == self.tag and self.executed is None:
            try:
                self.executed = from_rollout(self.problem, *messages)
            except ValueError as error:
                raise SessionError(f"the {self.label} sent an unusable rollout: {error}") from None
            self.wake()

    def _measure(self, message: Float64MultiArray) -> None:
        if tag_of(message) != self.tag:
            return
        costs, count = np.array(message.data), self.problem.steps + 1
        if len(costs) not in (1, count) or not np.isfinite(costs).all():
            raise SessionError(
                f"{self.scorer.topic_name}: expected 1 or {count} finite costs, "
                f"found {costs[:3].tolist()} of {len(costs)}"
            )
        self.measured = np.r_[np.zeros(count - len(costs)), costs]
        self.wake()


class RemoteArms:
    """Blocks the calling thread while the runtime's thread does the talking."""

    def __init__(self, runtime: Runtime, node: Node, config: Config, problem: Problem) -> None:
        self.runtime, self.control = runtime, config.control
        self.news = threading.Event()
        arms = topics.arms(self.control)
        self.links = [Link(node, problem, arm, self.news.set) for arm in arms]
        channels = [topics.LEARNER_STATUS.under(arm) for arm in {"", *arms}]
        self.heartbeat = Heartbeat(node, *channels)
        self.status = Status("learning", "waiting for the first rollout")
        self.lost = ""
        self.interrupted = False
        every(node, BEAT, self._beat)

    def tag(self, number: int) -> str:
        return str(RolloutId(self.heartbeat.instance, number))

    def offer(self, trials: Trials, first_rollout: int) -> None:
        """Send a trial to each arm, and wait through arming, homing and pauses until one begins."""
        links = self._send(trials, first_rollout)
        try:
            self._wait(lambda: any(link.begun for link in links))
        except KeyboardInterrupt:
            # The arm may have set off just now. Then the rollout counts, and execute() raises.
            deadline = time.monotonic() + LAST_REPLY
            while time.monotonic() < deadline and not all(k.peer.status.ended for k in links):
                time.sleep(0.01)
            self.interrupted = True
            if not any(link.begun for link in links):
                raise

    def execute(self, trials: Trials, first_rollout: int) -> Rollouts:
        if self.interrupted:
            raise KeyboardInterrupt
        done: list[Rollouts] = []
        for first in range(0, len(trials), len(self.links)):
            links = self._send(trials[first : first + len(self.links)], first_rollout + first)
            self._wait(lambda: all(link.rollout for link in links))  # noqa: B023
            done += [link.rollout for link in links if link.rollout]
            if any(rollout.spoiled[0] for rollout in done[first:]):
                break
        return Rollouts.join(done)

    def end(self, reason: str, *, failed: bool = False) -> None:
        """Tell the controllers, which brake at once."""
        if not self.status.ended:
            level = DiagnosticStatus.ERROR if failed else DiagnosticStatus.OK
            self.status = Status("finished", reason, reason, level=level)
            self.heartbeat.beat(self.status)

    @contextmanager
    def until_the_end(self) -> Iterator[None]:
        """However the block is left, the controllers hear of it."""
        try:
            yield
        except Exception as error:
            self.end(str(error) or repr(error), failed=True)
            raise
        finally:
            self.end("ended")

    def _send(self, trials: Trials, first_rollout: int) -> list[Link]:
        links = self.links[: len(trials)]
        for k, link in enumerate(links):
            link.send(trials[k : k + 1], self.tag(first_rollout + k))
        return links

    def _beat(self) -> None:
        self.heartbeat.beat(self.status)
        for link in self.links:
            self.lost = self.lost or link.trouble(self.control)

    def _wait(self, ready: Callable[[], bool]) -> None:
        deadline = None
        try:
            while True:
                self.news.clear()
                if ready():
                    return
                self.runtime.check()
                if ending := self._ending():
                    self.end(str(ending) or STOPPED, failed=not isinstance(ending, Stop))
                    deadline = deadline or time.monotonic() + LAST_REPLY
                    owed = any(link.begun and not link.rollout for link in self.links)
                    if not owed or time.monotonic() > deadline:
                        raise ending
                for link in self.links:
                    link.publish()
                self.news.wait(BEAT)
        except KeyboardInterrupt:
            self.end("interrupted")
            raise

    def _ending(self) -> Exception | None:
        for link in self.links:
            if link.peer.status.ended == STOPPED:
                return Stop()
            if link.peer.status.ended:
                return SessionError(f"the {link.label} ended the session: {link.peer.status.ended}")
        return SessionError(self.lost) if self.lost else None
