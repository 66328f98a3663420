"""Settings at which an outcome meets its target: Newton's method on a fitted local model."""

from collections.abc import Sequence

import numpy as np

from ...adjustment import Attained
from ...policy import Array
from .local_model import LocalModel
from .search import Search, Wall

REMEMBERED = 15  # the latest rollouts; earlier ones were further away
LEAST_RADIUS, GROWTH = 5.0, 1.5  # a step may be so many steps long, or so many times the way so far
WELL_INSIDE = 0.45  # of the tolerance: so near that replays are likely to confirm it
NEGLIGIBLE = 0.25  # of the tolerance: an error whose removal is not worth a rollout
UNEXPLAINED = 0.3  # of the error: if the best step leaves more, a new direction is tried too
EXPLORED = 0.5  # of a probe: if rollouts span that in some direction, its slope is known
PROGRESS, PATIENCE = 0.8, 5  # it ends after so many rollouts that leave this share of the error


class ToTarget(Search):
    def __init__(self, target: Array, tolerance: float, axes: Array) -> None:
        """See `LocalModel.fit` for the axes."""
        super().__init__()
        self.target, self.tolerance, self.axes = target, tolerance, axes
        self.least_error, self.aimed_anew = np.inf, False
        self.idle = -axes.shape[2]  # rollouts without progress; each direction may take one

    def observe(self, attained: Attained, outcome: Array) -> None:
        super().observe(attained, (outcome - self.target) / self.tolerance)
        del self.tried[:-REMEMBERED], self.outcomes[:-REMEMBERED]
        error = float(np.linalg.norm(self.outcomes[-1]))
        if error < PROGRESS * self.least_error:
            self.least_error, self.idle = error, min(self.idle, 0)
        elif self.aimed_anew:  # a replay cannot be expected to do better
            self.idle += 1
        self.aimed_anew = False
        self.exhausted, self.settled = self.idle >= PATIENCE, error < WELL_INSIDE
        expected_error = float(np.linalg.norm(self.model(attained).error))
        self.settled |= error < 1 and expected_error < NEGLIGIBLE  # then it was noise
        self.mistaken = expected_error > WELL_INSIDE

    def propose(self, here: Attained, walls: Sequence[Wall], *, exploring: bool) -> Array:
        model, offsets, self.aimed_anew = self.model(here), self.offsets(here)[0], True
        radius = max(LEAST_RADIUS, GROWTH * np.linalg.norm(offsets, axis=1).max())
        step = _best_step(model, here.settings, radius, walls)
        error, left = np.linalg.norm(model.error), np.linalg.norm(model.error_after(step))
        under_way = np.linalg.norm(step) > 0.9 * radius
        if exploring and left > max(UNEXPLAINED * error, NEGLIGIBLE) and not under_way:
            step = step + self._probe(model, here, step, walls)
        return here.settings + step

    def model(self, here: Attained) -> LocalModel:
        return LocalModel.fit(*self.offsets(here), np.array(self.outcomes), self.axes)

    def _probe(
        self, model: LocalModel, here: Attained, step: Array, walls: Sequence[Wall]
    ) -> Array:
        """A move in a direction that no rollout has taken; nothing if there is none.

        It is a step long, unless less would make up for the error at the steepest known slope.
        """
        error, slope = model.error_after(step), np.linalg.norm(model.slopes, 2)
        length = np.linalg.norm(error) / max(slope, np.linalg.norm(error))
        untried = _untried(*self.offsets(here), EXPLORED * length)
        if not untried.size:
            return np.zeros(len(step))
        # If the outcome follows the axes, this is the way to the target.
        promising = untried @ (untried.T @ (-error @ self.axes.sum(axis=0)))
        if np.linalg.norm(promising) < UNEXPLAINED * np.linalg.norm(error):
            promising = untried[:, 0] * np.sign(untried[np.abs(untried[:, 0]).argmax(), 0])
        probe = length * promising / np.linalg.norm(promising)
        return -probe if any(probe @ wall.normal > 0 for wall in walls) else probe


def _untried(offsets: Array, other_errors: Array, least: float) -> Array:
    """The directions (p, u) in which rollouts differed by less than that, or in other ways too."""
    offsets, other_errors = offsets - offsets.mean(axis=0), other_errors - other_errors.mean(axis=0)
    confusion = other_errors @ other_errors.T + least**2 * np.eye(len(offsets))
    information, directions = np.linalg.eigh(offsets.T @ np.linalg.solve(confusion, offsets))
    return directions[:, information < 1]


def _best_step(model: LocalModel, start: Array, radius: float, walls: Sequence[Wall]) -> Array:
    """That of least square error, within the radius and the walls.

    The model's variance damps it, as in Levenberg-Marquardt, and alike in all directions. So of
    several steps that would do, it is the shortest, and not the one along the most rollouts.
    """
    from scipy.optimize import minimize  # slow to import

    def room(step: Array) -> Array:
        return np.r_[1 - step @ step / radius**2, [wall.room(start + step) for wall in walls]]

    def loss(step: Array) -> tuple[float, Array]:
        error, scale = model.error_after(step), max(model.error @ model.error, 1)
        square = error @ error + model.slope_variance * step @ step
        return square / scale, 2 * (error @ model.slopes + model.slope_variance * step) / scale

    found = minimize(
        loss,
        np.zeros(len(start)),
        jac=True,
        method="SLSQP",
        constraints={"type": "ineq", "fun": room},
        options={"ftol": 1e-12},
    )
    return np.asarray(found.x)
