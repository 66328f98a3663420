"""The real-time controller: joint states in, torques out."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor

import numpy as np

from ...config.control import ControlSettings
from ...policy import Array, Cause, Rollouts, Trials
from ...problem import Problem
from ...safety.diagnosis import ADVICE, diagnosis, symptom
from .interlock import Abort, Blocked, Fault, Interlock
from .manoeuvres import Manoeuvres
from .phase import TRANSITIONS, Phase
from .positioning import Positioner
from .sensing import Sensors
from .sources import Reading
from .supervision import Supervision
from .tracking import Tracking
from .whole_arm import WholeArm

# What it means when the servo cannot even hold the arm.
UNCONTROLLABLE = {
    Cause.DIVERGED: (
        "{joint} ran away against the torque that was to hold it. Most likely its motor or its "
        "encoder is reversed. Else control.gravity is wrong, the arm is far livelier than its URDF "
        "says, or it was pushed or blocked"
    ),
    Cause.OSCILLATION: (
        "{joint} oscillates, also under softer gains. Most likely its torques come very late, "
        "its joints are springy, or its motors are far stronger or weaker than they are told"
    ),
}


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
        self.sensors = Sensors(whole, problem.robot.n, settings.state_timeout, least_period)
        self.positioner = Positioner(whole, settings, self.sensors)
        self.manoeuvres = Manoeuvres(problem, self.positioner, background)
        self.supervision = Supervision(self.positioner, grips=problem.task.any_start)
        self.phase = Phase.WAITING
        self.manoeuvre: Iterator[Array] = iter(())  # of this phase
        self.trial: Trials | None = None  # to execute next, or under way
        self.tracking: Tracking | None = None  # of the rollout under way
        self.spoiled = ""  # why that rollout, or the last one, was spoiled
        self.unwatched = 0.0  # s for which the arm had a torque, and nobody read its state
        self.broken = False  # no feedback can be trusted any more

    def sense(self, now: float, reading: Reading) -> Array | None:
        """Take a message that came at `now` on the steady clock; return the command, if any."""
        if now < self.sensors.skip_until:
            return None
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
        if self.broken or self.sensors.values == self.sensors.frozen:
            return self._go_blind()
        return self._command(torque)

    def answered(self, now: float) -> None:
        """Call when the command for a state has left."""
        self.sensors.answered(now)
        self.manoeuvres.age = now - self.sensors.stamp
        self.positioner.observer.answered(self.manoeuvres.age)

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
        positioner, manoeuvres, interlock = self.positioner, self.manoeuvres, self.interlock
        match self.phase:
            case Phase.BRAKING:
                return positioner.brake()
            case Phase.HOLDING:
                self._deliver_rollout()
                return positioner.hold_until(lambda: interlock.may_move and self.trial is not None)
            case Phase.MEASURING:
                return manoeuvres.measure()
            case Phase.HOMING:
                assert self.trial
                return manoeuvres.go_home(self.trial.start[0])
            case Phase.SETTLING:
                return manoeuvres.settle()
            case Phase.CONFIRMING:
                return positioner.hold_until(lambda: interlock.may_begin_rollout)
            case Phase.EXECUTING:
                assert self.trial
                self.supervision.proven |= not self.trial.commissioning  # which came before it
                timing = self.sensors.period, positioner.calibration.delay
                self.tracking, self.spoiled = Tracking(manoeuvres.problem, self.trial, *timing), ""
                return self._execute(self.tracking)
            case Phase.RETREATING:
                return manoeuvres.retreat()
        return iter(())

    @property
    def _retreats(self) -> bool:
        """Not in a skill, where a gripper may be about to close, and the next move goes on."""
        return bool(self.settings.retreat) and not self.manoeuvres.problem.task.any_start

    def _following_phase(self) -> Phase:
        """Where to go when this phase's manoeuvre is over."""
        match self.phase:
            case Phase.HOLDING if not self.positioner.timed:
                return Phase.MEASURING
            case Phase.HOLDING | Phase.MEASURING:
                return Phase.HOMING
            case Phase.HOMING | Phase.CONFIRMING:
                return Phase.SETTLING
            case Phase.SETTLING:
                return Phase.EXECUTING if self.interlock.take_rollout() else Phase.CONFIRMING
            case Phase.EXECUTING if self._retreats and not self.spoiled:
                return Phase.RETREATING
        return Phase.HOLDING

    def _execute(self, tracking: Tracking) -> Iterator[Array]:
        yield from self.manoeuvres.execute(tracking)
        if (late := tracking.lateness().max()) > self.sensors.longest_gap:
            self._spoil(f"a command that left {late:.3g} s late")

    def _next_torque(self) -> Array:
        self._check_continuity()
        self.positioner.servo.update_inertia(self.sensors.time, self.sensors.q)
        # The next trial may start elsewhere, so none waits at the start of a withdrawn one.
        in_vain = self.phase is Phase.CONFIRMING and self.interlock.withdrawn
        if in_vain or (self.phase.moving and not self.interlock.may_move):
            self._interrupt(self.interlock.hindrance)
        aborted = bool(self.tracking and self.tracking.cause)  # its braking is no new push
        # Between the moves of a skill, a gripper may change the load.
        between_moves = self.manoeuvres.problem.task.any_start and self.trial is None
        left_alone = self.interlock.may_move and not (aborted or between_moves)
        try:
            self.supervision.check(self.phase, left_alone=left_alone)
            return self._advance()
        except Blocked as blocked:
            self._on_blocked(str(blocked))
        except Abort as abort:
            self._on_abort(abort)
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
        stalled, too_late = sensors.gap > sensors.timeout, sensors.gap > sensors.longest_gap
        if self.phase is Phase.WAITING:
            self.positioner.calibrate(self.positioner.calibration)  # the period is known by now
            self._enter(Phase.BRAKING)
        elif stalled or self.phase is Phase.BLIND or (too_late and self.phase is Phase.EXECUTING):
            self.unwatched += sensors.gap if stalled else 0.0
            self.positioner.start_afresh()
            self._interrupt(f"a gap of {sensors.gap:.3g} s in the control loop")
        elif leapt and not self.phase.moving:
            self._enter(Phase.BRAKING)

    def _on_blocked(self, cause: str) -> None:
        if self.phase is Phase.MEASURING:  # no torque may ever have reached the arm
            cause = f"{cause}. {ADVICE[Cause.UNRESPONSIVE]}"
        if self.sensors.unchanging:
            # The arm may be moving unseen, so no command can be trusted.
            self.sensors.frozen = self.sensors.values
            self.interlock.end(f"{cause}; the joint states froze, or no torque moves the arm")
        elif self.settings.driver:
            self.interlock.pause(cause)
        elif not self.tracking:  # a simulation has no operator, so it repeats a rollout or ends
            self.interlock.end(cause)
        self.positioner.model.roll_back()
        if self.phase.moving:
            self.positioner.servo.unwind()
        if self.phase is Phase.BRAKING:
            self._spoil(cause)
        else:
            self._interrupt(cause)

    def _on_abort(self, abort: Abort) -> None:
        """Within a rollout the session decides what follows, from the rollout's cause."""
        name, tracking = self.sensors.names[abort.joint], self.tracking
        self.broken = abort.uncontrollable
        if tracking and not self.broken and abort.joint < self.sensors.pacing:
            if abort.cause is Cause.LIMIT or not tracking.cause:
                tracking.cause, tracking.culprit = abort.cause, abort.joint
        elif self.broken and abort.cause in UNCONTROLLABLE:
            self.interlock.end(UNCONTROLLABLE[abort.cause].format(joint=name))
        else:
            self.interlock.end(diagnosis(abort.cause, name, self.positioner.calibration.response))
        self._interrupt(f"an abort: {symptom(abort.cause, name)}")

    def _interrupt(self, cause: str) -> None:
        self._spoil(cause)
        self._enter(Phase.BRAKING)

    def _go_blind(self) -> Array | None:
        """The driver repeats the last command, so make it the one that held the arm at rest."""
        if not self.phase.commanding:
            return None
        servo = self.positioner.servo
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
        robot, gravity = self.positioner.whole.robot, self.settings.gravity
        load = robot.gravity(self.sensors.q) if gravity else 0.0
        total = np.minimum(np.maximum(torque + load, -robot.limits.effort), robot.limits.effort)
        on_top = total - load
        self.positioner.observer.sent(self.sensors.time, on_top)
        return total if gravity == "controller" else on_top
