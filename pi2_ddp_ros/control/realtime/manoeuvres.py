"""What the controller can do with an arm in real time.

Each manoeuvre is a generator that is resumed for every new state, and yields the torques (on top
of gravity) that answer it.
"""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor
from typing import TypeVar

import numpy as np

from ...config.control import ControlSettings
from ...policy import Array, Trials
from ...problem import Problem
from ...safety.guard import Guard
from ...task.paths import least_distance
from . import latency as probe
from .disturbance import DisturbanceObserver
from .homing import POINTS, Trajectory, way_back, way_home
from .interlock import Blocked, Fault
from .sensing import Sensors
from .servo import Servo
from .torque_model import TorqueModel
from .tracking import Tracking
from .whole_arm import WholeArm

T = TypeVar("T")

ASSUMED_LATENCY = 0.02  # s, until it has been measured; more than most drivers have
STILL_TIME = 0.15  # s for which an arm at rest stays within
STILL_DISTANCE = 0.002  # rad or m
SMOOTHING = 0.02  # s over which the noise of positions is averaged out
HELD_TOLERANCE = 4  # times control.start_tolerance, for the joints that do not learn
# Time limits in s. Those that wait for the integral stretch where latency makes the servo soft.
LONGEST_SETTLING = 8.0
LONGEST_RETREAT = 3.0
LONGEST_BRAKING = 3.0
LONGEST_EASING = 0.5  # for which the rate limit may slow the braking after a rollout
FAR_FROM_BRAKING = 5  # steps at the rate limit, within which the torque counts as arrived
# A slow motion is blocked when it takes more than either of these.
LARGEST_LAG = 0.3  # rad or m
MOST_TORQUE = 0.85  # of the effort limit


class Manoeuvres:
    def __init__(
        self,
        problem: Problem,
        whole: WholeArm,
        settings: ControlSettings,
        sensors: Sensors,
        background: Executor,
    ) -> None:
        self.problem, self.whole, self.settings = problem, whole, settings
        self.sensors, self.background = sensors, background
        self.n = problem.robot.n  # the joints that learn come first
        self.home = self.target = whole.home
        self.latency_known = settings.latency is not None
        self.latency = ASSUMED_LATENCY if settings.latency is None else settings.latency
        self.servo = Servo(whole.robot, self.latency + sensors.longest_gap)
        model = TorqueModel(whole.robot, self.home)
        self.observer = DisturbanceObserver(model, settings.disturbance, self.latency)
        self.observing = True
        self.guard: Guard | None = None  # of the motion under way
        self.overrode = False  # the guard changed the last torque
        self.age = 0.0  # of the last state when its command left, but for the offset of two clocks

    def start_afresh(self) -> None:
        """At the first state, or after a gap, of which the guard and the observer saw nothing."""
        self.servo.tune(self.latency + self.sensors.period)
        self.guard = None
        self.observer.restart()

    def answered(self, age: float) -> None:
        self.age = age
        self.observer.answered(age)

    def watch(self, *, moving: bool, expected: bool) -> None:
        """Raise Blocked for a push, if the arm is `expected` to be left alone."""
        self.servo.breakaway_error = None
        if self.sensors.unchanging:
            self.servo.breakaway_error = self.settings.start_tolerance if moving else np.inf
        if not expected:
            self.observer.restart()
        elif not self.observing:
            self.observer.model.inflate()
        self.observing = expected
        self.observer.observe(self.sensors)

    def yield_to_driver(self) -> None:
        """While another controller has the arm, be ready to hold it wherever that takes it."""
        self.target = self.sensors.q.copy()
        self.servo.unwind()

    def hold_until(self, condition: Callable[[], bool]) -> Iterator[Array]:
        while not condition():
            yield self._hold()

    def go_home(self) -> Iterator[Array]:
        q, speed = self.target, self.settings.homing_speed
        if np.abs(q - self.home).max() > self.settings.start_tolerance:
            trajectory = yield from self._hold_during(lambda: way_home(self.whole, q, speed))
            yield from self._follow(trajectory)
        self.target = self.home

    def settle(self) -> Iterator[Array]:
        """Hold the target until the arm stands there."""
        tolerance = np.full(len(self.home), self.settings.start_tolerance)
        tolerance[self.n :] *= HELD_TOLERANCE
        longest = LONGEST_SETTLING * self.servo.slowness
        if not (yield from self._until_still(self._hold, longest, tolerance)):
            error = np.abs(self.target - self.sensors.q)
            joint = int((error / tolerance).argmax())
            raise Blocked(
                f"the arm is blocked or does not settle: {self.sensors.names[joint]} is "
                f"{error[joint]:.3g} from its start (control.start_tolerance)"
            )
        self.servo.resting_integral = self.servo.integral.copy()
        self.observer.model.checkpoint()

    def measure_latency(self) -> Iterator[Array]:
        """Move a little towards the goal and back, with a faint square wave on the torques."""
        n, sensors, samples = self.n, self.sensors, []
        way = np.zeros_like(self.home)
        way[:n] = np.clip(self.problem.goal[:n] - self.home[:n], -probe.DISTANCE, probe.DISTANCE)
        path = np.linspace(self.home, self.home + way, POINTS)
        if least_distance(path[::10], self.whole.arm.clearances) <= 0.005:
            path[:] = self.home
        dither, began = probe.probing_torques(self.problem), sensors.time
        for leg in (path, path[::-1]):
            trajectory = Trajectory(self.whole.arm, leg, self.settings.homing_speed, probe.DURATION)
            for torque in self._follow(
                trajectory, lambda: dither[int((sensors.time - began) / probe.FLIP) % len(dither)]
            ):
                sample = sensors.time, sensors.dq[:n], torque[:n]
                yield torque
                samples.append((*sample, self.age))
        columns = map(np.array, zip(*samples, strict=True))
        latency = yield from self._hold_during(lambda: probe.estimate_latency(*columns))
        if latency is None:
            raise Fault(
                "the arm did not respond to a small torque, so its latency is unknown; check that "
                "the effort controller is active, or set control.latency"
            )
        self.latency = self.observer.latency = latency
        self.latency_known = True
        self.servo.tune(latency + sensors.period)

    def tracking(self, trial: Trials) -> Tracking:
        return Tracking(self.problem, trial, self.sensors.period, self.latency)

    def execute(self, tracking: Tracking) -> Iterator[Array]:
        """Run the policy, then brake; record until the arm is at rest."""
        sensors, n, began = self.sensors, self.n, self.sensors.time
        for torque in self._run_policy(tracking):
            tracking.record(sensors.time - began, self._state(n), torque[:n], self.overrode)
            yield torque
            tracking.ages.append(self.age)

    def retreat(self) -> Iterator[Array]:
        """Back off a little and return. A joint that was clamped while slow shows no other sign."""
        sensors, rest, q = self.sensors, self.target, self.sensors.q.copy()
        arm, speed = self.whole.arm, self.settings.homing_speed

        def plan() -> tuple[Array, Trajectory, Trajectory]:
            step = way_back(self.whole, q, self.n, self.settings.retreat)
            path = np.linspace(rest, q + step, POINTS)
            return step, Trajectory(arm, path, speed), Trajectory(arm, path[::-1], speed)

        step, out, back = yield from self._hold_during(plan)
        yield from self._follow(out)
        deadline = sensors.time + LONGEST_RETREAT * self.servo.slowness
        while (stuck := np.abs(sensors.q - q) < np.abs(step) / 2).any():
            if sensors.time > deadline:
                raise Blocked(f"the arm is blocked: {sensors.names[stuck.argmax()]} does not move")
            yield self._hold()
        yield from self._follow(back)
        yield from self._until_still(self._hold, LONGEST_BRAKING)

    def brake(self) -> Iterator[Array]:
        """Stop the arm and hold it there. An arm beyond a limit is not pulled back."""
        sensors, limits, q = self.sensors, self.whole.robot.limits, self.sensors.q
        self.guard = self.guard or Guard(self.whole.arm, sensors.period, self.latency)
        # A fixed target resists a push from the first moment, which damping alone would not.
        stop = q + sensors.dq * self.servo.stopping_time(sensors.dq) / 2
        self.target = np.clip(stop, np.minimum(limits.lower, q), np.maximum(limits.upper, q))
        yield from self._until_still(lambda: self._guarded(self._hold()), LONGEST_BRAKING)
        self.guard = None

    def _run_policy(self, tracking: Tracking) -> Iterator[Array]:
        sensors, n, began = self.sensors, self.n, self.sensors.time
        self.guard = Guard(self.problem.arm, sensors.period, self.latency)
        torque = np.zeros_like(self.home)
        while (wanted := tracking.torque(sensors.time - began, self._state(n))) is not None:
            if len(self.home) > n:
                others = self.servo.hold_others(n, self.home - sensors.q, sensors.dq, sensors.step)
                wanted = np.concatenate([wanted, others])
            torque = self._guarded(wanted)
            yield torque
        if (rate := self.problem.arm.interface.torque_rate) is not None:
            yield from self._ease_off(torque, rate)
        yield from self.brake()

    def _ease_off(self, last: Array, rate: Array) -> Iterator[Array]:
        """Damp the motion that a rollout leaves, within the rate limit."""
        sensors, n = self.sensors, self.n
        duration = self.servo.stopping_time(sensors.dq) + self.latency
        began = last_limited = sensors.time
        while sensors.time <= min(last_limited + duration, began + LONGEST_EASING):
            self.target = sensors.q.copy()  # which leaves only the damping
            torque = self._hold()
            change, most = torque[:n] - last[:n], rate * sensors.step
            torque[:n] = last[:n] + np.clip(change, -most, most)
            if (np.abs(change) > FAR_FROM_BRAKING * most).any():
                last_limited = sensors.time
            last = self._guarded(torque)
            yield last

    def _hold(self) -> Array:
        sensors = self.sensors
        return self.servo.torque(self.target - sensors.q, -sensors.dq, sensors.step)

    def _hold_during(self, job: Callable[[], T]) -> Generator[Array, None, T]:
        """Hold the arm while a long computation runs beside this loop."""
        future = self.background.submit(job)
        yield from self.hold_until(future.done)
        return future.result()

    def _follow(
        self, trajectory: Trajectory, dither: Callable[[], Array] | None = None
    ) -> Iterator[Array]:
        sensors, began = self.sensors, self.sensors.time
        self.guard = Guard(trajectory.arm, sensors.period, self.latency)
        most_torque = MOST_TORQUE * self.whole.robot.limits.effort
        while (time := sensors.time - began) < trajectory.duration:
            q, dq, ddq = trajectory.at(time)
            torque = self.servo.torque(q - sensors.q, dq - sensors.dq, sensors.step, ddq)
            strain = np.maximum(np.abs(q - sensors.q) / LARGEST_LAG, np.abs(torque) / most_torque)
            if strain.max() > 1:
                joint = sensors.names[strain.argmax()]
                raise Blocked(f"the arm is pushed or blocked: {joint} does not follow")
            torque += self.observer.model.friction(dq)  # or the integral would overshoot the end
            if dither:
                torque[: self.n] += dither()
            yield self._guarded(torque)
        self.target, self.guard = trajectory.end, None

    def _until_still(
        self, torque: Callable[[], Array], longest: float, tolerance: Array | float = np.inf
    ) -> Generator[Array, None, bool]:
        """Return whether the arm came to rest near the target. Velocities are too noisy to tell."""
        sensors = self.sensors
        began = still_since = sensors.time
        anchor = smoothed = sensors.q.copy()
        while sensors.time - still_since < STILL_TIME:
            if sensors.time - began > longest:
                return False
            yield torque()
            smoothed = smoothed + min(sensors.step / SMOOTHING, 1) * (sensors.q - smoothed)
            moved = np.abs(smoothed - anchor) > STILL_DISTANCE
            astray = np.abs(smoothed - self.target) > tolerance
            if (moved | astray).any():
                still_since, anchor = sensors.time, smoothed
        return True

    def _state(self, n: int) -> Array:
        return np.concatenate([self.sensors.q[:n], self.sensors.dq[:n]])

    def _guarded(self, torque: Array) -> Array:
        assert self.guard
        n = self.guard.arm.robot.n
        safe, overrode = self.guard.filter(self._state(n)[None], torque[None, :n])
        self.overrode = bool(overrode[0])
        return np.concatenate([safe[0], torque[n:]])
