"""What the tool felt in one rollout, sorted by what the learner does about it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...model.servo.contact import Estimate
from ...model.servo.residuals import smoothed
from ...policy import Array
from ...robot.collision.shapes import unit
from .course import Course, PathSamples
from .experience import Attempt

LEAST_FORCE = 0.5  # N beyond an estimate's error: a sensor drifts by as much, and a cable pulls
QUIET_DEVIATIONS = 3.0  # of an estimate's error where that is least, which is in the air
LEAST_PUSH = 5e-4  # m
JAMMING = 0.7  # of the push on a tool that is stuck; few things have so much friction
KEEPING_UP = 0.5  # of the course's speed
STALLING = 0.02  # s of the task, over which that is judged
PUSH_FRICTION = 0.3  # as the next, of a push along the course, such as on a box
SIDE_FRICTION = 0.5  # of a press: a smaller force to the side comes from friction or a slope


@dataclass(frozen=True)
class Touch:
    """One row (T, ...) for each step for which the policy was followed."""

    slowdown: int
    sensed: bool
    probing: bool  # it was aimed aside on purpose, so it does not show the way
    places: PathSamples  # where the course was then
    tool: Array  # (T, 3) where the tool was
    aimed: Array  # (T, 3) the offset from the course at which it was meant to be
    uncertainty: Array  # (T,) the standard deviation of its force along a press
    bounces: Array  # (T,) as an attempt's
    met: Array  # (T,) bool: it felt anything at all, even if a chatter hid which way
    pressing: Array  # (T,) the size of its force along a press, or 0 where the surface was not felt
    wall: Array  # (T, 3) the part across the course, where that is more than noise and friction
    grazing: Array  # (T,) bool: that wall is more than the friction of something that is pushed
    stuck: Array  # (T,) bool: it did not keep up with the course
    load: Array  # (T, 3) what it takes to move on: friction, a spring, something that is pushed

    @classmethod
    def of(cls, course: Course, attempt: Attempt, felt: Estimate) -> Touch:
        contact, force = course.problem.task.contact, felt.force
        places = attempt.course.slowed(attempt.slowdown).first(len(force))
        if attempt.course is not course:  # the path is the same, but not its timing
            places = replace(places, times=course.times_at(places.arc_length))

        def real(size: Array, directions: Array) -> Array:
            return size > LEAST_FORCE + felt.std(directions)

        direction, at_the_surface = contact.direction, contact.approached(places.times) > 0
        along_the_press = at_the_surface * (force @ direction)
        pressing = along_the_press * real(along_the_press, direction)
        rest = force - np.outer(along_the_press, direction)

        across = np.einsum("jkl,jl->jk", places.across(at_the_surface, direction), rest)
        size = np.linalg.norm(across, axis=1)
        pushing = np.linalg.norm(rest - across, axis=1)
        by_friction = np.maximum(SIDE_FRICTION * pressing, PUSH_FRICTION * pushing)
        is_wall = real(size, unit(across)) & (size > by_friction)
        # A blocked tool that slips feels friction across the course. A wall would push it
        # aside, or take more force than friction can.
        pushed_aside = np.sum((attempt.aim - attempt.tool) * unit(across), axis=1) > LEAST_PUSH
        stuck = ~_advancing(attempt, places)
        is_wall &= ~stuck | pushed_aside | (size > JAMMING * pushing)
        wall = is_wall[:, None] * across

        # A wall resists with up to its own force, by friction or as a wedge. That ends once the
        # course is moved off it, which the slowed rollouts are for.
        wedged = is_wall * size * (attempt.slowdown > 1)
        load = rest - np.where((pressing > 0)[:, None], wall, across)
        own = np.maximum(np.linalg.norm(load, axis=1) - wedged, 0)
        own *= (pressing > 0) | real(np.linalg.norm(load, axis=1), unit(load))
        quiet = np.quantile(felt.std(unit(force)), 0.25)
        met = np.linalg.norm(force, axis=1) > LEAST_FORCE + QUIET_DEVIATIONS * quiet
        grazing = is_wall & met & (size > pushing)
        if len(force) < attempt.slowdown * course.problem.steps and attempt.slowdown > 1:
            grazing |= is_wall & met & stuck
            met[-1] = grazing[-1] = True  # it turned back, even if the joints' friction hides why
        return cls(
            slowdown=attempt.slowdown,
            sensed=attempt.sensed,
            probing=attempt.probing,
            places=places,
            tool=attempt.tool,
            aimed=attempt.aim - places.tool,
            uncertainty=felt.std(direction),
            bounces=attempt.bounces,
            met=met,
            pressing=pressing,
            wall=wall,
            grazing=grazing,
            stuck=stuck,
            load=own[:, None] * unit(load),
        )

    @property
    def entry(self) -> float | None:
        """How far the tool had come when it first met something, m."""
        return float(self.progress[self.met.argmax()]) if self.met.any() else None

    @property
    def progress(self) -> Array:
        """How far (T,) the tool had come along the course, m."""
        return self.places.arc_length - self.behind

    @property
    def behind(self) -> Array:
        """By how much (T,) the tool trailed its place on the course, m."""
        return np.sum((self.places.tool - self.tool) * self.places.tangent, axis=1)


def _advancing(attempt: Attempt, places: PathSamples) -> Array:
    """Where (T,) the tool kept up with the course."""
    dt = attempt.record.dt / attempt.slowdown
    steps = np.gradient(np.stack([attempt.tool, attempt.aim], axis=1), axis=0)
    own, meant = smoothed(np.einsum("jak,jk->ja", steps, places.tangent), dt, STALLING).T
    return own > KEEPING_UP * meant
