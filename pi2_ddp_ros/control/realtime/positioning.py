"""Holding, following and braking: the steps that manoeuvres are made of.

Each is a generator that is resumed for every new state, and yields the torques (on top of gravity)
that answer it.
"""

from collections.abc import Callable, Generator, Iterator
from typing import Protocol

import numpy as np

from ...config.control import ControlSettings
from ...policy import Array
from ...robot.arm import Arm
from ...safety.guard import Guard
from ...safety.response import Response
from .calibration import CalibratedRobot, Calibration
from .disturbance import DisturbanceObserver
from .interlock import Blocked
from .probe import Probe
from .sensing import Sensors
from .servo import Servo
from .soft_limits import SoftLimits
from .torque_model import TorqueModel
from .whole_arm import WholeArm

STILL_TIME = 0.15  # s for which an arm at rest stays within
STILL_DISTANCE = 0.002  # rad or m
SMOOTHING = 0.02  # s over which the noise of positions is averaged out
LONGEST_BRAKING = 3.0  # s, after which an arm that still sways is simply held
LONGEST_EASING = 0.5  # s for which the rate limit may slow the braking after a rollout
FAR_FROM_BRAKING = 5  # steps at the rate limit, within which the torque counts as arrived
APPROACH = 0.25  # of the servo's damping: the rate at which a critically damped error decays
CREEP = 0.02  # rad/s or m/s, the least at which a joint is pushed towards its target
FREE_SPEED = 0.1  # rad/s or m/s; well above the noise of a stuck joint's velocity
# A slow motion is blocked when it takes more than any of these.
LARGEST_LAG = 0.3  # rad or m
PROBED_LAG = 0.12  # the same while probing, which is more than a joint that sticks can lag
MOST_TORQUE = 0.85  # of the effort limit


class Reference(Protocol):
    arm: Arm  # whose clearances guard the motion
    duration: float
    end: Array

    def at(self, time: float) -> tuple[Array, Array, Array]: ...


class Positioner:
    def __init__(self, whole: WholeArm, settings: ControlSettings, sensors: Sensors) -> None:
        self.whole, self.settings, self.sensors = whole, settings, sensors
        self.target = whole.home
        self.servo = Servo(whole.robot)
        self.guard: Guard | None = None  # of the motion under way
        self.overrode = False  # the guard changed the last torque
        self.soft_limits: SoftLimits | None = None  # if the driver enforces them
        self.calibrate(Calibration.assumed(whole.robot.n, settings.latency))

    def calibrate(self, calibration: Calibration, model: TorqueModel | None = None) -> None:
        self.calibration = calibration
        self.servo.tune(calibration, self.sensors.period)
        self.model = model or TorqueModel(self.whole.robot, self.whole.home, calibration)
        self.observer = DisturbanceObserver(
            self.model, self.settings.disturbance, calibration.lag, timed=self.timed
        )
        self.observer.allow_for(calibration.resonance)

    @property
    def timed(self) -> bool:
        """Whether the delay is known, by measurement or from the config."""
        return self.calibration.response is not None or self.settings.latency is not None

    def start_afresh(self) -> None:
        """After a gap, of which the guard and the observer saw nothing."""
        self.guard = None
        self.observer.restart()

    def begin_guarding(self, arm: Arm, response: Response | None = None) -> None:
        """A trial's `response` gives the envelope within which its policy was planned."""
        if response:
            self.observer.allow_for(response.resonance)
            self.guard = response.guard(arm, self.sensors.period)
            return
        calibration = self.calibration
        latency = calibration.lag + 1 / calibration.resonance
        self.guard = Guard(
            arm, self.sensors.period, latency, CalibratedRobot(arm.robot, calibration)
        )

    def guarded(self, torque: Array) -> Array:
        assert self.guard
        n = self.guard.arm.robot.n
        allowed = self._as_enforced(torque)
        safe, overrode = self.guard.filter(self.sensors.state(n)[None], allowed[None, :n])
        self.overrode = bool(overrode[0]) or bool(
            self.soft_limits and not np.allclose(allowed, torque)
        )
        return np.concatenate([safe[0], allowed[n:]])

    def _as_enforced(self, torque: Array) -> Array:
        """Clamp it as the driver would, so that what is recorded is what acted."""
        if not self.soft_limits:
            return torque
        q, ours = self.sensors.q, self.settings.gravity == "controller"
        gravity = self.whole.robot.gravity(q) if ours else 0.0
        return self.soft_limits.clamped(q, self.sensors.dq, torque + gravity) - gravity

    def yield_to_driver(self) -> None:
        """While another controller has the arm, be ready to hold it wherever that takes it."""
        self.target = self.sensors.q.copy()
        self.servo.unwind()

    def hold(self) -> Array:
        sensors = self.sensors
        return self.servo.torque(self.target - sensors.q, -sensors.dq, sensors.step)

    def approach(self, probe: Probe, tolerance: Array | float) -> Array:
        """Hold, and push joints that are off target past their friction. A soft servo cannot."""
        error = self.target - self.sensors.q
        dq = APPROACH * self.servo.damping * error
        push_dq = np.where(
            np.abs(error) > tolerance / 2, np.sign(dq) * np.maximum(np.abs(dq), CREEP), 0
        )
        # One that overshoots is not held by friction, and a growing push would pump up its swing.
        speed = np.abs(self.sensors.dq)
        progress = np.where(speed > FREE_SPEED, np.sign(error) * speed, self.sensors.dq)
        breakaway = probe.friction(push_dq, progress, self.sensors.step)
        return self.hold() + self.model.friction(dq) + breakaway

    def hold_until(self, condition: Callable[[], bool]) -> Iterator[Array]:
        while not condition():
            yield self.hold()

    def follow(self, reference: Reference, probe: Probe | None = None) -> Iterator[Array]:
        """The feedback looks for the motion a delay after the feedforward has asked for it."""
        sensors, began, calibration = self.sensors, self.sensors.time, self.calibration
        self.begin_guarding(reference.arm)
        largest_lag = PROBED_LAG if probe else LARGEST_LAG
        most_torque = MOST_TORQUE * self.whole.robot.limits.effort
        while (time := sensors.time - began) < reference.duration:
            _, coming_dq, ddq = reference.at(time)
            q, dq, due_ddq = reference.at(max(time - calibration.delay, 0))
            dq = dq - calibration.velocity_lag * due_ddq
            torque = self.servo.torque(q - sensors.q, dq - sensors.dq, sensors.step, ddq)
            strain = np.maximum(np.abs(q - sensors.q) / largest_lag, np.abs(torque) / most_torque)
            if strain.max() > 1:
                joint = sensors.names[strain.argmax()]
                raise Blocked(f"the arm is pushed or blocked: {joint} does not follow")
            if probe and not calibration.response:
                torque += probe.friction(coming_dq, sensors.dq, sensors.step)
            else:
                torque += self.model.friction(coming_dq)  # or the integral would overshoot the end
            if probe:
                torque += self.servo.firmness * probe.dither(time + sensors.period / 2)
            yield self.guarded(torque)
        self.target, self.guard = reference.end, None

    def brake(self) -> Iterator[Array]:
        """Stop the arm and hold it there. An arm beyond a limit is not pulled back."""
        sensors, limits, q = self.sensors, self.whole.robot.limits, self.sensors.q
        if not self.guard:
            self.begin_guarding(self.whole.arm)
        # A fixed target resists a push from the first moment, which damping alone would not.
        stop = q + sensors.dq * self.servo.stopping_time(sensors.dq) / 2
        self.target = np.clip(stop, np.minimum(limits.lower, q), np.maximum(limits.upper, q))
        yield from self.until_still(lambda: self.guarded(self.hold()), LONGEST_BRAKING)
        self.guard = None

    def ease_off(self, last: Array, rate: Array) -> Iterator[Array]:
        """Damp the motion that a rollout leaves, within the rate limit of the first joints."""
        sensors, n = self.sensors, len(rate)
        duration = self.servo.stopping_time(sensors.dq) + self.calibration.lag
        began = last_limited = sensors.time
        while sensors.time <= min(last_limited + duration, began + LONGEST_EASING):
            self.target = sensors.q.copy()  # which leaves only the damping
            torque = self.hold()
            change, most = torque[:n] - last[:n], rate * sensors.step
            torque[:n] = last[:n] + np.clip(change, -most, most)
            if (np.abs(change) > FAR_FROM_BRAKING * most).any():
                last_limited = sensors.time
            last = self.guarded(torque)
            yield last

    def until_still(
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
