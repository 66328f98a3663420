"""What the controller does in each phase, as generators like those of `positioning`."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from ...policy import Array, Cause
from ...problem import Problem
from ...safety.measurement import SURE
from ...safety.supervisor import divergence
from .calibration import Calibration
from .homing import POINTS, Shuttle, Trajectory, way_back, way_home
from .interlock import Abort, Blocked
from .positioning import LONGEST_BRAKING, Positioner
from .probe import CYCLES, DISTANCE, DURATION, Probe, Sample, measure_samples, trained_model
from .tracking import Tracking, TrialReference

T = TypeVar("T")

HELD_TOLERANCE = 4  # times control.start_tolerance, for the joints that do not learn
MOST_PROBES = 3  # a weak motor may need as long to overcome its friction
# Time limits in s. They stretch where a delay makes the servo soft.
LONGEST_SETTLING = 8.0
LONGEST_RETREAT = 3.0
LONGEST_WAIT = 30.0  # but no further than this


class Manoeuvres:
    def __init__(self, problem: Problem, positioner: Positioner, background: Executor) -> None:
        self.problem, self.positioner, self.background = problem, positioner, background
        self.whole, self.settings = positioner.whole, positioner.settings
        self.sensors, self.servo = positioner.sensors, positioner.servo
        self.n = problem.robot.n  # the joints that learn come first
        self.age = 0.0  # of the last state when its command left, but for the offset of two clocks

    def measure(self) -> Iterator[Array]:
        """Find out how every joint answers, by moving it a little and back."""
        positioner, n = self.positioner, self.whole.robot.n
        probe = self._probe()
        _, out, _ = yield from self._hold_during(self._out_and_back(n, DISTANCE, DURATION))
        for _ in range(MOST_PROBES):
            samples, at_rest = [], self.servo.integral
            for torque in positioner.follow(Shuttle(out, CYCLES), probe):
                sample = self.sensors.time, self.sensors.state(n), torque
                yield torque
                samples.append(Sample(*sample, self.age))
            job = partial(measure_samples, self.whole.arm, self.sensors.period, samples, at_rest)
            response = yield from self._hold_during(job)
            certainty = response.gain / response.gain_std
            if certainty.min() < -SURE:
                raise Abort(Cause.REVERSED, int(certainty.argmin()), uncontrollable=True)
            if response.answers.all():
                calibration = Calibration.measured(response)
                training = partial(trained_model, self.whole, calibration, samples)
                positioner.calibrate(calibration, (yield from self._hold_during(training)))
                return
        raise Abort(Cause.UNRESPONSIVE, int(certainty.argmin()))

    def go_home(self, start: Array) -> Iterator[Array]:
        """To a trial's first state (2n,). The joints that do not learn have their own places."""
        whole = replace(self.whole, home=np.r_[start[: self.n], self.whole.home[self.n :]])
        q, speed = self.positioner.target, self.settings.homing_speed
        if np.abs(q - whole.home).max() > self.settings.start_tolerance:
            trajectory = yield from self._hold_during(lambda: way_home(whole, q, speed))
            weakest = min(self.positioner.calibration.gain.min(), 1.0)
            trajectory.duration /= np.sqrt(weakest)  # so that it takes no more of their torque
            yield from self.positioner.follow(trajectory)
        self.positioner.target = whole.home

    def settle(self) -> Iterator[Array]:
        """Hold the target until the arm stands there."""
        positioner = self.positioner
        tolerance = np.full(self.whole.robot.n, self.settings.start_tolerance)
        tolerance[self.n :] *= HELD_TOLERANCE
        longest = min(LONGEST_SETTLING * self.servo.slowness, LONGEST_WAIT)
        approach = partial(positioner.approach, self._probe(), tolerance)
        if not (yield from positioner.until_still(approach, longest, tolerance)):
            error = np.abs(positioner.target - self.sensors.q)
            joint = int((error / tolerance).argmax())
            raise Blocked(
                f"the arm is blocked or does not settle: {self.sensors.names[joint]} is "
                f"{error[joint]:.3g} from its start (control.start_tolerance)"
            )
        self.servo.resting_integral = self.servo.integral.copy()
        positioner.model.checkpoint()

    def execute(self, tracking: Tracking) -> Iterator[Array]:
        """Run the trial, then brake; record until the arm is at rest."""
        sensors, n, began = self.sensors, self.n, self.sensors.time
        run = self._commission if tracking.trial.commissioning else self._run_policy
        for torque in run(tracking):
            overrode = self.positioner.overrode
            tracking.record(sensors.time - began, sensors.state(n), torque[:n], overrode)
            yield torque
            tracking.ages.append(self.age)

    def retreat(self) -> Iterator[Array]:
        """Back off a little and return. A joint that was clamped while slow shows no other sign."""
        positioner, sensors, q = self.positioner, self.sensors, self.sensors.q.copy()
        plan = self._out_and_back(self.n, self.settings.retreat)
        step, out, back = yield from self._hold_during(plan)
        yield from positioner.follow(out)
        deadline = sensors.time + min(LONGEST_RETREAT * self.servo.slowness, LONGEST_WAIT)
        probe = self._probe()
        while (stuck := np.abs(sensors.q - q) < np.abs(step) / 2).any():
            if sensors.time > deadline:
                raise Blocked(f"the arm is blocked: {sensors.names[stuck.argmax()]} does not move")
            yield positioner.approach(probe, self.settings.start_tolerance)
        yield from positioner.follow(back)
        yield from positioner.until_still(positioner.hold, LONGEST_BRAKING)

    def _commission(self, tracking: Tracking) -> Iterator[Array]:
        """The servo follows the trial's motion, since it already knows what holds the arm."""
        reference = TrialReference(self.whole, tracking.trial, self.problem.dt)
        yield from self.positioner.follow(reference, self._probe())
        yield from self.positioner.brake()

    def _run_policy(self, tracking: Tracking) -> Iterator[Array]:
        positioner, sensors, n, home = self.positioner, self.sensors, self.n, self.whole.home
        positioner.begin_guarding(self.problem.arm, tracking.trial.response)
        began, torque, step = sensors.time, np.zeros_like(home), -1
        while (wanted := tracking.torque(sensors.time - began, sensors.state(n))) is not None:
            if step < tracking.step < tracking.steps:
                step, gains = tracking.step, tracking.trial.gains[0, tracking.step]
                cause, joint = divergence(self.problem.arm, tracking.error, gains)
                if cause:
                    raise Abort(cause, joint)
            if len(home) > n:
                others = self.servo.hold_others(n, home - sensors.q, sensors.dq, sensors.step)
                wanted = np.concatenate([wanted, others])
            torque = positioner.guarded(wanted)
            yield torque
        if (rate := self.problem.arm.interface.torque_rate) is not None:
            yield from positioner.ease_off(torque, rate)
        yield from positioner.brake()

    def _probe(self) -> Probe:
        return Probe(self.whole.arm, self.servo.inertia, self.problem.arm.interface.torque_rate)

    def _out_and_back(
        self, n: int, distance: float, *shortest: float
    ) -> Callable[[], tuple[Array, Trajectory, Trajectory]]:
        """The job of planning a small step of the first n joints, and its two legs."""
        q, rest = self.sensors.q.copy(), self.positioner.target

        def plan() -> tuple[Array, Trajectory, Trajectory]:
            arm, speed = self.whole.arm.admitting(q[None]), self.settings.homing_speed
            step = way_back(self.whole, q, n, distance)
            path = np.linspace(rest, q + step, POINTS)
            out = Trajectory(arm, path, speed, *shortest)
            return step, out, Trajectory(arm, path[::-1], speed, *shortest)

        return plan

    def _hold_during(self, job: Callable[[], T]) -> Generator[Array, None, T]:
        """Hold the arm while a long computation runs beside this loop."""
        future = self.background.submit(job)
        yield from self.positioner.hold_until(future.done)
        return future.result()
