"""Pressing on a surface."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..config.schema import REQUIRED, accuracy, number, point, positive, setting
from ..config.terms import TermSettings
from ..errors import ConfigError
from ..interpolation import least_jerk
from ..policy import Array
from .scene import Scene
from .term import Miss, Stages, Term

LEAD = 0.5  # s before and after a press, in which the tool moves between its path and the surface
SHORTEST_LEAD = 0.3  # s; a press that begins sooner is late
RISE = 0.3  # the share of the lead in which the force builds up. Until then the tool approaches
# Of robot.force_limit: the most that a policy means to exert. The rest is for its errors.
MOST_INTENDED = 0.65


@dataclass(frozen=True)
class Force(TermSettings):
    """Presses the tool on a surface. Along the force, the surface then decides where it is."""

    force: tuple[float, ...] = setting(
        REQUIRED, point, "What the tool exerts: x, y, z in the base's frame, N."
    )
    begin: float = setting(LEAD, number(0), "When the force is to have built up, s.")
    end: float | None = setting(None, positive, "When it ends, s. Default: with the rollout.")
    tolerance: float = setting(1.0, accuracy, "The root mean square of its error, N.")

    def build(self, scene: Scene) -> Term:
        size, limit = float(np.linalg.norm(self.force)), scene.arm.settings.force_limit
        if not size:
            raise ConfigError.at("force", "expected a force, found 0 in every direction")
        if limit and size > MOST_INTENDED * limit:
            reason = (
                f"expected at most {MOST_INTENDED * limit:.3g} N, which is {MOST_INTENDED:.0%} of "
                f"robot.force_limit and leaves room for friction and errors; found {size:.3g} N"
            )
            raise ConfigError.at("force", reason)
        steps = scene.steps_between(self.begin, self.end, with_hold=True)
        direction = np.array(self.force) / size
        return Press(scene.name, direction, size, steps, self.tolerance, scene.dt)


@dataclass(frozen=True, eq=False)
class Press(Term):
    """A motion alone does not show a force, so `ContactCost` judges this term.

    Its times are in the task's steps, and need not be whole.
    """

    name: str
    direction: Array  # (3,)
    size: float  # N
    steps: Array  # at which it is judged
    tolerance: float
    dt: float

    def step_costs(self, stages: Stages) -> Array:
        return np.zeros(stages.x.shape[:-1])

    @property
    def from_the_start(self) -> bool:
        """Whether the tool makes for the surface at once."""
        return bool(self.steps[0] * self.dt <= LEAD + self.dt / 2)

    def approached(self, times: Array) -> Array:
        """How far the tool has gone over from its path (0) to the surface (1)."""
        return least_jerk(self._led(times) / (1 - RISE))

    def wanted(self, times: Array) -> Array:
        """The size of the force, N."""
        return self.size * least_jerk((self._led(times) - 1) / RISE + 1)

    def errors(self, force: Array) -> Array:
        """Of the tool's force (N+1, 3), at the term's steps. Friction across it does not count."""
        return force[self.steps] @ self.direction - self.size

    def miss(self, force: Array, uncertainty: Array) -> Miss:
        """`uncertainty` (N+1,) is by how much that force may be misjudged."""
        error = np.sqrt(np.mean(self.errors(force) ** 2 + uncertainty[self.steps] ** 2))
        return Miss(self.name, float(error), "N", self.tolerance)

    def _led(self, times: Array) -> Array:
        """It rises to 1 through the lead before the press, and falls through the one after it."""
        seconds, (begin, end) = times * self.dt, self.steps[[0, -1]] * self.dt
        built_up = max(begin, SHORTEST_LEAD)
        before = 1 + (seconds - built_up) / min(built_up, LEAD)
        return np.clip(np.minimum(before, 1 - (seconds - end) / LEAD), 0, 1)
