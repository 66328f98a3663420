"""The policy that follows from what is known of the arm and of its surroundings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...costs.force import MOST_INTENDED
from ...interpolation import resampled
from ...model.servo.contact import torques_for
from ...model.servo.residuals import smoothed
from ...policy import Array, Policy, SetPoints
from ...safety.set_points import within_limits
from ..servo.proposal import Proposer
from .course import Course
from .grazes import probing_offsets
from .surroundings import Surroundings
from .touch import Touch
from .yielding import deflections, soft_directions, yielding_gains

DEVIATIONS = 1.5  # standard deviations of a force that is estimated without a sensor
LIFT = 0.01  # m above the surface, of a rehearsal in the air
LOAD_SMOOTHING = 0.03  # s of the task


@dataclass(frozen=True)
class ContactProposer:
    course: Course
    alone: Proposer  # for the arm without contact
    surroundings: Surroundings
    touches: Sequence[Touch] = ()

    @property
    def loaded(self) -> Touch | None:
        """The last rollout that went all the way. The next is to expect its load."""
        steps = self.course.problem.steps
        whole = (each for each in self.touches[::-1] if len(each.tool) == each.slowdown * steps)
        return next(whole, None)

    def policy(self, slowdown: int, *, in_the_air: bool = False, probing: bool = False) -> Policy:
        course, problem = self.course, self.course.problem
        contact, places = problem.task.contact, course.slowed(slowdown)
        pressing = contact.wanted(places.times) * (not in_the_air)
        offsets = self.surroundings.offsets(course, places, pressing, LIFT * in_the_air)
        if probing:
            offsets += probing_offsets(course, places)
        x = course.offset_by(places, offsets)
        force = np.outer(pressing, contact.direction)
        if not in_the_air:
            force += self._load(places.times, pressing)
        # A stiff arm sinks only a little where a surface is not yet known to be.
        gains = np.zeros((len(x) - 1, problem.robot.n, x.shape[1]))
        if slowdown == 1 and self.touches and not in_the_air:
            gains = yielding_gains(problem, x, soft_directions(problem, self.touches))

        free = self.alone.policy(x)
        assert free.set_points is not None
        assert free.path_tolerance is not None
        torques = free.u_ff + torques_for(problem.arm, x, force)
        commands = within_limits(problem.arm, problem.dt, SetPoints(free.set_points, torques))
        by_contact = contact.force_limit * np.linalg.norm(deflections(problem, x, gains), axis=-1)
        uncertainty = np.full(len(x), contact.force_limit)
        if loaded := self.loaded:
            uncertainty = DEVIATIONS * np.interp(
                places.times, loaded.places.times, loaded.uncertainty
            )
        tolerance = free.path_tolerance + by_contact
        return Policy(
            x,
            commands.u,
            gains,
            commands.x,
            tolerance,
            expected_force=force,
            force_uncertainty=uncertainty,
        )

    def _load(self, times: Array, pressing: Array) -> Array:
        """What it took to move on (S, 3), as far as the limit leaves room for beside the press."""
        if self.loaded is None:
            return np.zeros((len(times), 3))
        problem, then = self.course.problem, self.loaded.places.times
        load = smoothed(self.loaded.load, problem.dt / self.loaded.slowdown, LOAD_SMOOTHING)
        load = resampled(then, load, times)
        most = MOST_INTENDED * problem.task.contact.force_limit
        room = np.sqrt(np.maximum(most**2 - pressing**2, 0))
        return load * np.minimum(room / np.maximum(np.linalg.norm(load, axis=1), 1e-12), 1)[:, None]
