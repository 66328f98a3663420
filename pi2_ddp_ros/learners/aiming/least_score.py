"""Settings at which a noisy score is least: Bayesian optimisation within a trust region."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...adjustment import Attained
from ...policy import Array
from .search import Search, Wall

FIRST_STEP = 2.0  # steps along each setting in turn, before there is a model
RADIUS = 3.0  # steps from the best settings so far
SCALES = (1.0, 0.3, 0.1)  # of the radius, within each of which candidates are drawn
CANDIDATES = 300  # for each scale
OPTIMISM = 1.5  # standard deviations by which a candidate is given the benefit of the doubt
NEGLIGIBLE = 0.01  # of what has been gained: what is not worth further rollouts
REMEMBERED = 150  # the latest rollouts; a fit takes the cube of their number
# The Gaussian process's hyperparameters, among which the evidence chooses.
LENGTHS = (3.0, 6.0, 12.0, 24.0, 48.0)  # steps
NOISES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)  # of the score's own variation


class LeastScore(Search):
    def __init__(self, size: int, random: np.random.Generator) -> None:
        super().__init__()
        self.size, self.random = size, random

    def observe(self, attained: Attained, outcome: Array) -> None:
        super().observe(attained, outcome)
        del self.tried[1:-REMEMBERED], self.outcomes[1:-REMEMBERED]
        quadratic_terms = (self.size + 1) * (self.size + 2) // 2
        if len(self.tried) > quadratic_terms:  # fewer cannot show a minimum
            model = self.model(attained)
            mean, std = model.predict(self._candidates(model))
            gained = model.predict(self.offsets(attained)[0][:1])[0][0] - mean[0]
            self.settled = mean[0] - (mean - OPTIMISM * std).min() <= NEGLIGIBLE * gained

    def propose(self, here: Attained, walls: Sequence[Wall], *, exploring: bool) -> Array:
        if exploring and len(self.tried) <= self.size:
            step = FIRST_STEP * np.eye(self.size)[len(self.tried) - 1]
            return self.tried[int(np.argmin(self.outcomes))].settings + (-step if walls else step)
        model = self.model(here)
        candidates = self._candidates(model)
        for wall in walls:
            beyond = np.minimum(wall.room(here.settings + candidates), 0)
            candidates += beyond[:, None] * wall.normal
        mean, std = model.predict(candidates)
        return here.settings + candidates[np.argmin(mean + (-OPTIMISM if exploring else 1) * std)]

    def model(self, here: Attained) -> GaussianProcess:
        """The score, by the offset from `here`."""
        return GaussianProcess.fit(np.hstack(self.offsets(here)), np.ravel(self.outcomes))

    def _candidates(self, model: GaussianProcess) -> Array:
        """The offset of the rollout of which most is expected, and then offsets round it."""
        tried = model.points[:, : self.size]
        centre = tried[model.predict(tried)[0].argmin()]
        draws = self.random.standard_normal((len(SCALES), CANDIDATES, self.size))
        draws /= np.maximum(np.linalg.norm(draws, axis=-1, keepdims=True), np.sqrt(self.size))
        spread = RADIUS * np.array(SCALES)[:, None, None] * draws
        return centre + np.r_[np.zeros((1, self.size)), spread.reshape(-1, self.size)]


@dataclass(frozen=True)
class GaussianProcess:
    """With a Matérn 5/2 kernel. Its level and its variance are those of greatest likelihood."""

    points: Array  # (K, p + q)
    length: float
    precision: Array  # (K, K) the inverse of the observations' correlation
    level: float
    weights: Array  # (K,)
    variance: float
    evidence: float

    @classmethod
    def fit(cls, points: Array, scores: Array) -> GaussianProcess:
        fits = (cls._fit(points, scores, *each) for each in product(LENGTHS, NOISES))
        return max(fits, key=lambda fit: fit.evidence)

    @classmethod
    def _fit(cls, points: Array, scores: Array, length: float, noise: float) -> GaussianProcess:
        correlation = _matern(points, points, length) + noise**2 * np.eye(len(points))
        precision, freedom = np.linalg.inv(correlation), max(len(points) - 1, 1)
        level = precision.sum(axis=0) @ scores / precision.sum()
        weights = precision @ (scores - level)
        variance = max(weights @ (scores - level) / freedom, np.finfo(float).tiny)
        volume = np.linalg.slogdet(correlation)[1] + np.log(precision.sum())
        evidence = -0.5 * (freedom * np.log(variance) + volume)
        return cls(points, length, precision, level, weights, variance, evidence)

    def predict(self, offsets: Array) -> tuple[Array, Array]:
        """The mean (P,) at settings (P, p), and its deviation relative to the first of them."""
        points = np.pad(offsets, ((0, 0), (0, self.points.shape[1] - offsets.shape[1])))
        near = _matern(points, self.points, self.length)
        apart = near - near[0]
        prior = 2 - 2 * _matern(points, points[:1], self.length)[:, 0]
        variance = self.variance * (prior - ((apart @ self.precision) * apart).sum(axis=1))
        return self.level + near @ self.weights, np.sqrt(np.maximum(variance, 0))


def _matern(a: Array, b: Array, length: float) -> Array:
    from scipy.spatial.distance import cdist  # slow to import

    distance = np.sqrt(5) * cdist(a, b) / length
    return (1 + distance + distance**2 / 3) * np.exp(-distance)
