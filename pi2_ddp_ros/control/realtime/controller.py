"""The real-time controller: joint states in, torques out."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor

import numpy as np

from ...config.control import ControlSettings
from ...policy import Array, Rollouts, Trials
from ...problem import Problem
from .interlock import Blocked, Fault, Interlock
from .manoeuvres import Manoeuvres
from .phase import TRANSITIONS, Phase
from .sensing import Sensors
from .sources import Reading
from .tracking import Tracking
from .whole_arm import WholeArm


class RealTimeController:
    """A state machine. Each phase runs one manoeuvre, and the next begins when that is over.

    Whatever interrupts a phase leads to `braking`, or without a usable state to `blind`. Commands
    follow the order of the whole arm's joints.
    """

    def __init__(
        self,
        problem: Problem,
        whole: WholeArm,
        settings: ControlSettings,
        interlock: Interlock,
        deliver: Callable[[Rollouts], None],
        background: Executor,
        least_period: float = 0.0,
    ) -> None:
        self.settings, self.interlock, self.deliver = settings, interlock, deliver
        names = whole.robot.joint_names
        self.sensors = Sensors(names, problem.robot.n, settings.state_timeout, least_period)
        self.manoeuvres = Manoeuvres(problem, whole, settings, self.sensors, background)
        self.phase = Phase.WAITING
        self.manoeuvre: Iterator[Array] = iter(())  # of this phase
        self.trial: Trials | None = None  # to execute next, or under way
        self.tracking: Tracking | None = None  # of the rollout under way
        self.spoiled = ""  # why that rollout, or the last one, was spoiled
        self.unwatched = 0.0  # s for which the arm had a torque, and nobody read its state
        self.broken = False  # by an error in this program

    def sense(self, now: float, reading: Reading) -> Array | None:
        """Take a message that came at `now` on the steady clock; return the command, if any."""
        try:
            usable = self.sensors.read(now, reading)
        except Fault as fault:
            self.interlock.end(str(fault))
            return self._go_blind() if self.sensors.flaw else None
        if not usable or not self.interlock.armed or self.broken or self.phase is Phase.FINISHED:
            return None
        try:
            torque = self._next_torque()
            if not np.isfinite(torque).all():
                raise ArithmeticError("a torque is not finite")
        except Exception as error:  # whatever it is, the arm must still be handed over
            self.interlock.end(f"the controller failed: {error!r}")
            self.broken = True
            return self._go_blind()
        if self.sensors.values == self.sensors.frozen:
            return self._go_blind()
        return self._command(torque)

    def answered(self, now: float) -> None:
        """Call when the command for a state has left."""
        self.manoeuvres.answered(age=now - self.sensors.stamp)

    def poll(self, now: float) -> Array | None:
        """Notice that states have stopped; return a last command, if there is one."""
        silent = self.sensors.silence.poll(now)
        if self.phase in (Phase.WAITING, Phase.FINISHED):
            return None
        if self.sensors.lost():
            self.interlock.end(self.sensors.failure())
        return self._go_blind() if silent > self.sensors.longest_gap else None

    def finish(self) -> None:
        """Send no more commands."""
        if self.phase is Phase.BLIND:
            self.unwatched += self.sensors.silence.seconds
        self._enter(Phase.FINISHED)
        self._abandon_rollout()

    def _enter(self, phase: Phase) -> None:
        if phase not in TRANSITIONS[self.phase]:
            raise RuntimeError(f"{phase} cannot follow {self.phase}")
        self.phase = phase
        self.manoeuvre = self._begin_manoeuvre()

    def _begin_manoeuvre(self) -> Iterator[Array]:
        manoeuvres, interlock = self.manoeuvres, self.interlock
        match self.phase:
            case Phase.BRAKING:
                return manoeuvres.brake()
            case Phase.HOLDING:
                self._deliver_rollout()
                return manoeuvres.hold_until(lambda: interlock.may_move and self.trial is not None)
            case Phase.HOMING:
                return manoeuvres.go_home()
            case Phase.MEASURING:
                return manoeuvres.measure_latency()
            case Phase.SETTLING:
                return manoeuvres.settle()
            case Phase.CONFIRMING:
                return manoeuvres.hold_until(lambda: interlock.may_begin_rollout)
            case Phase.EXECUTING:
                assert self.trial
                self.tracking, self.spoiled = manoeuvres.tracking(self.trial), ""
                return self._execute(self.tracking)
            case Phase.RETREATING:
                return manoeuvres.retreat()
        return iter(())

    def _following_phase(self) -> Phase:
        """Where to go when this phase's manoeuvre is over."""
        match self.phase:
            case Phase.HOLDING:
                return Phase.HOMING
            case Phase.HOMING if not self.manoeuvres.latency_known:
                return Phase.MEASURING
            case Phase.HOMING | Phase.MEASURING | Phase.CONFIRMING:
                return Phase.SETTLING
            case Phase.SETTLING:
                return Phase.EXECUTING if self.interlock.take_rollout() else Phase.CONFIRMING
            case Phase.EXECUTING if self.settings.retreat and not self.spoiled:
                return Phase.RETREATING
        return Phase.HOLDING

    def _execute(self, tracking: Tracking) -> Iterator[Array]:
        yield from self.manoeuvres.execute(tracking)
        if (late := tracking.lateness().max()) > self.sensors.longest_gap:
            self._spoil(f"a command that left {late:.3g} s late")

    def _next_torque(self) -> Array:
        self.manoeuvres.servo.update_inertia(self.sensors.time, self.sensors.q)
        self._check_continuity()
        if self.phase.moving and not self.interlock.may_move:
            self._interrupt(self.interlock.ended or self.interlock.paused)
        try:
            self.manoeuvres.watch(moving=self.phase.moving, expected=self.interlock.may_move)
            return self._advance()
        except Blocked as blocked:
            self._on_blocked(str(blocked))
        except Fault as fault:
            self.interlock.end(str(fault))
            self._interrupt(str(fault))
        return self._advance()

    def _advance(self) -> Array:
        while (torque := next(self.manoeuvre, None)) is None:
            self._enter(self._following_phase())
        return torque

    def _check_continuity(self) -> None:
        """After a break, stop the arm where it now is, rather than pull it to where it was."""
        sensors = self.sensors
        leapt, sensors.leapt = sensors.leapt, False
        stalled = sensors.gap > sensors.timeout
        if self.phase is Phase.WAITING:
            self.manoeuvres.start_afresh()
            self._enter(Phase.BRAKING)
        elif stalled or self.phase is Phase.BLIND:
            self.unwatched += sensors.gap if stalled else 0.0
            self.manoeuvres.start_afresh()
            self._interrupt(f"a gap of {sensors.gap:.3g} s in the control loop")
        elif self.phase is Phase.EXECUTING and sensors.gap > sensors.longest_gap:
            self._interrupt(f"a gap of {sensors.gap:.3g} s in the control loop")
        elif leapt and not self.phase.moving:
            self._enter(Phase.BRAKING)

    def _on_blocked(self, cause: str) -> None:
        if self.sensors.unchanging:
            # The arm may be moving unseen, so no command can be trusted.
            self.sensors.frozen = self.sensors.values
            self.interlock.end(f"{cause}; the joint states froze, or no torque moves the arm")
        elif self.settings.driver:
            self.interlock.pause(cause)
        elif not self.tracking:  # a simulation has no operator, so it repeats a rollout or ends
            self.interlock.end(cause)
        self.manoeuvres.observer.model.roll_back()
        if self.phase.moving:
            self.manoeuvres.servo.unwind()
        if self.phase is Phase.BRAKING:
            self._spoil(cause)
        else:
            self._interrupt(cause)

    def _interrupt(self, cause: str) -> None:
        self._spoil(cause)
        self._enter(Phase.BRAKING)

    def _go_blind(self) -> Array | None:
        """The driver repeats the last command, so make it the one that held the arm at rest."""
        if not self.phase.commanding:
            return None
        servo = self.manoeuvres.servo
        undisturbed = self.phase.at_rest and not self.broken
        command = self._command(servo.integral if undisturbed else servo.resting_integral)
        self._enter(Phase.BLIND)
        self._abandon_rollout()
        return command

    def _spoil(self, cause: str) -> None:
        if self.tracking and not self.spoiled:
            self.spoiled = cause

    def _abandon_rollout(self) -> None:
        self._spoil(self.interlock.ended or "a gap in the joint states")
        self._deliver_rollout()

    def _deliver_rollout(self) -> None:
        if self.tracking:
            rollout = self.tracking.rollouts(self.sensors.velocity_lag, spoiled=bool(self.spoiled))
            self.trial = self.tracking = None
            self.deliver(rollout)

    def _command(self, torque: Array) -> Array:
        """Add gravity where that is ours to do, and keep the sum inside the effort limits."""
        robot, gravity = self.manoeuvres.whole.robot, self.settings.gravity
        load = robot.gravity(self.sensors.q) if gravity else 0.0
        total = np.minimum(np.maximum(torque + load, -robot.limits.effort), robot.limits.effort)
        on_top = total - load
        self.manoeuvres.observer.sent(self.sensors.time, on_top)
        return total if gravity == "controller" else on_top
