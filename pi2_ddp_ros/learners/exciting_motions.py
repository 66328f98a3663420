"""Motions that only serve identification: every joint swings round the start, and returns to it."""

from dataclasses import replace

import numpy as np

from ..config.learner import LearnerSettings
from ..policy import Array, Policy, Rollouts, Trials
from ..problem import Problem
from .learner import Learner, PlanningSettings
from .memory.opening import opening_policy

SIZES = (0.5, 1.0, 1.0)  # of each motion in turn; together they are as much as a fit takes in
SWING = 0.3  # rad or m, the most that a joint leaves the start
SPEED = 0.4  # of its velocity limit, the most that it reaches
HARMONICS = np.arange(1, 7)  # periods in one motion


class Excitation(Learner):
    """It learns nothing. Each motion is planned as an opening move is, far from every limit."""

    Settings = PlanningSettings
    default_rollouts = 10  # with room for commissioning, and for motions that must run again

    def __init__(self, problem: Problem, settings: LearnerSettings) -> None:
        super().__init__(problem, settings)
        self.done = 0
        self.latest: Policy | None = None

    @property
    def policy(self) -> Policy:
        return self.latest or opening_policy(self.problem, self.response)

    def ask(self, remaining: int) -> Trials:
        problem, response = self.problem, self.response
        size = SIZES[self.done] * (response.boldness if response else 1)
        task = replace(problem.task, goal=problem.start, first_path=self._path(size))
        self.latest = opening_policy(replace(problem, task=task), response)
        return Trials.checking(self.latest, problem.start)

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        self.done += 1
        self.converged = self.done == len(SIZES)

    def review(self, trials: Trials, rollouts: Rollouts, *, refuted: bool) -> None:
        """How closely a motion returns to the start does not matter."""

    def _path(self, size: float) -> Array:
        """A random Fourier series (N+1, n) whose harmonics have like speeds, faded in and out."""
        problem, robot = self.problem, self.problem.robot
        phase = np.linspace(0, 2 * np.pi, problem.steps + 1)[:, None]
        offsets = self.random.uniform(0, 2 * np.pi, (robot.n, len(HARMONICS)))
        series = (np.sin(phase[..., None] * HARMONICS + offsets) / HARMONICS).sum(axis=-1)
        swing = series * np.sin(phase / 2) ** 2
        speed = np.abs(np.diff(swing, axis=0)).max(axis=0) / problem.dt
        scale = np.minimum(SWING / np.abs(swing).max(axis=0), SPEED * robot.limits.velocity / speed)
        return problem.start[: robot.n] + size * scale * swing * robot.driven
