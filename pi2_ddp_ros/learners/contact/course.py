"""The motion that would do if the surroundings were where the task has them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...costs.contact import joint_shifts
from ...interpolation import least_jerk, resampled
from ...model.servo import ServoModel
from ...policy import Array
from ...problem import Problem
from ...robot.margins import FIRST_CHECK, PLAN
from ..servo.proposal import Proposer

CHORD = 0.005  # m on either side of a place, over which the path's direction is taken
KNOTS = 8  # intervals of the spline by which the tool is offset along its path
NOWHERE = np.zeros(3)
PARALLEL = 0.1  # about half the angle below which two directions count as one, rad
SLOWING = 0.15  # the share of the duration in which an even speed ends
SUBSTEPS = 10
NEWTON_STEPS = 3  # which move the tool by 50 mm to within microns


@dataclass(frozen=True)
class PathSamples:
    """Where the course is at some times (S,), which are in the task's steps."""

    times: Array
    x: Array  # (S, 2n) at the task's own pace
    tool: Array  # (S, 3)
    arc_length: Array  # (S,) m that the tool has come
    tangent: Array  # (S, 3) of unit length, or zero on a course that goes nowhere

    def first(self, count: int) -> PathSamples:
        return PathSamples(*(each[:count] for each in vars(self).values()))

    def across(self, pressing: Array | bool = False, direction: Array = NOWHERE) -> Array:
        """Projectors (S, 3, 3) across the course, and across a direction where it is `pressing`."""
        own = np.stack([self.tangent, np.outer(pressing, direction) + 0 * self.tangent], axis=-1)
        return np.eye(3) - own @ np.linalg.pinv(own, PARALLEL)


class Course:
    def __init__(self, problem: Problem, x: Array) -> None:
        from scipy.interpolate import BSpline, CubicHermiteSpline  # slow to import

        self.problem, (q, dq) = problem, np.split(x, 2, axis=1)
        self.spline = CubicHermiteSpline(np.arange(len(x)), q, dq * problem.dt)
        self.tool = problem.kinematics.position(q)
        self.arc_lengths = np.r_[0, np.cumsum(np.linalg.norm(np.diff(self.tool, axis=0), axis=1))]
        self.length = float(self.arc_lengths[-1])
        knots = np.pad(np.linspace(0, max(self.length, KNOTS * CHORD), KNOTS + 1), 3, "edge")
        self.basis = BSpline(knots, np.eye(KNOTS + 3), 3)  # of the way (S,), giving (S, KNOTS + 3)

    @classmethod
    def planned(cls, problem: Problem, model: ServoModel) -> Course:
        """Raise NoSoundPlan if there is none."""
        free = replace(problem, task=replace(problem.task, cost=problem.task.contact.believed))
        margins = PLAN + replace(FIRST_CHECK, stops=0.0, clearance=0.0)
        return cls(problem, Proposer(free, model).plan(margins).motion.x)

    def slowed(self, slowdown: int) -> PathSamples:
        """At each sample of a rollout that takes so many times as long."""
        times = np.arange(slowdown * self.problem.steps + 1) / slowdown
        q, dq = self.spline(times), self.spline(times, 1) / self.problem.dt
        arc_length = np.interp(times, np.arange(len(self.arc_lengths)), self.arc_lengths)
        chords = self.tool_at(arc_length + CHORD) - self.tool_at(arc_length - CHORD)
        lengths = np.linalg.norm(chords, axis=1, keepdims=True)
        tangent = np.divide(chords, lengths, out=0 * chords, where=lengths > CHORD / 2)
        return PathSamples(
            times, np.hstack([q, dq]), self.problem.kinematics.position(q), arc_length, tangent
        )

    def times_at(self, arc_length: Array) -> Array:
        arrival = self.problem.task.arrival
        return np.interp(arc_length, self.arc_lengths[: arrival + 1], np.arange(arrival + 1))

    def gentle_from(self, entry: float, hurry: float) -> Course | None:
        """The same path, `hurry` times as quick until a place on it, and then slow and even.

        An impact's force grows with the speed, so the time is best spent where the contact is.
        None if the tool would be no slower from that place on.
        """
        from scipy.interpolate import CubicSpline  # slow to import

        task, dt = self.problem.task, self.problem.dt
        before = float(self.times_at(np.array(entry))) / task.arrival
        if not 0 < before < 1:
            return None
        hurried = before / hurry
        phase = np.linspace(0, (task.steps / task.arrival), SUBSTEPS * task.steps + 1)
        even = np.cumsum(least_jerk(phase / hurried) * least_jerk((1 - phase) / SLOWING))
        even *= (self.length - entry) / (even[-1] - np.interp(hurried, phase, even))
        arc_length = even + (self.length - even[-1]) * least_jerk(phase / hurried)
        speed = np.gradient(arc_length, dt / SUBSTEPS)
        speed[[0, -1]] = 0
        then = np.gradient(self.arc_lengths, dt)[self.arc_lengths >= entry].max()
        if even[-1] > self.length or np.interp(hurried, phase, speed) >= then:
            return None
        knots = np.linspace(0, self.length, KNOTS + 1)
        postures = CubicSpline(knots, self.spline(self.times_at(knots)))
        arc_length, speed = arc_length[::SUBSTEPS], speed[::SUBSTEPS, None]
        return Course(
            self.problem, np.hstack([postures(arc_length), speed * postures(arc_length, 1)])
        )

    def tool_at(self, arc_length: Array) -> Array:
        return resampled(self.arc_lengths, self.tool, arc_length)

    def offset_by(self, places: PathSamples, offsets: Array) -> Array:
        """The states (S, 2n) of a slowed rollout, with the tool moved by offsets (S, 3)."""
        kinematics, (planned, speed) = self.problem.kinematics, np.split(places.x, 2, axis=1)
        q, slowdown = planned, 1 / places.times[1]
        for _ in range(NEWTON_STEPS):
            q = q + joint_shifts(kinematics, q, places.tool + offsets - kinematics.position(q))
        drift = np.gradient(q - planned, self.problem.dt, axis=0)
        drift[[0, -1]] = 0
        return np.hstack([q, speed / slowdown + drift])
