"""The settings that an outcome may move, and what a motion attains of them."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from .costs.outcome import Awaited
from .costs.target import Target
from .errors import ConfigError
from .policy import Array
from .problem import Problem

# A change that any measurement of an outcome shows, and over which little is nonlinear.
STEPS = {"m": 0.02, "m/s": 0.1, "rad": 0.05, "rad/s": 0.2}
RELATIVE_STEP = 0.1  # of its size, for a setting that moves no target
IN_SPACE = (".tool_goal", ".tool_velocity", ".position", ".velocity")  # how such settings end
OF_JOINTS = ("task.goal", "task.goal_velocity")
NUDGE = 1e-5  # for derivatives by the settings


@dataclass(frozen=True)
class Attained:
    """What a motion does, in steps."""

    settings: Array  # (p,) those that would have asked for it
    other_errors: Array  # (q,) what it misses of the task's targets beside that

    def __add__(self, other: Attained) -> Attained:
        return Attained(self.settings + other.settings, self.other_errors + other.other_errors)

    def __mul__(self, factor: float) -> Attained:
        return Attained(factor * self.settings, factor * self.other_errors)

    def __sub__(self, other: Attained) -> Attained:
        return self + other * -1

    def beyond(self, noise: Attained) -> Attained:
        """Each number as far as the noise does not explain it (a Wiener filter)."""

        def filtered(values: Array, spread: Array) -> Array:
            power = np.maximum(values**2, np.finfo(float).tiny)
            return values * np.maximum(power - spread**2, 0) / power

        return Attained(*map(filtered, astuple(self), astuple(noise)))


class Adjustment:
    """`values` are the numbers of the settings in `adjust`, one after the other.

    A search sees only those whose step is not zero, measured in steps from the config's values.
    """

    def __init__(self, problem: Problem) -> None:
        assert problem.outcome
        self.term: Awaited = problem.outcome
        self.problem, self._config = problem, problem.moves[0].config
        self.first = [self._config.settings()[name] for name in self.term.adjust]
        self.first_values: Array = np.hstack(self.first).astype(float)

    def moved(self, values: Array, change: Array) -> Array:
        """The values, changed by so many steps (p,)."""
        return values + self._basis @ change

    def attained(self, values: Array, x: Array) -> Attained:
        """By a motion (N+1, 2n) that was made for these values."""
        errors, slopes = _errors(self.problem.adjusted(values), x), self._slopes @ self._basis
        surplus = np.linalg.pinv(slopes, 1e-6) @ errors
        asked = np.linalg.pinv(self._basis) @ (values - self.first_values)
        return Attained(asked + surplus, errors - slopes @ surplus)

    def noise(self, values: Array, x: Array, of_state: Array) -> Attained:
        """The standard deviation of that, given the sensors' (2n,)."""
        exact = self.attained(values, x)
        effects = [astuple(self.attained(values, x + each) - exact) for each in np.diag(of_state)]
        return Attained(*(np.linalg.norm(part, axis=0) for part in zip(*effects, strict=True)))

    def axes(self, outcome_size: int) -> Array:
        """For each setting of a place or a velocity: how the steps move its x, y, z, (d, p)."""
        at_goal = self.problem.kinematics.jacobian(self.problem.goal[: self.problem.robot.n])[0]
        rows = np.split(self._basis, np.cumsum([np.size(value) for value in self.first]))
        axes = []
        for name, own in zip(self.term.adjust, rows, strict=False):
            if name in OF_JOINTS and len(own) == self.problem.robot.n:
                own = at_goal @ own
            elif not name.endswith(IN_SPACE):
                continue
            if (effect := np.eye(outcome_size, 3) @ own).any():
                axes.append(effect / np.linalg.norm(effect, 2))
        return np.reshape(axes, (len(axes), outcome_size, self.size))

    @property
    def size(self) -> int:
        return int(self._basis.shape[1])

    @cached_property
    def _basis(self) -> Array:
        """(values, p): a step along each of the settings that may move."""
        steps = self._default_steps() if self.term.step is None else self.term.step
        steps = steps * np.ones(len(self.first_values))
        return np.diag(steps)[:, steps > 0]

    def _default_steps(self) -> Array:
        """A step moves a setting's targets by one of STEPS."""
        effects = np.linalg.norm(self._slopes, axis=0)
        sizes = np.hstack([np.full(np.size(each), np.linalg.norm(each)) for each in self.first])
        if ((effects == 0) & (sizes == 0)).any():
            raise ConfigError(
                f"terms.{self.term.name}.step: expected how far to move the settings at first, "
                "since one of them is zero; found nothing",
                source=str(self._config.path),
            )
        steps = RELATIVE_STEP * sizes
        return np.divide(1, effects, out=steps, where=effects > 0)

    @cached_property
    def _slopes(self) -> Array:
        """How the targets move with each value, (q, values)."""
        x = np.tile(self.problem.goal, (self.problem.steps + 1, 1))
        errors, columns = _errors(self.problem, x), []
        for nudge in NUDGE * np.eye(len(self.first_values)):
            try:
                change = errors - _errors(self.problem.adjusted(self.first_values + nudge), x)
            except ConfigError:  # the value is at the end of its range
                change = _errors(self.problem.adjusted(self.first_values - nudge), x) - errors
            columns.append(change / NUDGE)
        return np.transpose(columns)


def _errors(problem: Problem, x: Array) -> Array:
    """Of all the task's targets, in STEPS. One that lasts many steps counts as one of them does."""
    errors = [np.empty(0)]
    for term in problem.cost.total.parts():
        if isinstance(term, Target) and term.weights.any():
            step = STEPS.get(term.quantity.unit.partition(" ")[0], term.tolerance)
            errors.append(term.errors(x).ravel() / (step * np.sqrt(len(term.steps))))
    return np.concatenate(errors)
