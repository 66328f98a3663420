"""Gauss-Newton DDP with multiple shooting: an iterate may leave defects in the dynamics.

Each iteration solves a linear-quadratic subproblem, and takes as much of its step as lowers a
merit: the objective, plus a penalty on each defect and on each violated constraint.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..model import Dynamics, Linearization, Motion
from ..policy import Array
from .constraints import Candidate, Constraint, Slack
from .objective import Objective
from .subproblem import Subproblem

FIRST_DAMPING = 1e-3  # next to nothing: most problems take whole steps
RESTORING_DAMPING = 10.0  # so much that a step does little but remove violations
RESTORING_STEPS = 3  # taken if the iterations run out, to end on a feasible motion
PASSES_AN_ITERATION = 10  # Riccati passes that take about as long as the rest of an iteration
STEP_SIZES = (0.5, 0.2, 0.05)  # tried in turn after a whole step
PENALTY_FACTOR = 1.2  # a penalty above its multiplier makes the merit's minimum feasible
LEAP = 1.5  # times the objective, after a whole step: more than damping would mend
LEFT_OVER = 10.0  # negligible gains that the last violations may be worth
FEASIBLE = 5e-4  # a violation well inside every constraint's tolerance
# The largest defects of a sound plan. The feedback takes up such errors as it does sensor noise.
POSITION_DEFECT = 0.001  # rad or m
VELOCITY_DEFECT = 0.02  # rad/s or m/s


@dataclass(frozen=True)
class Termination:
    """When the search ends."""

    tolerance: float = 1e-4  # a share of the objective that is not worth another iteration
    iterations: int = 20


@dataclass(frozen=True)
class Iterate:
    motion: Motion
    model: Linearization
    cost: float
    objective: float
    slack: Slack  # of all constraints

    @cached_property
    def violations(self) -> Array:
        """How far each equation of the dynamics, and then each constraint, is from holding."""
        return np.r_[np.abs(self.model.defects).ravel(), np.maximum(-self.slack.value, 0).ravel()]

    @property
    def feasible(self) -> bool:
        return bool(self.slack.value.min() > -FEASIBLE)

    @property
    def consistent(self) -> bool:
        """Whether it is a motion that the model can make."""
        in_position, in_velocity = np.split(np.abs(self.model.defects), 2, axis=1)
        return bool(in_position.max() <= POSITION_DEFECT and in_velocity.max() <= VELOCITY_DEFECT)

    def merit(self, penalties: Array) -> float:
        return self.objective + float(penalties @ self.violations)


@dataclass(frozen=True)
class Step:
    x: Array
    u: Array
    multipliers: Array  # in the order of an iterate's violations


class Solver:
    """One search."""

    def __init__(
        self,
        dynamics: Dynamics,
        objective: Objective,
        constraints: Sequence[Constraint],
        termination: Termination,
    ) -> None:
        self.dynamics, self.objective, self.constraints = dynamics, objective, constraints
        self.termination = termination
        self.iterations = 0.0  # one that had to search for its active constraints counts for more

    def solve(self, guess: Motion, model: Linearization) -> Iterate:
        """The last iterate, which is feasible if the search succeeded."""
        best, damping, restoring_steps = self._evaluate(guess, model), FIRST_DAMPING, 0
        self.constraint_multipliers = np.zeros(best.slack.value.shape)  # the next active set
        penalties = np.zeros_like(best.violations)
        while restoring_steps < RESTORING_STEPS:
            if self.iterations >= self.termination.iterations:
                restoring_steps, damping = restoring_steps + 1, max(10 * damping, RESTORING_DAMPING)
            try:
                step = self._step(best, damping)
            except np.linalg.LinAlgError:
                return replace(best, objective=np.nan)
            # Powell's rule: penalties rise at once, and fall by halves.
            penalties = np.maximum(
                PENALTY_FACTOR * step.multipliers, (penalties + step.multipliers) / 2
            )
            negligible = self.termination.tolerance * self._scale(best)
            size, gain, best = self._line_search(best, step, penalties, negligible)
            damping = _next_damping(damping, size)
            settled = penalties @ best.violations < LEFT_OVER * negligible
            sound = settled and best.feasible and best.consistent
            if sound and (abs(gain) < size * negligible or restoring_steps):
                break
        return best

    def _scale(self, iterate: Iterate) -> float:
        """The unit of cost, which makes the result independent of the weights' size."""
        return abs(iterate.objective) + self.objective.negligible

    def _step(self, iterate: Iterate, damping: float) -> Step:
        scale, states, m = self._scale(iterate), *iterate.model.by_torque.shape[1:]
        gradient, hessian = self.objective.quadratic(iterate.motion, damping)
        subproblem = Subproblem.of(gradient / scale, hessian / scale, iterate.model, iterate.slack)
        solution, self.constraint_multipliers = subproblem.solve(self.constraint_multipliers)
        self.iterations += max(subproblem.passes / PASSES_AN_ITERATION, 1)
        x = slice(1, 1 + states)
        of_defects = np.abs(solution.costates[1:, x])
        multipliers = np.r_[of_defects.ravel(), self.constraint_multipliers.ravel()]
        return Step(solution.stages[:, x], solution.stages[:-1, -m:], scale * multipliers)

    def _line_search(
        self, start: Iterate, step: Step, penalties: Array, negligible: float
    ) -> tuple[float, float, Iterate]:
        """The step's size, the merit's gain, and the first trial that is no worse, or `start`."""
        for size, trial in self._trials(start, step, penalties):
            gain = start.merit(penalties) - trial.merit(penalties)
            if gain > -negligible / 100:  # allows for rounding at the minimum
                return size, gain, trial
        return size, gain, start

    def _trials(
        self, start: Iterate, step: Step, penalties: Array
    ) -> Iterator[tuple[float, Iterate]]:
        whole = self._moved(start, step, 1.0, penalties)
        yield 1.0, whole
        # A whole step leaves a curved valley, such as a tool goal's, and the objective leaps.
        # A second-order correction leads back into it.
        if LEAP * start.objective < whole.objective < np.inf:
            yield 1.0, self._moved(whole, self._step(whole, RESTORING_DAMPING), 1.0, penalties)
        for size in STEP_SIZES:
            yield size, self._moved(start, step, size, penalties)

    def _moved(self, start: Iterate, step: Step, size: float, penalties: Array) -> Iterate:
        motion = Motion(start.motion.x + size * step.x, start.motion.u + size * step.u)
        model = self.dynamics.linearize(motion)
        consistent = self._evaluate(*_with_consistent_torques(motion, model, self.objective.motors))
        if consistent.merit(penalties) < start.merit(penalties):
            return consistent
        return min(consistent, self._evaluate(motion, model), key=lambda i: i.merit(penalties))

    def _evaluate(self, motion: Motion, model: Linearization) -> Iterate:
        candidate = Candidate(motion)
        slack = Slack.join([s for each in self.constraints for s in each.linearize(candidate)])
        return Iterate(motion, model, *self.objective.values(motion), slack)


def _next_damping(damping: float, step_size: float) -> float:
    """Less after a whole step, and the more, the shorter a step had to be."""
    if step_size == 1:
        return damping / 3
    return max(damping, 10 * FIRST_DAMPING) * 2 / np.sqrt(step_size)


def _with_consistent_torques(
    motion: Motion, model: Linearization, motors: Array
) -> tuple[Motion, Linearization]:
    """Give each step the torque that its velocities need, so that its true cost shows."""
    velocities = motion.x.shape[1] // 2 + motors
    mobility, defects = model.by_held_torque[:, velocities], model.defects[:, velocities]
    change = -np.linalg.solve(mobility, defects[..., None])[..., 0]
    by_torque = np.einsum("jxu,ju->jx", model.by_torque, change)
    by_history = np.einsum("jxh,jh->jx", model.by_history, model.history.along(change))
    defects = model.defects + by_torque + by_history
    return Motion(motion.x, motion.u + change), replace(model, defects=defects)
