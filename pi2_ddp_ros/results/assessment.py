"""What the checks in a batch show of the arm's true motion, once its sensors are allowed for."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..control.touching import force_misses
from ..model import Sensors
from ..policy import Array, Rollouts, Trials
from ..problem import Miss, Problem
from ..safety.response import Response

# Noise that moves an error by less than this share of its distance from the tolerance is none.
NEGLIGIBLE_NOISE = 0.05


@dataclass(frozen=True)
class Assessment:
    """Of one rollout without exploration noise."""

    misses: list[Miss]
    noise_free: bool = True  # as far as these tolerances are concerned

    @classmethod
    def from_fields(
        cls, misses: list[dict[str, Any]], noise_free: bool = True, **_: Any
    ) -> Assessment:
        """As the journal holds it."""
        return cls([_read_miss(**miss) for miss in misses], noise_free)


Assessments = dict[int, Assessment]  # by the rollout's place in its batch


def _read_miss(name: str, error: float | None, unit: str, tolerance: float, **_: Any) -> Miss:
    return Miss(name, math.inf if error is None else error, unit, tolerance)


def assess(
    problem: Problem, x: Array, u: Array, response: Response | None, *, lockstep: bool
) -> Assessment:
    """Judge measured states (N+1, 2n), and the commands between them.

    The lockstep simulator has no filter, and any noise that it has shows in its first state.
    """
    if lockstep or not np.isfinite(x).all():
        return Assessment(problem.misses(x))
    sensors = Sensors.estimate([x], problem.dt)
    true_states = sensors.true_states(x, problem.dt)
    misses = problem.misses(true_states)
    disturbed = problem.misses(true_states + sensors.noise)
    noise_free = all(
        abs(other.error - miss.error) <= NEGLIGIBLE_NOISE * abs(miss.tolerance - miss.error)
        for miss, other in zip(misses, disturbed, strict=True)
    )
    if response:  # behind springs the links are not where the encoders are, so take the worse
        true_states = true_states.copy()
        true_states[:, : problem.robot.n] -= response.wind_up(problem.arm, u)
        pairs = zip(misses, problem.misses(true_states), strict=True)
        misses = [max(pair, key=lambda miss: miss.error) for pair in pairs]
    return Assessment(misses, noise_free)


def assess_batch(
    problem: Problem, trials: Trials, rollouts: Rollouts, *, lockstep: bool
) -> Assessments:
    problem = problem.asked_by(trials)
    checks = np.flatnonzero(~trials.exploring[: len(rollouts)] & ~rollouts.void).tolist()
    assessments = {
        k: assess_rollout(problem, trials[k : k + 1], rollouts[k : k + 1], lockstep=lockstep)
        for k in checks
    }
    if (term := problem.outcome) and rollouts.outcome is not None:
        # It is what matters most, and one measurement says nothing of its scatter.
        for k, of_motion in assessments.items():
            misses = term.misses_of(rollouts.outcome[k]) + of_motion.misses
            assessments[k] = Assessment(misses, of_motion.noise_free and not term.one_by_one)
    return assessments


def assess_rollout(
    problem: Problem, trial: Trials, rollout: Rollouts, *, lockstep: bool
) -> Assessment:
    """Of a batch of one: its motion, and any force that it was to press with."""
    of_motion = assess(problem, rollout.x[0], rollout.u[0], trial.response, lockstep=lockstep)
    if not problem.task.touches:
        return of_motion
    of_force = force_misses(problem, trial, rollout)
    return Assessment(of_motion.misses + of_force, of_motion.noise_free and not of_force)
