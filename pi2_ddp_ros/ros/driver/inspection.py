"""Looking at a driver without commanding it: this node has no publisher of torques."""

import time
from typing import NamedTuple

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState

from ...config import Config
from ...control.realtime.actions import Program
from ...control.realtime.homing import way_home
from ...control.realtime.interlock import Fault
from ...control.realtime.sensing import Sensors
from ...control.realtime.silence import POLL
from ...control.realtime.sources import Reading
from ...control.realtime.whole_arm import WholeArm, whole_arm
from ...errors import ConfigError
from ...problem import Problem
from ..process.runtime import Runtime, every
from ..wire import topics
from ..wire.messages import reading
from .effort_controller import EffortController
from .graph import DISCOVERY
from .handover import make_handover


class Finding(NamedTuple):
    verdict: str  # ok, note or FAIL
    text: str


def judged(problem: str, otherwise: str) -> Finding:
    return Finding("FAIL", problem) if problem else Finding("ok", otherwise)


class Inspector:
    def __init__(self, node: Node, config: Config, problem: Problem) -> None:
        self.config, self.control, self.problem = config, config.control, problem
        self.driver = EffortController(node, self.control)
        self.handover = make_handover(node, self.control)
        topics.joint_states(self.control).subscribe(node, self._receive)
        self.whole, self.refusal, self.fault = (
            WholeArm(problem.arm, problem.start[: problem.robot.n]),
            "",
            "",
        )
        self._listen()
        every(node, POLL, self._look)

    @property
    def ready(self) -> bool:
        known = self.driver.joints or self.refusal
        return bool(known and self.sensors.period and time.monotonic() - self.since > DISCOVERY)

    def _listen(self) -> None:
        self.sensors = Sensors(
            self.whole.robot.joint_names, self.problem.robot.n, self.control.state_timeout
        )
        self.since, self.longest_gap = time.monotonic(), 0.0

    def _look(self) -> None:
        now, known = time.monotonic(), self.driver.joints
        self.sensors.silence.poll(now)
        self.handover.look(now)
        if self.refusal:
            return
        try:
            self.driver.look(now)
            if self.driver.joints and not known:
                self.whole = whole_arm(self.problem, self.config, self.driver.joints)
                self._listen()
        except ConfigError as error:
            self.refusal = "; ".join(error.problems)

    def _receive(self, message: JointState) -> None:
        try:
            if self.sensors.read(time.monotonic(), Reading(*reading(message))):
                self.longest_gap = max(self.longest_gap, self.sensors.step)
        except Fault as fault:
            self.fault = str(fault)

    def findings(self) -> list[Finding]:
        driver, topic = self.driver, self.driver.topic
        order = f"{driver.name} takes torques for {', '.join(driver.joints or ())}, in this order"
        commanders = ", ".join(topic.commanders())
        found = [
            judged(self.refusal or driver.objection(), order),
            judged(
                commanders and f"{commanders} already publishes on {topic.name}",
                f"nobody publishes on {topic.name}",
            ),
        ]
        if others := [end.node for end in topic.listeners() if end.node != driver.name]:
            found.append(Finding("note", f"{', '.join(others)} also listens on {topic.name}"))
        return [*found, *self._activity(), *self._states(), self._takeover()]

    def _activity(self) -> list[Finding]:
        name = self.driver.name
        if self.handover.engage or self.handover.is_active(name) is not False:
            return []
        text = (
            f"{name} is not active, and there is no control.engage_command; switch to it once armed"
        )
        return [Finding("note", text)]

    def _states(self) -> list[Finding]:
        sensors = self.sensors
        if flaw := self.fault or sensors.objection(self.problem.dt):
            return [Finding("FAIL", f"{flaw} (on {self.driver.states_topic})")]
        rate = f"{1 / sensors.period:.0f} Hz, {1e3 * self.longest_gap:.0f} ms apart at most"
        found = [Finding("ok", f"{self.driver.states_topic} has every joint, at {rate}")]
        if self.longest_gap > sensors.longest_gap:
            found.append(Finding("note", "such a gap spoils a rollout (control.state_timeout)"))
        if sensors.velocity_lag:
            found.append(Finding("note", "velocities are missing, so they will be estimated"))
        q, limits = sensors.q.copy(), self.whole.robot.limits
        for i in np.flatnonzero((q < limits.lower) | (q > limits.upper)):
            text = f"{sensors.names[i]} is at {q[i]:.3f}, outside its limits; homing moves it in"
            found.append(Finding("note", text))
        try:
            duration = way_home(self.whole, q, self.control.homing_speed).duration
            return [*found, Finding("ok", f"the way to task.start is clear: {duration:.1f} s")]
        except Fault as fault:
            return [*found, Finding("FAIL", str(fault))]

    def _takeover(self) -> Finding:
        if not self.handover.takers:
            return Finding(
                "note",
                "with no control.brake_service or control.hold_command, the controller holds the "
                "arm at the end until you call its release service",
            )
        found = "what takes the arm over at the end is there"
        if isinstance(self.handover.hold, Program) and not self.handover.objection():
            return Finding(
                "note", f"{found}, but only trying control.hold_command can show that it works"
            )
        return judged(self.handover.objection(), found)


def inspect(config: Config, problem: Problem) -> dict[str, list[Finding]]:
    """The findings for each arm, by namespace."""
    with Runtime() as runtime:
        inspectors = {
            arm: Inspector(runtime.node("pi2_ddp_check", arm), config, problem)
            for arm in topics.arms(config.control)
        }
        runtime.start()
        deadline = time.monotonic() + config.control.startup_timeout + DISCOVERY
        while time.monotonic() < deadline and not all(i.ready for i in inspectors.values()):
            runtime.check()
            time.sleep(0.05)
        return {arm: inspector.findings() for arm, inspector in inspectors.items()}
