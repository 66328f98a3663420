"""One controller node, as the learner sees it."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray

from ...config.control import ControlSettings
from ...control.realtime.backup import EMERGENCY, Backup
from ...control.realtime.silence import BEAT, POLL, Silence
from ...costs.measured import MeasuredCost
from ...errors import SessionError
from ...policy import Array, Rollouts, Trials
from ...problem import Problem
from ..driver.handover import make_handover
from ..process.runtime import every
from ..wire import topics
from ..wire.messages import Parts, from_rollout, tag_of, to_trial
from ..wire.status import Peer

RESEND = 1.0  # s; a message that arrives just as its node begins to spin can go unnoticed
COMES_TO_REST = "the trajectory controller finishes its last motion, which ends at rest"


class RemoteController:
    """It has at most one trial at a time."""

    def __init__(
        self,
        node: Node,
        control: ControlSettings,
        problem: Problem,
        arm: str,
        wake: Callable[[], None],
    ) -> None:
        self.node, self.control, self.problem, self.wake = node, control, problem, wake
        self.peer = Peer(node, topics.CONTROLLER_STATUS.under(arm), "controller", self._heard)
        self.backup = Backup(make_handover(node, control, arm), control.state_timeout)
        if control.driver:
            every(node, POLL, lambda: self.backup.poll(time.monotonic()))
        self.label = f"controller {arm}" if arm else "controller"
        self.publishers = [topic.under(arm).publisher(node) for topic in topics.trial(control)]
        parts = Parts(len(topics.ROLLOUT), self._receive)
        for index, topic in enumerate(topics.ROLLOUT):
            topic.under(arm).subscribe(node, partial(parts.receive, index))
        self.term = problem.outcome if isinstance(problem.outcome, MeasuredCost) else None
        if self.term:
            self.scorer = topics.MEASURED_COST.under(arm).subscribe(node, self._measure)
        self.tag = ""
        self.commissioning = False  # then no cost is awaited
        self.executed: Rollouts | None = None
        self.measured: Array | None = None  # the cost from the user's node
        self.unscored, self.unanswered = Silence(BEAT), Silence(BEAT)
        self.messages: tuple[Any, ...] = ()
        self.sent = -np.inf

    @property
    def rollout(self) -> Rollouts | None:
        """The answer to the last trial, once it is whole."""
        rollout = self.executed
        if rollout is None or self.term is None:
            return rollout
        cost = self.term.read(None) if rollout.spoiled[0] or self.commissioning else self.measured
        return None if cost is None else replace(rollout, outcome=cost[None])

    @property
    def unwatched(self) -> float:
        """For how many seconds the arm had a torque while nobody read its state, at least."""
        silent = self.backup.silence.seconds
        abandoned = self.backup.triggered or (
            self.backup.has_arm and silent > self.control.node_timeout
        )
        return self.peer.status.unwatched + (silent if abandoned else 0.0)

    def trouble(self) -> str:
        """Why the session cannot go on, if it cannot. Call this once a beat."""
        now, control, backup = time.monotonic(), self.control, self.backup
        patience = control.startup_timeout
        if backup.busy:
            return ""
        if backup.triggered:
            return (
                f"the {self.label} node has died or stalled: nothing on {self.peer.topic} for "
                f"{backup.patience:.3g} s; {backup.outcome()}"
            )
        # Measuring a cost may take any time, but something must be there to do it.
        if (
            self.executed is None
            or self.rollout
            or self.node.count_publishers(self.scorer.topic_name)
        ):
            self.unscored.hear()
        if not self._astray or self.peer.silence.seconds > RESEND:  # then it may be dead instead
            self.unanswered.hear()
        if self.unscored.poll(now) > patience:
            return (
                f"no node publishes {self.scorer.topic_name}, so rollout {self.tag} has had no "
                f"measured cost for {patience:g} s (control.startup_timeout)"
            )
        if self.unanswered.poll(now) > patience:
            return (
                f"the {self.label} is running, but trial {self.tag} or its rollout did not get "
                f"through in {patience:g} s (control.startup_timeout); check trial/* and rollout/*"
            )
        lost = self.peer.trouble(control.node_timeout, control.startup_timeout)
        abandoned = lost and control.driver and backup.has_arm and not self.peer.replaced
        outlook = EMERGENCY if control.interface == "torque" else COMES_TO_REST
        return f"{lost}; {outlook}" if abandoned else lost

    def send(self, trial: Trials, tag: str) -> None:
        if tag != self.tag:
            self.tag, self.executed, self.measured = tag, None, None
            self.commissioning = trial.commissioning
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

    def _heard(self) -> None:
        self.backup.hear(self.peer.status.phase)
        self.wake()

    def _receive(self, tag: str, *messages: Any) -> None:
        if tag == self.tag and self.executed is None:
            try:
                self.executed = from_rollout(self.problem, *messages)
            except ValueError as error:
                raise SessionError(f"the {self.label} sent an unusable rollout: {error}") from None
            self.wake()

    def _measure(self, message: Float64MultiArray) -> None:
        if tag_of(message) != self.tag or self.term is None:
            return
        try:
            self.measured = self.term.read(list(message.data))
        except ValueError as error:
            raise SessionError(f"{self.scorer.topic_name}: {error}") from None
        self.wake()
