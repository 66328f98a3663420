"""Sending set-points, so that the JTC's set-point never jumps and always comes to rest.

A JTC leads up to a first point in the future from the arm's measured state, which would let go of
its load. So a message's first point lies in the past, and repeats what the JTC is doing.

A message that came late would make it jump into the middle of a motion. So none leaves unless
there is time for it to arrive, and after a miss the next attempt allows twice as long.
"""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...policy import Array, SetPoints
from ...robot.arm import Arm
from ...safety.set_points import ending_at_rest, returning, rigid_torques
from ...task.paths import least_distance
from .driver import Driver, Message, Report
from .outline import outline
from .points import Points, efforts_as_offsets, with_efforts, without_efforts
from .state_log import FRESH, StateLog

STEP = 0.02  # s between the points of a motion that is no rollout
START_LEAD = 0.2  # s from planning a motion to its beginning; half is for a busy driver to read it
BRAKE_LEAD = 0.06  # s; the same for a stop, which is more urgent and jumps less if it is late
LONGEST_LEAD = 5.0  # s
EASING = 1.0  # s in which the JTC leads up to a set-point, if its own is not known
RETURN = 0.1  # s back along its way, where an arm that is caught comes to rest
SAME_SET_POINT = 0.01  # rad or m, beyond rounding and interpolation
IN_FULL = 300  # points ahead that a message of a long motion has all of: about 50 kB
RENEWAL = 0.25  # of those, after which the next is sent; so two in a row may be lost


@dataclass(frozen=True)
class Plan:
    """What the JTC was last sent, on its clock."""

    stamp: float  # of every message of this plan; it had passed before the first was sent
    begin: float  # the time of the first set-point
    dt: float
    set_points: SetPoints
    outline: Array | None = None  # of a long motion: the rows that are sent of its far future

    @property
    def end(self) -> float:
        return self.begin + self.dt * len(self.set_points.u)

    def until(self, step: int) -> SetPoints:
        return SetPoints(self.set_points.x[: step + 1], self.set_points.u[:step])

    def distance(self, positions: Array, q: Array, begin: float, end: float) -> Array:
        """How far each of q (n,) is from the range of positions (T+1, n) between two times."""
        steps = np.clip((np.array([begin, end]) - self.begin) / self.dt, 0, len(positions) - 1)
        passed = positions[math.floor(steps[0]) : math.ceil(steps[1]) + 1]
        return q - np.clip(q, passed.min(axis=0), passed.max(axis=0))


class Sender:
    """Set-points are those of the whole arm. Generators are resumed at each poll."""

    def __init__(self, arm: Arm, driver: Driver, log: StateLog, *, adds_gravity: bool) -> None:
        assert driver.parameters
        self.arm, self.driver, self.log, self.parameters = arm, driver, log, driver.parameters
        self.adds_gravity = adds_gravity
        self.plan: Plan | None = None  # None while it is not known what the JTC is doing
        self.in_full_until = math.inf  # the time from which it has only the plan's outline

    @property
    def under_way(self) -> bool:
        return self.plan is not None and self.log.now < self.plan.end

    def gravity(self, q: Array) -> Array:
        """What this node must add to the torques."""
        return self.arm.robot.gravity(q) if self.adds_gravity else np.zeros_like(q)

    def assume(self, q: Array, torque: Array) -> None:
        """Take it that the JTC holds this set-point under this torque."""
        stamp = self.log.stamps[-1]
        self.plan = Plan(stamp - 2 * STEP, stamp - STEP, STEP, holding(q, torque[None]))

    def ease_into(self, q: Array, torque: Array) -> None:
        """Have the JTC go there from the resting arm and its present torque, whatever that is."""
        if self.arm.interface.kind == "impedance" and not self.parameters.takes_efforts:
            self.assume(q, torque)  # this one would begin from no torque at all
            return
        plan = Plan(self.log.stamps[-1], self.log.now + EASING, STEP, holding(q, torque[None]))
        self._send(plan, plan.begin - EASING / 2, from_the_past=False)

    def start(self, motion: SetPoints, dt: float) -> Generator[None, None, float]:
        """Send a motion that begins where the last one rests; return when it will begin."""
        assert self.plan
        rest = self.plan.set_points
        led_in = SetPoints(np.r_[rest.x[-1:], motion.x], np.r_[rest.u[-1:], motion.u])
        lead, rows = START_LEAD, None
        if len(led_in.x) > 2 * IN_FULL:
            rows = outline(self._points(led_in, dt), dt, self.arm.robot.limits)
            yield  # that took time
        while True:
            if self.log.fresh:
                plan = Plan(self.log.stamps[-1], self.log.now + lead, dt, led_in, rows)
                if self._send(plan, plan.begin - START_LEAD / 2):
                    return plan.begin + dt
                lead = min(2 * lead, LONGEST_LEAD)
            yield

    def renew(self) -> None:
        """Send more of a long motion in full, well before the JTC comes to its outline."""
        assert self.plan
        if self.in_full_until - self.log.now < (1 - RENEWAL) * IN_FULL * self.plan.dt:
            self._send(self.plan, self.in_full_until)

    def amend(self, stamp: float, planned: SetPoints, feedback: Array) -> None:
        """Add feedback on the state at this stamp to the torques of the motion that was started.

        It acts from the next step on, until it is amended again or the state is no longer fresh.
        """
        assert self.plan
        plan, log, n = self.plan, self.log, self.arm.robot.n
        if log.now - stamp > log.period + FRESH:
            return
        first = math.ceil((log.now - plan.begin) / plan.dt)
        lasting = math.ceil((log.period + FRESH) / plan.dt)
        last = min(first + lasting, len(planned.u) - 1)  # not the hold
        u, steps = plan.set_points.u.copy(), np.arange(max(first, 1), last + 1)
        if steps.size:
            bounds = self.arm.torque_bounds(planned.x[steps - 1, :n])
            u[steps] = np.clip(planned.u[steps - 1] + feedback, *bounds)
            self._send(replace(plan, set_points=SetPoints(plan.set_points.x, u)), log.now + FRESH)

    def brake(self) -> Iterator[None]:
        """Stop the set-points as soon as a stop keeps clear of everything. It needs no states."""
        assert self.plan
        plan, lead, n = self.plan, BRAKE_LEAD, self.arm.robot.n
        while True:
            # The effort at the point before the stop changes too, so it needs a step more.
            step = max(math.ceil((self.log.now + lead - plan.begin) / plan.dt) + 1, 1)
            if step >= len(plan.set_points.u):
                return
            stop = ending_at_rest(self.arm, plan.dt, plan.until(step))
            planned_room, room = (
                least_distance(each.x[step : len(stop.x), :n], self.arm.clearances)
                for each in (plan.set_points, stop)
            )
            if room >= min(planned_room, 0):
                deadline = plan.begin + (step - 1) * plan.dt - BRAKE_LEAD / 2
                if self._send(replace(plan, set_points=stop, outline=None), deadline):
                    return
                lead *= 2
            yield

    def catch(self, load: Array) -> Iterator[None]:
        """Stop an arm that is not where its set-points are, beginning from its measured state.

        They may not be what was sent, either. So braking along them could make them jump.
        """
        log, n = self.log, self.arm.robot.n
        while not log.lost():
            if log.fresh:
                stamp = log.stamps[-1]
                x = np.array([log.at(stamp - STEP), log.at(stamp)])
                moving = SetPoints(x, rigid_torques(self.arm, STEP, x) + load)
                stop = returning(self.arm, STEP, moving, log.at(stamp - RETURN)[:n])
                plan = Plan(stamp - 2 * STEP, stamp - STEP, STEP, stop)
                if self._send(plan, stamp + log.period + 2 * FRESH):
                    return
            yield

    def is_obeyed(self, report: Report) -> bool:
        """Whether the JTC's set-points are those that it was sent."""
        if not self.plan or not self.plan.begin < report.stamp < self.plan.end:
            return True
        sent = self._points(self.plan.set_points, self.plan.dt).positions
        times = report.stamp - FRESH, report.stamp + FRESH
        told = self.log.angles.nearest(report.set_points, self.log.q)
        return bool(np.abs(self.plan.distance(sent, told, *times)).max() < SAME_SET_POINT)

    def _points(self, set_points: SetPoints, dt: float) -> Points:
        if self.arm.interface.kind == "position":
            return without_efforts(set_points)
        positions = set_points.x[:, : self.arm.robot.n]
        points = with_efforts(set_points, self.gravity(positions))
        if self.parameters.takes_efforts:
            return points
        gains = (self.parameters.gains(letter, self.log.names) for letter in "pd")
        return efforts_as_offsets(points, dt, *gains)

    def _send(self, plan: Plan, deadline: float, *, from_the_past: bool = True) -> bool:
        """Return whether it left by this time of the driver's clock."""
        positions, velocities, efforts = self._points(plan.set_points, plan.dt)
        times = plan.begin - plan.stamp + plan.dt * np.arange(len(positions))
        passed = np.searchsorted(times, self.log.stamps[-1] - plan.stamp)
        rows = np.arange(max(passed - 1, 0), len(times))
        in_full_until = math.inf
        if plan.outline is not None and len(rows) > IN_FULL:
            far = plan.outline[plan.outline >= rows[IN_FULL]]
            rows = np.r_[rows[:IN_FULL], far]
            in_full_until = plan.stamp + times[rows[IN_FULL - 1]]
        times = times[rows]
        if from_the_past and not passed:
            rows, times = np.r_[0, rows], np.r_[0, times]
        points = Points(
            positions[rows] - self.log.angles.turns,
            velocities[rows],
            None if efforts is None else efforts[rows],
        )
        message = Message(self.log.names, plan.stamp, times, points)
        if sent := self.driver.send(message, deadline - self.log.clock_lead):
            self.plan, self.in_full_until = plan, in_full_until
        return sent


def holding(q: Array, torques: Array) -> SetPoints:
    """At rest at positions (n,), under torques (T, n)."""
    return SetPoints(np.tile(np.r_[q, np.zeros_like(q)], (len(torques) + 1, 1)), torques)
