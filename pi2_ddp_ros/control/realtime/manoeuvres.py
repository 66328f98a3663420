"""What the controller can do with an arm in real time.

Each manoeuvre is a generator that is resumed for every new state, and yields the torques (on top
of gravity) that answer it.
"""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor
from typing import TypeVar

import numpy as np

from ...config.control import ControlSettings
from ...policy import Array
from ...problem import Problem
from ...safety.guard import Guard
from ...task.paths import least_distance
from . import latency as probe
from .disturbance import Monitor
from .homing import POINTS, Motion, way_back, way_home
from .interlock import Fault
from .sensing import Sensors
from .servo import Servo
from .tracking import Tracking
from .whole_arm import WholeArm

T = TypeVar("T")

ASSUMED_LATENCY = 0.02  # s, until it has been measured
STILL_TIME = 0.15  # s
STILL_DISTANCE = 0.002  # rad or m
LONGEST_SETTLING = 8.0  # s, or more where latency makes the servo soft
LONGEST_BRAKING = 3.0  # s
LONGEST_EASING = 0.5  # s for which the rate limit may slow the braking after a rollout
LONGEST_RETREAT = 3.0  # s, or more where latency makes the servo soft
LARGEST_LAG = 0.3  # rad or m behind the way home
MOST_TORQUE = 0.85  # of the effort limit, on the way home


class Blocked(Exception):
    """The arm does not go where it is sent."""


class Manoeuvres:
    def __init__(
        self,
        problem: Problem,
        body: WholeArm,
        settings: ControlSettings,
        sensors: Sensors,
        background: Executor,
    ) -> None:
        self.problem, self.body, self.settings = problem, body, settings
        self.sensors, self.background = sensors, background
        self.n = problem.robot.n
        self.home = body.start[: body.robot.n]
        self.latency = ASSUMED_LATENCY if settings.latency is None else settings.latency
        self.servo = Servo(body, self.latency + sensors.period)
        self.monitor = Monitor(body, settings.disturbance, self.latency)
        self.target = sensors.q.copy()
        self.guard: Guard | None = None  # of the motion under way
        self.overrode = False

    def hold(self) -> Array:
        sensors = self.sensors
        return self.servo.torque(self.target - sensors.q, -sensors.dq, sensors.step)

    def holding_for(self, job: Callable[[], T]) -> Generator[Array, None, T]:
        """Hold the arm while a long computation runs beside this loop."""
        future = self.background.submit(job)
        while not future.done():
            yield self.hold()
        return future.result()

    def go_home(self) -> Iterator[Array]:
        q, speed = self.target, self.settings.homing_speed
        if np.abs(q - self.home).max() > self.settings.start_tolerance:
            motion = yield from self.holding_for(lambda: way_home(self.body, q, speed))
            yield from self._follow(motion)
        self.target = self.home

    def settle(self) -> Iterator[Array]:
        """Hold the target until the arm stands there."""
        tolerance = np.full(len(self.home), self.settings.start_tolerance)
        tolerance[self.n :] *= 4
        longest = LONGEST_SETTLING * self.servo.softness
        if not (yield from self._until_still(self.hold, longest, tolerance)):
            error = np.abs(self.target - self.sensors.q)
            joint = int((error / tolerance).argmax())
            raise Blocked(
                f"the arm is blocked or does not settle: {self.sensors.names[joint]} is "
                f"{error[joint]:.3g} from its start (control.start_tolerance)"
            )
        self.servo.resting_bias = self.servo.bias.copy()
        self.monitor.keep()

    def measure_latency(self) -> Iterator[Array]:
        """Move a little towards the goal and back, with a faint square wave on the torques."""
        n, sensors, samples = self.n, self.sensors, []
        way = np.zeros_like(self.home)
        way[:n] = np.clip(self.problem.goal[:n] - self.home[:n], -probe.DISTANCE, probe.DISTANCE)
        path = np.linspace(self.home, self.home + way, POINTS)
        if least_distance(path[::10], self.body.arm.clearances) <= 0.005:
            path[:] = self.home
        shake, began = probe.probing_torques(self.problem), sensors.time
        for leg in (path, path[::-1]):
            motion = Motion(self.body, leg, self.settings.homing_speed, probe.DURATION)
            for torque in self._follow(
                motion, lambda: shake[int((sensors.time - began) / probe.FLIP) % len(shake)]
            ):
                sample = sensors.time, sensors.dq[:n], torque[:n]
                yield torque
                samples.append((*sample, sensors.answered))
        columns = map(np.array, zip(*samples, strict=True))
        latency = yield from self.holding_for(lambda: probe.estimate_latency(*columns))
        if latency is None:
            raise Fault(
                "the arm did not respond to a small torque, so its latency is unknown; check that "
                "the effort controller is active, or set control.latency"
            )
        self.latency = self.monitor.latency = latency
        self.servo.tune(latency + sensors.period)

    def execute(self, tracking: Tracking) -> Iterator[Array]:
        """Run the policy, then brake; record until the arm is at rest."""
        sensors, n, began = self.sensors, self.n, self.sensors.time
        self.guard = Guard(self.problem.arm, sensors.period, self.latency)

        def torques() -> Iterator[Array]:
            last = np.zeros_like(self.home)
            while (wanted := tracking.torque(sensors.time - began, self._state(n))) is not None:
                if len(last) > n:
                    error = self.home - sensors.q
                    wanted = np.r_[
                        wanted, self.servo.hold_others(n, error, sensors.dq, sensors.step)
                    ]
                yield (last := self._guarded(wanted))
            yield from self.brake(last)

        for torque in torques():
            tracking.record(sensors.time - began, self._state(n), torque[:n], self.overrode)
            yield torque
            tracking.ages.append(sensors.answered)

    def retreat(self) -> Iterator[Array]:
        """Back off a little and return. A joint that was clamped while slow shows no other sign."""
        sensors, rest, q = self.sensors, self.target, self.sensors.q.copy()

        def planned() -> tuple[Array, Motion, Motion]:
            step = way_back(self.body, q, self.n, self.settings.retreat)
            path, speed = np.linspace(rest, q + step, POINTS), self.settings.homing_speed
            return step, Motion(self.body, path, speed), Motion(self.body, path[::-1], speed)

        step, out, back = yield from self.holding_for(planned)
        yield from self._follow(out)
        deadline = sensors.time + LONGEST_RETREAT * self.servo.softness
        while (stuck := np.abs(sensors.q - q) < np.abs(step) / 2).any():
            if sensors.time > deadline:
                raise Blocked(f"the arm is blocked: {sensors.names[stuck.argmax()]} does not move")
            yield self.hold()
        yield from self._follow(back)
        yield from self._until_still(self.hold, LONGEST_BRAKING, np.inf)

    def brake(self, last: Array | None = None) -> Iterator[Array]:
        """Stop the arm and hold it there. Given the last torque, leave it within the rate limit."""
        sensors, limits = self.sensors, self.body.robot.limits
        self.guard = self.guard or Guard(self.body.arm, sensors.period, self.latency)
        if last is not None and self.problem.arm.interface.torque_rate is not None:
            yield from self._ease_off(last, self.problem.arm.interface.torque_rate)
        # A fixed target resists a push from the first moment, which damping alone would not.
        q, ahead = sensors.q, sensors.dq * self.servo.stopping_time(sensors.dq) / 2
        self.target = np.clip(q + ahead, np.minimum(limits.lower, q), np.maximum(limits.upper, q))
        yield from self._until_still(lambda: self._guarded(self.hold()), LONGEST_BRAKING, np.inf)
        self.guard = None

    def _ease_off(self, last: Array, rate: Array) -> Iterator[Array]:
        """Damp the motion that a rollout leaves, within the rate limit."""
        sensors, n = self.sensors, self.n
        span = self.servo.stopping_time(sensors.dq) + self.latency
        began = limited = sensors.time
        while sensors.time <= min(limited + span, began + LONGEST_EASING):
            self.target = sensors.q.copy()  # which leaves only the damping
            torque = self.hold()
            change, most = torque[:n] - last[:n], rate * sensors.step
            torque[:n] = last[:n] + np.clip(change, -most, most)
            limited = sensors.time if (np.abs(change) > 5 * most).any() else limited
            yield (last := self._guarded(torque))

    def _follow(self, motion: Motion, extra: Callable[[], Array] | None = None) -> Iterator[Array]:
        sensors, began = self.sensors, self.sensors.time
        self.guard = Guard(motion.arm, sensors.period, self.latency)
        most = MOST_TORQUE * self.body.robot.limits.effort
        while (time := sensors.time - began) < motion.duration:
            q, dq, ddq = motion.at(time)
            torque = self.servo.torque(q - sensors.q, dq - sensors.dq, sensors.step, ddq)
            strain = np.maximum(np.abs(q - sensors.q) / LARGEST_LAG, np.abs(torque) / most)
            if strain.max() > 1:
                joint = sensors.names[strain.argmax()]
                raise Blocked(f"the arm is pushed or blocked: {joint} does not follow")
            torque += self.monitor.friction(dq)  # or the integral would carry it past the end
            if extra:
                torque[: self.n] += extra()
            yield self._guarded(torque)
        self.target, self.guard = motion.end, None

    def _until_still(
        self, torque: Callable[[], Array], longest: float, tolerance: Array | float
    ) -> Generator[Array, None, bool]:
        """Positions decide, smoothed against noise, since velocities are noisier still."""
        sensors, began = self.sensors, self.sensors.time
        since, anchor, q = began, sensors.q.copy(), sensors.q.copy()
        while sensors.time - since < STILL_TIME:
            if sensors.time - began > longest:
                return False
            yield torque()
            q = q + min(sensors.step / 0.02, 1) * (sensors.q - q)
            if (
                (np.abs(q - anchor) > STILL_DISTANCE) | (np.abs(q - self.target) > tolerance)
            ).any():
                since, anchor = sensors.time, q
        return True

    def _state(self, n: int) -> Array:
        return np.concatenate([self.sensors.q[:n], self.sensors.dq[:n]])

    def _guarded(self, torque: Array) -> Array:
        assert self.guard
        n = self.guard.robot.n
        safe, overrode = self.guard.filter(self._state(n)[None], torque[None, :n])
        self.overrode = bool(overrode[0])
        return np.concatenate([safe[0], torque[n:]])
