"""The controller node: takes trials from the learner and orders from the operator."""

import gc
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from std_srvs.srv import Trigger

from ..config import Config
from ..control.execution import score
from ..control.realtime.interlock import Fault, Interlock
from ..control.realtime.phase import Phase
from ..control.realtime.silence import BEAT, POLL
from ..policy import Rollouts, Trials
from ..problem import Problem
from ..safety.admission import admit, preview
from .arms.link import ArmLink, how_to
from .arms.lockstep import LockstepLink
from .process.runtime import Role, every, run_node
from .wire import topics
from .wire.messages import Parts, RolloutId, from_trial, to_rollout
from .wire.status import Heartbeat, Peer, Status

SERVICES = ("arm", "pause", "resume", "confirm", "preview", "stop", "release")
STOPPED = "stopped by the operator"


class Refusal(Exception):
    """Why a service does nothing."""


class Controller(Role):
    def __init__(self, node: Node, config: Config, problem: Problem | None = None) -> None:
        self.node, self.control = node, config.control
        self.problem = (problem or Problem.from_config(config)).for_controller(config)
        self.interlock = Interlock(needs_confirmation=self.control.confirm)
        kind: type[ArmLink] = LockstepLink
        if config.own_clock and self.problem.arm.interface.has_servo:
            from .arms.trajectory import TrajectoryLink

            kind = TrajectoryLink
        elif config.own_clock:
            from .arms.real_time import RealTimeLink

            kind = RealTimeLink
        self.arm = kind(node, config, self.problem, self.interlock, self._deliver)
        self.learner = Peer(node, topics.LEARNER_STATUS, "learner", self._hear_learner)
        self.heartbeat = Heartbeat(node, topics.CONTROLLER_STATUS)
        self.replies = [topic.publisher(node) for topic in topics.ROLLOUT]
        parts = Parts(len(topics.trial(self.control)), self._receive)
        for index, topic in enumerate(topics.trial(self.control)):
            topic.subscribe(node, partial(parts.receive, index))
        for name in SERVICES:
            node.create_service(Trigger, f"~/{name}", partial(_answer, getattr(self, f"_{name}")))
        self.offer: tuple[RolloutId, tuple[Any, ...]] | None = None
        self.taken = RolloutId("", -1)
        self.trial: Trials | None = None  # from its admission until its rollout is delivered
        self.begun = self.told = ""
        self.beaten = 0.0
        every(node, POLL, self._poll)

    def interrupt(self, cause: str) -> None:
        self.interruption = cause

    def _receive(self, tag: str, *messages: Any) -> None:
        try:
            self.offer = RolloutId.parse(tag), messages
        except ValueError as error:
            self.node.get_logger().error(f"ignored a trial: {error}", once=True)
        self._take_offer()

    def _hear_learner(self) -> None:
        self._take_offer()
        if self.trial and self.learner.status.trial == str(self.taken):
            self.interlock.withdrawn = True

    def _drop_if_withdrawn(self) -> None:
        """A rollout that began is braked and delivered. One that did not is answered here."""
        if (
            self.trial
            and self.interlock.withdrawn
            and self.arm.phase in (Phase.WAITING, Phase.HOLDING)
        ):
            self.arm.withdraw()
            self.interlock.confirmed = False  # which was meant for this trial
            x = np.tile(self.trial.start, (1, self.trial.x_ref.shape[1], 1))
            still = score(self.problem, x, 0 * self.trial.u_ff, np.zeros((1, x.shape[1] - 1), bool))
            self._deliver(replace(still, spoiled=np.ones(1, bool)))

    def _take_offer(self) -> None:
        """Admit the newest trial, if it is new and comes from the learner that is alive."""
        if not self.offer or self.trial or self.interlock.ended:
            return
        identity, messages = self.offer
        if identity.session != self.learner.instance or identity.number <= self.taken.number:
            return
        self.offer, self.taken = None, identity
        try:
            trial = from_trial(self.problem, *messages)
            admit(self.problem, trial, resettable=self.arm.resettable)
        except ValueError as error:
            self.interlock.end(f"refused the policy of rollout {identity.number + 1}: {error}")
            return
        self.trial = trial
        self.arm.submit(trial, str(identity))

    def _deliver(self, rollout: Rollouts) -> None:
        self.trial, self.begun, self.interlock.withdrawn = None, str(self.taken), False
        messages = to_rollout(self.problem, rollout, self.begun)
        for publisher, message in zip(self.replies, messages, strict=True):
            publisher.publish(message)

    def _poll(self) -> None:
        now = time.monotonic()
        if self.interruption:
            self.interlock.end(f"interrupted by {self.interruption}", failed=False)
        if self.learner.status.ended:
            self.interlock.end("the learner has ended the session", failed=False)
        elif trouble := self.learner.trouble(self.control.node_timeout):
            self.interlock.end(trouble)
        try:
            self.arm.poll(now)
        except Fault as fault:
            self.interlock.end(str(fault))
        self._drop_if_withdrawn()
        status = self._status()
        changed = status != self.heartbeat.last and not self.arm.resettable
        if (
            changed
            or now - self.beaten >= BEAT
            or (status.phase == Phase.FINISHED and not self.done)
        ):
            self.beaten = now
            self.heartbeat.beat(status, **self.arm.figures())
        if status.phase == Phase.FINISHED:
            self.failure = self.interlock.ended if self.interlock.failed else ""
            self.done = True

    def _status(self) -> Status:
        interlock, phase = self.interlock, self.arm.phase
        if phase is Phase.EXECUTING:
            self.begun = str(self.taken)
        level, news = DiagnosticStatus.OK, self.arm.advice()
        if interlock.ended:
            level = DiagnosticStatus.ERROR if interlock.failed else level
            news = f"{interlock.ended}; {news}" if news else ""
        elif interlock.paused:
            level, news = (
                DiagnosticStatus.WARN,
                f"paused: {interlock.paused}; {self._hint('resume')}",
            )
        elif phase is Phase.WAITING and not self.arm.objection() and self.control.driver:
            news = f"ready, and nothing moves yet; {self._hint('arm')}"
        elif phase is Phase.CONFIRMING and self.trial:
            news = f"{self._preview()}; {self._hint('confirm')}"
        if news and news != self.told:
            self.node.get_logger().info(news)
        self.told = news
        message = news or interlock.ended or self.arm.objection() or phase
        trial = str(self.taken) if self.trial else ""
        return Status(phase, message, interlock.ended, self.begun, trial, self.arm.unwatched, level)

    def _hint(self, service: str) -> str:
        return f"to {service}: {how_to(self.node, service)}"

    def _arm(self) -> str:
        if objection := self.interlock.ended or self.arm.objection():
            raise Refusal(objection)
        self.interlock.armed = True
        return "armed"

    def _pause(self) -> str:
        self.interlock.pause("by the operator")
        return "pausing"

    def _resume(self) -> str:
        if self.interlock.ended or not self.interlock.paused:
            raise Refusal(self.interlock.ended or "the session is not paused")
        self.interlock.paused = ""
        return "resuming"

    def _confirm(self) -> str:
        if self.arm.phase is not Phase.CONFIRMING:
            raise Refusal("no rollout awaits confirmation")
        self.interlock.confirmed = True
        return self._preview()

    def _preview(self) -> str:
        if not self.trial:
            raise Refusal("the learner has not sent the next rollout yet")
        return f"rollout {self.taken.number + 1}: {preview(self.problem, self.trial)}"

    def _stop(self) -> str:
        self.interlock.end(STOPPED, failed=False)
        return "stopping"

    def _release(self) -> str:
        if objection := self.arm.release():
            raise Refusal(objection)
        self._stop()
        return "released: no more commands are sent"


def _answer(act: Callable[[], str], request: Any, response: Any) -> Any:
    try:
        response.message, response.success = act(), True
    except Refusal as refusal:
        response.message = str(refusal)
    return response


def make_controller(node: Node, config: Config) -> Controller:
    """For a process of its own, where a full garbage collection would delay a command."""
    controller = Controller(node, config)
    gc.freeze()
    return controller


def main() -> None:
    run_node("controller", make_controller)


if __name__ == "__main__":
    main()
