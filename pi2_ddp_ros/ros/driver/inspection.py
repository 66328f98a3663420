"""Looking at a driver without commanding it: this node has no publisher of commands."""

import time

from rclpy.node import Node
from sensor_msgs.msg import JointState

from ...config import Config
from ...control.realtime.actions import Program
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
from .findings import LONG_GAP, Finding, about_homing, about_states, judged, others_on_the_topic
from .graph import DISCOVERY
from .handover import make_handover
from .trajectory_inspection import TrajectoryInspector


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
        self.sensors = Sensors(self.whole, self.problem.robot.n, self.control.state_timeout)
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
        driver = self.driver
        order = f"{driver.name} takes torques for {', '.join(driver.joints or ())}, in this order"
        found = [judged(self.refusal or driver.objection(), order), *others_on_the_topic(driver)]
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
        found = about_states(sensors, self.driver.states_topic, self.longest_gap)
        if self.longest_gap > sensors.longest_gap:
            found.append(LONG_GAP)
        return [*found, *about_homing(self.whole, sensors.q, self.control.homing_speed)]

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
    kind = TrajectoryInspector if problem.arm.interface.has_servo else Inspector
    with Runtime() as runtime:
        inspectors: dict[str, Inspector | TrajectoryInspector] = {
            arm: kind(runtime.node("pi2_ddp_check", arm), config, problem)
            for arm in topics.arms(config.control)
        }
        runtime.start()
        deadline = time.monotonic() + config.control.startup_timeout + DISCOVERY
        while time.monotonic() < deadline and not all(i.ready for i in inspectors.values()):
            runtime.check()
            time.sleep(0.05)
        return {arm: inspector.findings() for arm, inspector in inspectors.items()}
