"""A session's rollouts, each split into what the arm did and what the tool felt."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...control.touching import jolts
from ...model import Motion, Record
from ...model.servo.contact import Belief, Estimate, estimate_forces, without_force
from ...model.servo.residuals import Residuals
from ...policy import Array, Rollouts, Trials
from ...problem import Problem
from ...robot.collision.shapes import unit
from ..without_contact import KEPT_FIRST, KEPT_LAST, evidence_of
from .course import Course

FEWEST_STEPS = 4  # in fewer, a spline tells no acceleration
MOST_THINNING = 8  # steps in one
CLEAR_FORCE, CLEAR_TIME = 5.0, 0.3  # N and s, of a force that any sensor must show
STANDING_OUT = 0.3  # of a reading. A lone one loses 0.6 of itself to the smoothing
LEAST_AGREEMENT = 0.25  # of that force


@dataclass(frozen=True)
class Attempt:
    """A rollout, as far as it followed its policy."""

    record: Record
    course: Course  # that it ran on
    tool: Array  # (T, 3) where the tool was
    aim: Array  # (T, 3) and where it was meant to be
    jolts: Array  # (T,) N
    spikes: Array  # (T,) N by which a sensor's readings stood out from their neighbours
    bounces: Array  # (T,) N: the readings that stood out by far, as when the tool bounces; else 0
    slowdown: int
    in_the_air: bool
    probing: bool
    sensed: bool
    residuals: Residuals
    belief: Belief

    @classmethod
    def of(
        cls, course: Course, trial: Trials, rollout: Rollouts, *, in_the_air: bool, probing: bool
    ) -> Attempt | None:
        """None if it turned back at once."""
        problem, steps = course.problem, int(np.count_nonzero(~rollout.guarded[0]))
        if steps < FEWEST_STEPS:
            return None
        record, belief = evidence_of(problem.arm, problem.dt, trial, rollout, steps)
        both = np.array([rollout.x[0], trial.x_ref[0]])[:, :steps, : problem.robot.n]
        tool, aim = problem.kinematics.position(both)
        assert rollout.force is not None
        sizes = np.linalg.norm(rollout.force[0, :steps], axis=1)
        spikes = bool(rollout.sensed) * (sizes - np.linalg.norm(belief.mean, axis=1))
        return cls(
            record=record,
            course=course,
            tool=tool,
            aim=aim,
            jolts=jolts(problem, rollout.x[0], (rollout.x - trial.x_ref)[0, : steps + 1]),
            spikes=spikes,
            bounces=sizes * (spikes > STANDING_OUT * sizes),
            slowdown=problem.task.contact.slowdown(trial.u_ff.shape[1]),
            in_the_air=in_the_air,
            probing=probing,
            sensed=bool(rollout.sensed),
            residuals=Residuals.of(problem.arm, record),
            belief=Belief.in_the_air(steps) if in_the_air else belief,
        )


class Experience:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.attempts: list[Attempt] = []
        self.estimates: list[Estimate] = []  # of their forces

    def add(self, attempt: Attempt) -> None:
        self.attempts.append(attempt)
        del self.attempts[KEPT_FIRST:-KEPT_LAST]
        evidence = [(each.residuals, each.belief) for each in self.attempts]
        self.estimates = estimate_forces(self.problem.arm, evidence)

    def records(self) -> list[Record]:
        """The attempts as the arm would have run them alone."""
        return [
            _thinned(without_force(self.problem.arm, each.record, estimate.force), each.slowdown)
            for each, estimate in zip(self.attempts, self.estimates, strict=True)
        ]

    def sensor_missed_the_block(self) -> bool:
        """Whether the last attempt, which turned back, had a sensor that is dead or reversed."""
        attempt = self.attempts[-1]
        sensed, held_back = attempt.belief.mean, unit(attempt.aim[-1] - attempt.tool[-1])
        is_reversed = (sensed[-1] - sensed[0]) @ held_back < -CLEAR_FORCE
        return attempt.sensed and bool(is_reversed or not np.ptp(sensed, axis=0).any())

    def sensor_disagrees(self) -> bool:
        """Whether the joints felt a clear force in the last attempt, and a sensor another."""
        estimate, sensed = self.estimates[-1], self.attempts[-1].belief.mean
        size = np.linalg.norm(estimate.force, axis=1)
        clear = self.attempts[-1].sensed & (size > CLEAR_FORCE + estimate.std(unit(estimate.force)))
        if np.count_nonzero(clear) * self.problem.dt < CLEAR_TIME:
            return False
        agreement = np.sum((sensed * estimate.force)[clear]) / np.sum(size[clear] ** 2)
        return bool(agreement < LEAST_AGREEMENT)


def _thinned(record: Record, slowdown: int) -> Record:
    """With longer steps, so that a slow rollout does not crowd the others out of a fit."""
    (x, u), n = (record.motion.x, record.motion.u), record.motion.x.shape[1] // 2
    factor = min(slowdown, MOST_THINNING)
    steps = len(u) // factor
    if steps < FEWEST_STEPS:
        return record
    grouped = u[: steps * factor].reshape(steps, factor, -1)
    commands = np.hstack([grouped[:, -1, : 2 * n], grouped[..., 2 * n :].mean(axis=1)])
    return replace(record, motion=Motion(x[::factor][: steps + 1], commands), dt=factor * record.dt)
