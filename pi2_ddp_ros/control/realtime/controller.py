"""The real-time controller: joint states in, torques out, with no ROS and no clock of its own."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor

import numpy as np

from ...config.control import ControlSettings
from ...policy import Array, Rollouts, Trials
from ...problem import Problem
from .interlock import POLL, Fault, Interlock, Silence
from .manoeuvres import Blocked, Manoeuvres
from .sensing import Sensors
from .tracking import Tracking
from .whole_arm import WholeArm

POSE_PERIOD = 0.02  # s between updates of the servo's inertia
UNMISTAKABLE = 0.4  # of the effort limit: a change of torque that moves any arm
MOVING = ("homing", "measuring", "settling", "executing", "retreating")


class RealTimeController:
    """Homes, settles, executes, brakes and holds, as far as the interlock allows.

    It is `waiting` until armed, and `blind` while it has no usable state. In both it is silent,
    so that the driver's watchdog acts. Commands follow the order of the body's joints.
    """

    def __init__(
        self,
        problem: Problem,
        body: WholeArm,
        settings: ControlSettings,
        interlock: Interlock,
        deliver: Callable[[Rollouts], None],
        background: Executor,
        least_period: float = 0.0,
    ) -> None:
        self.problem, self.body, self.settings = problem, body, settings
        self.interlock, self.deliver, self.background = interlock, deliver, background
        self.sensors = Sensors(body.robot.joint_names, problem.robot.n, least_period)
        self.silence = Silence(POLL)
        self.gap = self.sensors.longest_gap(settings.state_timeout)
        self.phase = "waiting"
        self.trial: Trials | None = None
        self.tracking: Tracking | None = None
        self.spoiled = ""  # why the rollout under way, or the last one, was spoiled
        self.latency_known = settings.latency is not None
        self.posed = -np.inf
        self.watching, self.broken = True, False
        self.ages: deque[float] = deque(maxlen=8)
        self.torque = self.felt = np.zeros(body.robot.n)  # now, and when the state last changed
        self.unmistakable = UNMISTAKABLE * body.robot.limits.effort
        self.frozen = b""  # a state that did not respond to the torque

    def objection(self) -> str:
        """Why the arm cannot be armed yet, if it cannot."""
        timeout = self.settings.state_timeout
        return self.sensors.objection(self.silence.seconds, timeout, self.problem.dt)

    def sense(
        self,
        now: float,
        stamp: float,
        names: Sequence[str],
        positions: Sequence[float],
        velocities: Sequence[float],
    ) -> Array | None:
        """Take a message that came at `now` on the steady clock; return the command, if any."""
        sensors, interlock = self.sensors, self.interlock
        try:
            if not sensors.read(now, stamp, names, positions, velocities):
                return None
        except Fault as fault:
            interlock.end(str(fault))
            return self._go_blind() if sensors.flaw else None
        if sensors.last == self.frozen or self.broken:
            return None
        self.silence.hear()
        if not interlock.armed:
            return None
        if self.phase in ("waiting", "blind"):
            self._engage()
        try:
            torque = self._next_torque()
            if not np.isfinite(torque).all():
                raise ArithmeticError("a torque is not finite")
        except Exception as error:  # whatever it is, the arm must still be handed over
            interlock.end(f"the controller failed: {error!r}")
            self.broken = True
            return self._go_blind()
        return self._go_blind() if sensors.last == self.frozen else self._command(torque)

    def answered(self, now: float) -> None:
        """Call when the command for a state has left, if that took any time."""
        self.sensors.age += now - self.sensors.useful

    def poll(self, now: float) -> Array | None:
        """Notice that states have stopped; return a last command, if there is one."""
        silent, timeout = self.silence.poll(now), self.settings.state_timeout
        if self.phase == "waiting":
            return None
        if silent > timeout or self.sensors.stale(timeout + silent):
            self.interlock.end(self.sensors.failure(timeout))
        return self._go_blind() if silent > self.gap else None

    def abandon(self) -> None:
        """Deliver the rollout under way, which can no longer be finished."""
        if self.tracking:
            self.spoiled = self.spoiled or self.interlock.ended or "a gap in the joint states"
            self._deliver()

    def _engage(self) -> None:
        if self.phase == "waiting":
            self.moves = Manoeuvres(
                self.problem, self.body, self.settings, self.sensors, self.background
            )
        self.posed, self.frozen = -np.inf, b""
        self._interrupt("")

    def _go_blind(self) -> Array | None:
        """The driver repeats the last command, so make it the one that held the arm at rest."""
        if self.phase in ("waiting", "blind"):
            return None
        servo, still = self.moves.servo, self.phase in ("holding", "confirming") and not self.broken
        self.phase, self.moves.guard = "blind", None
        command = self._command(servo.bias if still else servo.resting_bias)
        self.moves.monitor.forget()
        self.abandon()
        return command

    def _next_torque(self) -> Array:
        sensors, interlock = self.sensors, self.interlock
        if sensors.time - self.posed >= POSE_PERIOD:
            self.posed = sensors.time
            self.moves.servo.pose(sensors.q)
        if sensors.step > self.gap and self.tracking:
            self._interrupt(f"a gap of {sensors.step:.3g} s in the joint states")
        if sensors.leapt and self.phase not in MOVING:
            self._interrupt("")  # hold the arm where it now is, rather than pull it back
        sensors.leapt = False
        try:
            self._watch()
            if self.phase in MOVING and not interlock.may_move:
                self._interrupt(interlock.ended or interlock.paused)
            return next(self.plan)
        except (Blocked, Fault) as trouble:
            self._suffer(trouble)
            return next(self.plan)

    def _watch(self) -> None:
        sensors, monitor = self.sensors, self.moves.monitor
        slack = self.settings.start_tolerance if self.phase in MOVING else np.inf
        self.moves.servo.stuck_beyond = slack if self._unmoved else None
        if sensors.changed == sensors.time:
            self.felt = self.torque
        elif self._unmoved and self._must_have_moved():
            raise Blocked("the arm is blocked")
        self.ages.append(sensors.answered)
        monitor.held_up(max(sensors.age, sensors.answered) - min(self.ages))
        if not self.interlock.may_move:
            self.watching = False
            monitor.forget()
            return
        if not self.watching:
            self.watching = True
            monitor.relent()
        if push := monitor.measured(sensors.time, sensors.step, sensors.q, sensors.dq):
            raise Blocked(push)

    @property
    def _unmoved(self) -> bool:
        return self.sensors.time - self.sensors.changed > self.settings.state_timeout

    def _must_have_moved(self) -> bool:
        """A joint that turns round must first undo the torque that overcame its friction."""
        monitor = self.moves.monitor
        change = 0.0 if monitor.acting is None else np.abs(monitor.acting - self.felt)
        return bool((change > self.unmistakable + monitor.grip).any())

    def _suffer(self, trouble: Blocked | Fault) -> None:
        cause = str(trouble)
        if self._unmoved:
            self.frozen = self.sensors.last
            self.interlock.end(
                "the joint states froze, or the arm is blocked: torque changes nothing"
            )
        if isinstance(trouble, Blocked) and self.settings.driver:
            self.interlock.pause(cause)
        elif isinstance(trouble, Fault) or not self.tracking:  # a simulation has no operator
            self.interlock.end(cause)
        self.moves.monitor.recant()
        if self.phase in MOVING:
            self.moves.servo.unwind()
        if self.phase != "braking":
            self._interrupt(cause)
        elif self.tracking:
            self.spoiled = self.spoiled or cause

    def _interrupt(self, cause: str) -> None:
        if self.tracking:
            self.spoiled = self.spoiled or cause
        self.phase, self.plan = "braking", self._serve()

    def _serve(self) -> Iterator[Array]:
        moves, interlock = self.moves, self.interlock
        yield from moves.brake()
        self.abandon()
        while True:
            self.phase = "holding"
            while not (interlock.may_move and self.trial):
                yield moves.hold()
            self.phase = "homing"
            yield from moves.go_home()
            if not self.latency_known:
                self.phase = "measuring"
                yield from moves.measure_latency()
                self.latency_known = True
            self.phase = "settling"
            yield from moves.settle()
            while not interlock.take_rollout():
                self.phase = "confirming"
                yield moves.hold()
            if self.phase == "confirming":
                self.phase = "settling"
                yield from moves.settle()
            self.phase, self.spoiled = "executing", ""
            self.tracking = Tracking(self.problem, self.trial, self.sensors.period, moves.latency)
            yield from moves.execute(self.tracking)
            late = self.tracking.hold_ups().max()
            if late > self.gap:
                self.spoiled = self.spoiled or f"a command that left {late:.3g} s late"
            if self.settings.retreat and not self.spoiled:
                self.phase = "retreating"
                yield from moves.retreat()
            self._deliver()

    def _deliver(self) -> None:
        assert self.tracking
        rollouts = self.tracking.rollouts(self.sensors.velocity_lag, spoiled=bool(self.spoiled))
        self.trial = self.tracking = None
        self.deliver(rollouts)

    def _command(self, torque: Array) -> Array:
        """Add gravity where that is ours to do, and keep the sum inside the effort limits."""
        robot, gravity = self.body.robot, self.settings.gravity
        load = robot.gravity(self.sensors.q) if gravity else 0.0
        total = np.minimum(np.maximum(torque + load, -robot.limits.effort), robot.limits.effort)
        self.torque = total - load
        self.moves.monitor.sent(self.sensors.time, self.torque)
        return total if gravity == "controller" else self.torque
