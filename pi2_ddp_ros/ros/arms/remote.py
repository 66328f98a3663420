"""Executing trials on controller nodes: the learner's side of the conversation."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node

from ...config import Config
from ...control.realtime.phase import Phase
from ...control.realtime.silence import BEAT
from ...errors import SessionError
from ...policy import Rollouts, Trials
from ...problem import Problem
from ...session import Stop
from ..controller import STOPPED
from ..process.runtime import Runtime, every, on_signals
from ..wire import topics
from ..wire.messages import RolloutId
from ..wire.status import Heartbeat, Status
from .remote_controller import RemoteController
from .services import Services

LAST_REPLY = 0.5  # s to wait for a rollout that its controller has given up on


class RemoteArms:
    """Blocks the calling thread while the runtime's thread does the talking."""

    def __init__(self, runtime: Runtime, node: Node, config: Config, problem: Problem) -> None:
        self.runtime, self.control = runtime, config.control
        self.news = threading.Event()
        arms = topics.arms(self.control)
        self.problem, executed = problem, problem.for_controller(config)
        self.judges = executed is not problem  # the controllers know no goal
        self.services = Services(node, config, self.wait)
        self.links = [
            RemoteController(node, self.control, executed, arm, self.news.set) for arm in arms
        ]
        channels = [topics.LEARNER_STATUS.under(arm) for arm in {"", *arms}]
        self.heartbeat = Heartbeat(node, *channels)
        self.status = Status("learning", "waiting for the first rollout")
        self.lost = ""
        self.interrupted = False
        every(node, BEAT, self._beat)

    @property
    def unwatched(self) -> float:
        return sum(link.unwatched for link in self.links)

    def tag(self, number: int) -> str:
        return str(RolloutId(self.heartbeat.instance, number))

    def offer(self, trials: Trials, first_rollout: int) -> None:
        """Send a trial to each arm, and wait through arming, homing and pauses until one begins."""
        links = self._send(trials, first_rollout)
        try:
            self.wait(lambda: any(link.begun for link in links))
        except KeyboardInterrupt:
            # The arm may have set off just now. Then the rollout counts, and execute() raises.
            deadline = time.monotonic() + LAST_REPLY
            while time.monotonic() < deadline and not all(k.peer.status.ended for k in links):
                time.sleep(0.01)
            self.interrupted = True
            if not any(link.begun for link in links):
                raise

    def execute(
        self, trials: Trials, first_rollout: int, unless: Callable[[], bool] = lambda: False
    ) -> Rollouts:
        """Once `unless()`, the trial is withdrawn: the arm brakes, and the rollout is spoiled."""
        if self.interrupted:
            raise KeyboardInterrupt
        done: list[Rollouts] = []
        for first in range(0, len(trials), len(self.links)):
            links = self._send(trials[first : first + len(self.links)], first_rollout + first)
            self._await_rollouts(links, unless)
            done += [link.rollout for link in links if link.rollout]
            if any(rollout.spoiled[0] for rollout in done[first:]):
                break
        rollouts = Rollouts.join(done)
        if self.judges:
            costs = self.problem.asked_by(trials).cost.step_costs(rollouts.x, rollouts.u)
            rollouts = replace(rollouts, step_costs=costs)
        return rollouts

    def call(self, name: str) -> None:
        """A move's service, unless the session is over."""
        if ending := self._ending():
            raise ending
        self.services.call(name)

    def say(self, phase: str, message: str) -> None:
        if not self.status.ended:
            self.status = self.status._replace(phase=phase, message=message)

    def _await_rollouts(self, links: list[RemoteController], unless: Callable[[], bool]) -> None:
        def delivered() -> bool:
            return all(link.rollout for link in links)

        self.wait(lambda: delivered() or unless())
        if not delivered() and not self.status.ended:
            self.status = self.status._replace(trial=links[0].tag)
            self.heartbeat.beat(self.status)
        self.wait(delivered)

    def end(self, reason: str, *, failed: bool = False) -> None:
        """Tell the controllers, which brake at once."""
        if not self.status.ended:
            level = DiagnosticStatus.ERROR if failed else DiagnosticStatus.OK
            self.status = Status(Phase.FINISHED, reason, reason, level=level)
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
            if any(link.backup.busy for link in self.links):
                self._finish_takeovers()

    def _finish_takeovers(self) -> None:
        with on_signals(lambda _: print("Waiting for the arm to be taken over", file=sys.stderr)):
            while any(link.backup.busy for link in self.links) and not self.runtime.error:
                time.sleep(BEAT)

    def _send(self, trials: Trials, first_rollout: int) -> list[RemoteController]:
        self.services.require_all()
        links = self.links[: len(trials)]
        for k, link in enumerate(links):
            link.send(trials[k : k + 1], self.tag(first_rollout + k))
        return links

    def _beat(self) -> None:
        self.heartbeat.beat(self.status)
        for link in self.links:
            self.lost = self.lost or link.trouble()

    def wait(self, ready: Callable[[], bool]) -> None:
        """For as long as it takes, unless a node fails or the operator stops the session."""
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
        if any(link.backup.triggered for link in self.links):  # the cause of whatever followed
            return SessionError(self.lost) if self.lost else None
        for link in self.links:
            if link.peer.status.ended == STOPPED:
                return Stop()
            if link.peer.status.ended:
                return SessionError(f"the {link.label} ended the session: {link.peer.status.ended}")
        return SessionError(self.lost) if self.lost else None
