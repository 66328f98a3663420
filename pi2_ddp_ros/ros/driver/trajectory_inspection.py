"""Looking at a joint_trajectory_controller as a session would, with no publisher of commands."""

import time
from concurrent.futures import Executor

import numpy as np
from rclpy.node import Node

from ...config import Config
from ...control.jtc.connection import Connection
from ...control.jtc.parameters import JtcParameters
from ...control.jtc.positioning import Positioner
from ...control.realtime.interlock import Fault
from ...control.realtime.silence import POLL
from ...errors import ConfigError
from ...problem import Problem
from ..process.runtime import every
from .findings import LONG_GAP, Finding, about_homing, about_states, judged, others_on_the_topic
from .trajectory_controller import TrajectoryController


class TrajectoryInspector:
    def __init__(self, node: Node, config: Config, problem: Problem) -> None:
        self.control, self.problem = config.control, problem
        self.driver = TrajectoryController(node, self.control)
        self.connection = Connection(config, problem, self.driver, Executor())  # it plans nothing
        self.refusals: list[str] = []
        every(node, POLL, self._poll)

    @property
    def ready(self) -> bool:
        positioner = self.connection.positioner
        heard = positioner and positioner.log.stamps and not self.connection.discovering
        return bool(self.refusals or heard)

    def findings(self) -> list[Finding]:
        driver, positioner = self.driver, self.connection.positioner
        if self.refusals or not (positioner and driver.parameters):
            return [Finding("FAIL", text) for text in self.refusals or [driver.objection()]]
        return [
            *self._servo(driver.parameters),
            self._activity(),
            *others_on_the_topic(driver),
            *self._states(positioner),
        ]

    def _poll(self) -> None:
        try:
            if not self.refusals:
                self.connection.poll(time.monotonic(), armed=False)
        except ConfigError as error:
            self.refusals = list(error.problems)
        except Fault as fault:
            self.refusals = [f"{fault} (on {self.driver.states_topic})"]

    def _servo(self, parameters: JtcParameters) -> list[Finding]:
        name, interface = parameters.name, self.connection.problem.arm.interface
        found = [Finding("ok", f"{name} takes set-points for {', '.join(parameters.joints)}")]
        if interface.stiffness is not None and interface.damping is not None:
            way = "efforts" if parameters.takes_efforts else "offsets of the set-points"
            gains = (
                f"stiffness {interface.stiffness.tolist()}, damping {interface.damping.tolist()}"
            )
            found.append(Finding("ok", f"it takes torques as {way}; {gains}"))
        return found

    def _activity(self) -> Finding:
        hindrance = self.connection.hindrance()
        if not hindrance and self.driver.is_active() is None:
            return Finding(
                "note", f"no controller manager tells whether {self.driver.name} is active"
            )
        return judged(hindrance, "it is active")

    def _states(self, positioner: Positioner) -> list[Finding]:
        log, topic = positioner.log, self.driver.states_topic
        if flaw := log.objection(self.problem.dt):
            return [Finding("FAIL", f"{flaw} (on {topic})")]
        if skew := self.connection.clock_skew():
            return [Finding("FAIL", skew)]
        longest_gap = np.diff(list(log.stamps)).max(initial=log.period)
        found = about_states(log, topic, longest_gap)
        if longest_gap > log.timeout:
            found.append(LONG_GAP)
        return [*found, *about_homing(positioner.whole, log.q, self.control.homing_speed)]
