"""The controller's side of an arm on its own clock: a driver, or the simulator in real time."""

import sys
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from ...control.realtime.controller import RealTimeController
from ...control.realtime.interlock import POLL, Fault, Silence
from ...control.realtime.whole_arm import least_period, require_real_time, whole_body
from ...errors import ConfigError
from ...policy import Array, Trials
from ..driver.effort_controller import Driver
from ..driver.graph import DISCOVERY
from ..driver.handover import Handover
from ..wire import topics
from ..wire.messages import doubles, reading
from .link import ArmLink

GRAPH_PERIOD = 0.05  # s between looks at who listens and who commands
REACTIONS = 5000  # the latest, from which the reaction time is reported
FIGURES_PERIOD = 1.0  # s


class RealTimeLink(ArmLink):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        require_real_time(self.problem, self.config)
        # Planning runs in a thread, which must soon yield to a new joint state.
        sys.setswitchinterval(5e-4)
        self.driver = Driver(self.node, self.control)
        self.handover = Handover(self.node, self.control) if self.control.driver else None
        self.interlock.engaging = bool(self.handover and self.control.engage_command)
        self.states = topics.joint_states(self.control).subscribe(self.node, self._receive)
        self.pilot: RealTimeController | None = None
        self.trial: Trials | None = None
        self.order: Array | None = None  # the body's row for each entry of a command
        self.startup = Silence(POLL)
        self.reactions: deque[float] = deque(maxlen=REACTIONS)
        self.reported: tuple[float, dict[str, float]] = (0.0, {})
        self.looked = self.found = 0.0
        self.rivals = ""
        self.released = False

    @property
    def phase(self) -> str:
        if self.released:
            return "finished"
        return self.pilot.phase if self.pilot else "waiting"

    def submit(self, trial: Trials, tag: str) -> None:
        self.trial = trial

    def objection(self) -> str:
        if missing := self.driver.objection():
            return missing
        if not self.pilot or self._acquainting:
            return "still looking at who else is on the command topic"
        if flaw := self.pilot.objection():
            return f"{flaw} (on {self.states.topic_name})"
        return self.rivals or (self.handover.objection() if self.handover else "")

    @property
    def _acquainting(self) -> bool:
        """The driver has appeared, but another commander may yet be discovered."""
        return bool(self.pilot and self.control.driver and self.looked - self.found < DISCOVERY)

    def release(self) -> str:
        if self.phase not in ("waiting", "blind", "finished") and not self.interlock.ended:
            return "the session is running; call stop first"
        if self.phase == "braking":
            return "the arm is still moving"
        self.released = True
        return ""

    def advice(self) -> str:
        handover, pilot = self.handover, self.pilot
        if not self.interlock.ended:
            between = pilot and pilot.spoiled and not pilot.tracking and self.phase == "holding"
            return f"a rollout was spoiled by {pilot.spoiled}" if pilot and between else ""
        if not handover or not self.interlock.armed:
            return ""
        if handover.taker:
            return f"{handover.taker} has taken over"
        if self.phase == "blind" or self.order is None:
            return "no command can help, so the driver's watchdog must stop the arm"
        if self.phase != "holding":
            return "braking" * (not self.released)
        if handover.configured and not handover.setback:
            return "holding the arm until it is taken over"
        name = self.node.get_fully_qualified_name()
        return (
            f"holding the arm ({handover.setback or 'no brake is configured'}). Secure it, then: "
            f"ros2 service call {name}/release std_srvs/srv/Trigger"
        )

    def figures(self) -> dict[str, float]:
        pilot, now = self.pilot, time.monotonic()
        if pilot and self.reactions and now - self.reported[0] > FIGURES_PERIOD:
            ranked = np.sort(np.fromiter(self.reactions, float)) * 1e3
            figures = {
                "state rate (Hz)": 1 / pilot.sensors.period,
                "reaction, median (ms)": ranked[len(ranked) // 2],
                "reaction, 99th percentile (ms)": ranked[len(ranked) * 99 // 100],
            }
            if pilot.latency_known:
                figures["latency (ms)"] = 1e3 * pilot.moves.latency
            self.reported = now, figures
        return self.reported[1]

    def poll(self, now: float) -> None:
        if self.released:
            return
        if now - self.looked >= GRAPH_PERIOD:
            self._look(now)
        if self.pilot:
            self._send(self.pilot.poll(now))
            if self.trial:
                self.pilot.trial, self.trial = self.trial, None
        if self.interlock.ended:
            self._wind_down(now)
        elif not self.interlock.armed:
            self._await_arming(now)
        elif self.interlock.engaging and self.handover and self.phase != "waiting":
            # Holding torques are already on their way, so the arm never goes limp.
            if failure := self.handover.engage.poll(now):
                raise Fault(failure)
            self.interlock.engaging = failure is None

    def _receive(self, message: JointState) -> None:
        if self.pilot and not self.released:
            now = time.monotonic()
            if self.pilot.phase == "blind":
                self._look(now)  # these states may be the first of a restarted driver
            if self._send(self.pilot.sense(now, *reading(message))):
                self.pilot.answered(sent := time.monotonic())
                self.reactions.append(sent - now)

    def _send(self, command: Array | None) -> bool:
        if command is None or self.order is None or not self._may_send():
            return False
        self.commands.publish(Float64MultiArray(data=doubles(command[self.order])))
        return True

    def _may_send(self) -> bool:
        try:
            return self.control.driver or self.driver.topic.only_simulated()
        except Fault as fault:
            self.interlock.end(str(fault))
            self.released = True
            return False

    def _look(self, now: float) -> None:
        self.looked, driver, interlock = now, self.driver, self.interlock
        if driver.changed():
            self.order = None  # a restarted driver may take its joints in another order
            if interlock.armed:
                interlock.end(f"{driver.name} has restarted or gone")
        self.rivals = driver.topic.rivals()
        if self.rivals and interlock.armed:
            interlock.end(self.rivals)
        try:
            driver.ask(now)
            if driver.joints and self.order is None:
                self._adopt(driver.joints)
        except ConfigError as error:
            interlock.end(str(error))

    def _adopt(self, joints: tuple[str, ...]) -> None:
        if not self.interlock.armed:
            body = whole_body(self.problem, self.config, joints)
            self.trial = self.trial or (self.pilot and self.pilot.trial) or None
            pacing = ThreadPoolExecutor(1), least_period(body)
            self.pilot = RealTimeController(
                self.problem, body, self.control, self.interlock, self.deliver, *pacing
            )
            self.found = time.monotonic()
        if self.pilot and set(joints) == set(names := self.pilot.sensors.names):
            self.order = np.array([names.index(name) for name in joints])

    def _await_arming(self, now: float) -> None:
        waited = self.startup.poll(now)
        if not (objection := self.objection()):
            self.startup.hear()
            self.interlock.armed = not self.control.driver
        elif waited > self.control.startup_timeout and not self._acquainting:
            who = "the driver is not usable" if self.control.driver else "no simulator node"
            raise Fault(f"{who} after {self.control.startup_timeout:g} s: {objection}")

    def _wind_down(self, now: float) -> None:
        """Keep braking and holding until something else has the arm, or nothing can help."""
        pilot = self.pilot
        if not pilot or pilot.phase == "waiting":
            self.released = True
            return
        helpless = pilot.phase == "blind" or self.order is None
        if not helpless:
            self.startup.hear()
        lost = self.startup.poll(now) > self.control.node_timeout
        if helpless or self.rivals or pilot.phase in ("holding", "confirming"):
            self.released = lost or not self.handover or self.handover.poll(now)
        if self.released:
            pilot.abandon()
