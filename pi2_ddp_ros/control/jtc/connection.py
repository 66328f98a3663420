"""Keeping up with a driver: who it is, what it reads, and whether it does as it is told."""

import math
from collections import deque
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from ...config import Config
from ...config.error_list import ErrorList
from ...problem import Problem
from ...robot.interface import Interface
from ..realtime.interlock import Fault
from ..realtime.lifecycle import GRAPH_PERIOD
from ..realtime.silence import POLL, Silence
from ..realtime.whole_arm import whole_arm
from .driver import Driver
from .parameters import JtcParameters
from .positioning import Positioner
from .sender import Sender
from .state_log import StateLog

SAME_SPEED = 0.01  # by which the scale of time may differ from 1, for rounding
MOST_SKEW = 0.05  # s between the JTC's clock and the states', half of what a start has to spare
SKEW_REPORTS = 100  # whose median shows a skew of clocks, whatever held up some of them


class Connection:
    def __init__(
        self, config: Config, problem: Problem, driver: Driver, background: Executor
    ) -> None:
        self.config, self.driver, self.background = config, driver, background
        self.problem = problem  # with the servo's own gains, once the driver has told them
        self.positioner: Positioner | None = None  # from then on, too
        self.now = self.looked = self.found = -math.inf
        self.replaced = False  # the JTC that was armed has restarted or gone
        self.blind = Silence(POLL)  # for how long the states have been of no use
        self.skews: deque[float] = deque(maxlen=SKEW_REPORTS)  # s by which the JTC's clock leads
        self.reported = math.nan  # the stamp of its last report
        self.gaps = 0.0  # s of motions in which no state came

    @property
    def discovering(self) -> bool:
        """The driver has appeared, but another commander may yet be discovered."""
        return self.now - self.found < self.driver.discovery_time

    @property
    def unwatched(self) -> float:
        """For how many seconds the arm was sent somewhere while its states did not come."""
        if not self.positioner:
            return 0.0
        log = self.positioner.log
        lost = log.stamps and log.lost()
        return self.gaps + (self._motion_since(log.stamps[-1], log.now) if lost else 0.0)

    def poll(self, now: float, *, armed: bool) -> None:
        """Raise Fault or ConfigError for what ends the session."""
        self.now = now
        self._read_states()
        if self.positioner and armed:
            log = self.positioner.log
            if not log.lost():
                self.blind.hear()
            if self.blind.poll(now) > self.config.control.node_timeout:
                raise Fault(f"{log.failure()} (on {self.driver.states_topic})")
        if self.positioner and not armed:
            self._compare_clocks(self.positioner.log)
        if now - self.looked >= GRAPH_PERIOD:
            self.looked = now
            self._look(armed=armed)

    def objection(self) -> str:
        """Why the arm cannot be armed yet, if it cannot."""
        driver = self.driver
        if objection := driver.objection():
            return objection
        if not self.positioner or self.discovering:
            return "still looking at who else is on the command topic"
        if flaw := self.positioner.log.objection(self.problem.dt):
            return f"{flaw} (on {driver.states_topic})"
        return driver.rivals or self.hindrance() or self.clock_skew()

    def clock_skew(self) -> str:
        """Trajectories are timed by the states' stamps, so those must be on the JTC's clock."""
        driver, skew = self.driver, np.median(list(self.skews) or [0.0])
        if abs(skew) < MOST_SKEW:
            return ""
        return (
            f"the clock of {driver.name} differs by {skew:+.2g} s from the stamps on "
            f"{driver.states_topic}; name its own broadcaster's topic in control.joint_states"
        )

    def hindrance(self) -> str:
        """Why the JTC would not run a trajectory as it is sent, by its own account."""
        driver = self.driver
        if self.replaced:
            return f"{driver.name} has restarted or gone"
        if driver.is_active() is False:
            return f"{driver.name} is not active; activate it"
        if abs((scale := driver.time_scale()) - 1) > SAME_SPEED:
            return (
                f"{driver.name} runs at {scale:.0%} of a trajectory's speed, at which a rollout "
                "would teach nothing; set the speed scaling to 100%"
            )
        return ""

    def disobedience(self) -> str:
        """The same, if its set-points show that it is not running the last one."""
        assert self.positioner
        report = self.positioner.report()
        if not report or self.positioner.sender.is_obeyed(report):
            return ""
        return (
            f"{self.driver.name} left the trajectory that it was sent: the message was lost, or it "
            "was restarted or slowed, gave up by its `constraints`, or got another node's goal"
        )

    def _read_states(self) -> None:
        if not self.positioner:
            for _ in self.driver.readings():  # their joints are not known yet
                pass
            return
        log = self.positioner.log
        try:
            for arrival, reading in self.driver.readings():
                if log.read(arrival, reading) and len(log.stamps) > 1:
                    self.gaps += self._motion_since(*log.stamps[-2:])
        finally:
            log.poll(self.now)

    def _compare_clocks(self, log: StateLog) -> None:
        report = self.driver.report(log.names)
        if report and log.stamps and report.stamp != self.reported:  # an inactive JTC sends none
            self.reported = report.stamp
            self.skews.append(report.stamp - log.now)

    def _motion_since(self, heard: float, until: float) -> float:
        """How much of the plan lies between these stamps, if they are too far apart."""
        assert self.positioner
        plan = self.positioner.sender.plan
        if not plan or not until - heard > self.positioner.log.timeout:
            return 0.0
        return max(min(until, plan.end) - max(heard, plan.begin), 0.0)

    def _look(self, *, armed: bool) -> None:
        driver = self.driver
        if driver.look(self.now):
            self.replaced = armed
            self.positioner = self.positioner if armed else None
        if armed and (fault := self.hindrance() if self.replaced else driver.rivals):
            raise Fault(fault)
        if driver.parameters and not self.positioner:
            self._adopt(driver.parameters)

    def _adopt(self, parameters: JtcParameters) -> None:
        arm, n = self.problem.arm, self.problem.robot.n
        config = parameters.completed(self.config, arm.robot.joint_names)
        control, errors = config.control, ErrorList()
        interface = Interface.read(config, arm.robot, errors)
        errors.raise_any(str(config.path))
        self.problem = replace(self.problem, arm=replace(arm, interface=interface))
        whole = whole_arm(self.problem, config, parameters.joints)
        stiffness = np.zeros(whole.robot.n)
        if interface.stiffness is not None:
            if parameters.is_the_servo:
                stiffness = parameters.gains("p", whole.robot.joint_names)
            stiffness[:n] = interface.stiffness
        simulated = not control.driver or bool(parameters.values.get("use_sim_time"))
        log = StateLog(whole, n, control.state_timeout, simulated=simulated)
        sender = Sender(whole.arm, self.driver, log, adds_gravity=control.gravity == "controller")
        self.positioner = Positioner(whole, sender, stiffness, control, self.background)
        self.found = self.now
