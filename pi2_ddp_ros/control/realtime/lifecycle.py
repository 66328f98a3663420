"""The controller's life with one driver: connecting, engaging, running and winding down."""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from enum import Enum, auto
from typing import Protocol

import numpy as np

from ...config import Config
from ...errors import ConfigError
from ...policy import Array, Rollouts, Trials
from ...problem import Problem
from .controller import RealTimeController
from .handover import Handover
from .interlock import Fault, Interlock
from .phase import Phase
from .silence import POLL, Silence
from .soft_limits import SoftLimits
from .sources import Reading
from .whole_arm import WholeArm, whole_arm

GRAPH_PERIOD = 0.05  # s between looks at who listens and who commands, which take time


class Driver(Protocol):
    """What takes the commands: the effort controller, or the simulator in its place."""

    name: str
    states_topic: str
    joints: tuple[str, ...] | None  # their order in a command, once the listener has told it
    enforces_limits: bool  # its manager has told that it clamps commands by the URDF
    rivals: str  # who else commands it, if anyone
    discovery_time: float  # s for which another commander may stay unseen

    @property
    def present(self) -> bool: ...

    def look(self, now: float) -> bool:
        """Bring all this up to date; return whether the driver has restarted or gone."""

    def objection(self) -> str: ...

    def send(self, torques: Array) -> bool:
        """Return whether the command left. Raise Fault if none ever may."""


class Stage(Enum):
    CONNECTING = auto()  # until armed
    ENGAGING = auto()  # holding torques flow, but the effort controller is not active yet
    RUNNING = auto()
    WINDING_DOWN = auto()  # braking and holding, until something else has the arm
    RELEASED = auto()


class Lifecycle:
    def __init__(
        self,
        config: Config,
        problem: Problem,
        interlock: Interlock,
        driver: Driver,
        handover: Handover,
        deliver: Callable[[Rollouts], None],
        background: Executor,
        least_period: Callable[[WholeArm], float],
    ) -> None:
        self.settings, self.problem, self.interlock = config.control, problem, interlock
        self.driver, self.handover = driver, handover

        def make_controller(joints: tuple[str, ...]) -> RealTimeController:
            whole = whole_arm(problem, config, joints)
            return RealTimeController(
                problem, whole, config.control, interlock, deliver, background, least_period(whole)
            )

        self.make_controller = make_controller
        self.controller: RealTimeController | None = None  # once the driver's joints are known
        self.order: Array | None = None  # the controller's row for each entry of a command
        self.trial: Trials | None = None  # until the controller can have it
        self.stage = Stage.CONNECTING
        self.unusable = Silence(POLL)  # for how long the driver has been of no use
        self.looked = self.found = -math.inf  # when the driver was last looked at, and found
        self.must_engage = handover.engage is not None
        interlock.engaged = False

    @property
    def phase(self) -> Phase:
        if self.stage is Stage.RELEASED:
            return Phase.FINISHED
        return self.controller.phase if self.controller else Phase.WAITING

    def sense(self, now: float, reading: Reading) -> bool:
        """Answer a joint state message; return whether a command has left."""
        if self.phase is Phase.BLIND:
            self._look(now)  # these states may be the first of a restarted driver
        return self.controller is not None and self._send(self.controller.sense(now, reading))

    def poll(self, now: float) -> None:
        """Call every POLL seconds."""
        if self.stage is Stage.RELEASED:
            return
        if now - self.looked >= GRAPH_PERIOD:
            self._look(now)
        if self.controller:
            self._send(self.controller.poll(now))
            if self.trial and self.interlock.armed:
                self.controller.trial, self.trial = self.trial, None
        if self.interlock.ended and self.stage is not Stage.RELEASED:
            self.stage = Stage.WINDING_DOWN
        match self.stage:
            case Stage.CONNECTING:
                self._connect(now)
            case Stage.ENGAGING:
                self._engage(now)
            case Stage.RUNNING:
                self._run()
            case Stage.WINDING_DOWN:
                self._wind_down(now)

    def objection(self) -> str:
        """Why the arm cannot be armed yet, if it cannot."""
        if objection := self.driver.objection():
            return objection
        if not self.controller or self._discovering:
            return "still looking at who else is on the command topic"
        if flaw := self.controller.sensors.objection(self.problem.dt):
            return f"{flaw} (on {self.driver.states_topic})"
        return self.driver.rivals or self.handover.objection()

    def release(self) -> str:
        """Let go of the arm for good, on the operator's word; or say why not."""
        if self.phase.commanding and not self.interlock.ended:
            return "the session is running; call stop first"
        if self.phase is Phase.BRAKING:
            return "the arm is still moving"
        self._release()
        return ""

    def advice(self, how_to_release: str) -> str:
        """What the operator should know or do now."""
        controller, handover = self.controller, self.handover
        if not controller or not self.interlock.armed:
            return ""
        if self.stage is Stage.ENGAGING and self._inactive and not self.must_engage:
            return f"armed, but {self.driver.name} is not active; nothing moves until it is"
        if not self.interlock.ended:
            resting = self.phase is Phase.HOLDING and controller.spoiled
            return f"a rollout was spoiled by {controller.spoiled}" if resting else ""
        if not self.settings.driver:
            return ""
        if handover.taker:
            return f"{handover.taker} has taken over"
        if self._inactive:
            return f"{self.driver.name} is not active, so this node does not hold the arm"
        if self._helpless:
            return f"no command can help, so stop the arm by other means {handover.setback}".strip()
        if not self.phase.at_rest:
            return "braking" if self.phase.commanding else ""
        if handover.takers and not handover.setback:
            return "sending holding torques until the arm is taken over"
        setback = handover.setback or "no takeover is configured"
        return f"sending holding torques ({setback}). Secure the arm, then: {how_to_release}"

    @property
    def _discovering(self) -> bool:
        """The driver has appeared, but another commander may yet be discovered."""
        return self.looked - self.found < self.driver.discovery_time

    @property
    def _inactive(self) -> bool:
        """An inactive effort controller still listens, so only its manager can tell."""
        return self.handover.is_active(self.driver.name) is False

    @property
    def _helpless(self) -> bool:
        return self.phase is Phase.BLIND or self.order is None

    def _connect(self, now: float) -> None:
        waited, timeout = self.unusable.poll(now), self.settings.startup_timeout
        if self.interlock.armed:
            self.stage = Stage.ENGAGING
        elif not (objection := self.objection()):
            self.unusable.hear()
            self.interlock.armed = not self.settings.driver  # a simulation has no operator
        elif waited > timeout and not self._discovering:
            who = "the driver is not usable" if self.settings.driver else "no simulator node"
            self.interlock.end(f"{who} after {timeout:g} s: {objection}")

    def _engage(self, now: float) -> None:
        if not self.controller or not self.phase.commanding:
            return  # holding torques must be on their way first, or the arm would go limp
        if self.must_engage and self.handover.engage:
            failure = self.handover.engage.poll(now)
            self.must_engage = failure is None
            if failure:
                self.interlock.end(failure)
        elif self._inactive:
            self.controller.positioner.yield_to_driver()
        else:
            self.stage, self.interlock.engaged = Stage.RUNNING, True

    def _run(self) -> None:
        if not self._inactive:
            return
        self.stage, self.interlock.engaged = Stage.ENGAGING, False
        if not self.interlock.paused:  # else the operator is switching by hand
            self.interlock.end(f"{self.driver.name} was deactivated")

    def _wind_down(self, now: float) -> None:
        handover = self.handover
        if self.phase is Phase.WAITING:
            self._release()
            return
        ineffective = self._helpless or self._inactive
        if not ineffective:
            self.unusable.hear()
        lost = self.unusable.poll(now) > self.settings.node_timeout
        if not (ineffective or self.driver.rivals or self.phase.at_rest):
            return  # still braking
        # A slow takeover gets its time, unless the driver that it waits for has gone.
        hopeful = handover.under_way and not handover.setback and self.driver.present
        if not self.settings.driver or (lost and not hopeful) or handover.take_over(now):
            self._release()

    def _release(self) -> None:
        if self.controller and self.stage is not Stage.RELEASED:
            self.controller.finish()
        self.handover.cancel()
        self.stage = Stage.RELEASED

    def _send(self, command: Array | None) -> bool:
        if command is None or self.order is None:
            return False
        try:
            return self.driver.send(command[self.order])
        except Fault as fault:
            self.interlock.end(str(fault))
            self._release()
            return False

    def _look(self, now: float) -> None:
        self.looked, driver, interlock = now, self.driver, self.interlock
        self.handover.look(now)
        try:
            if driver.look(now):
                self.order = None  # a restarted driver may take its joints in another order
                if interlock.armed:
                    interlock.end(f"{driver.name} has restarted or gone")
            if driver.rivals and interlock.armed:
                interlock.end(driver.rivals)
            if driver.joints and self.order is None:
                self._adopt(now, driver.joints)
            positioner = self.controller.positioner if self.controller else None
            if driver.enforces_limits and positioner and not positioner.soft_limits:
                positioner.soft_limits = SoftLimits(positioner.whole.arm)
        except ConfigError as error:
            interlock.end(str(error))

    def _adopt(self, now: float, joints: tuple[str, ...]) -> None:
        if not self.interlock.armed:
            self.controller, self.found = self.make_controller(joints), now
        if self.controller and set(joints) == set(names := self.controller.sensors.names):
            self.order = np.array([names.index(name) for name in joints])
