"""An outcome as a linear function of the settings, by Bayesian regression.

    y_k = y + J dz_k + (curvature) + (the motion's other errors) + noise

dz_k is how far rollout k was from the present settings, in steps, and y is measured from its target
in tolerances. The size of J, its structure and the noise are unknown, and a measurement may be a
blunder. So the fit is made for each combination, and these are averaged by their evidence.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from ...policy import Array

GAINS = np.geomspace(0.1, 1000, 13)  # tolerances a step
# The noise in tolerances, and its prior probability: people ask for what they think can be had.
NOISES = {0.03: 0.2, 0.1: 0.25, 0.2: 0.25, 0.4: 0.2, 1.0: 0.07, 3.0: 0.03}
CURVATURE = 0.03  # of the gain, for each step squared
CROSSTALK = 0.25  # of the gain: what is left beside an outcome that follows a setting axis by axis
BLUNDER = 0.01  # the prior probability that a measurement is mistyped, or of something else
FEWEST_FOR_AN_OUTLIER = 4  # among fewer measurements, none can be told to be the odd one
BROAD = 10.0  # times the largest error seen: a standard deviation that says nothing


@dataclass(frozen=True)
class LocalModel:
    error: Array  # (d,) y, as it is expected
    slopes: Array  # (d, p) J, likewise
    slope_variance: float  # the variance of J along the direction in which it is best known

    def error_after(self, step: Array) -> Array:
        return self.error + self.slopes @ step

    @classmethod
    def fit(cls, offsets: Array, other_errors: Array, errors: Array, axes: Array) -> LocalModel:
        """From K rollouts: (K, p), (K, q) and (K, d).

        Each of `axes` (b, d, p) is what J would be, but for a factor, if the outcome followed one
        setting axis by axis, as a landing place follows the velocity of a throw.
        """
        count, scale = len(errors), max(float(np.abs(errors).max()), 1.0)
        everything, blunder_spread = np.arange(count), max(scale, BROAD)
        fits = [_fits(offsets, other_errors, errors, axes, scale)]
        for odd in everything if count >= FEWEST_FOR_AN_OUTLIER else ():
            kept = everything != odd
            evidence, *moments = _fits(offsets[kept], other_errors[kept], errors[kept], axes, scale)
            as_blunder = -0.5 * (errors[odd] / blunder_spread) ** 2 - np.log(blunder_spread)
            fits.append((evidence + np.log(BLUNDER) + as_blunder.sum(), *moments))
        evidence, means, squares = map(np.concatenate, zip(*fits, strict=True))
        weights = np.exp(evidence - evidence.max())
        # A huge gain is seldom ruled out, and would make every step timid. So one gain is chosen.
        by_gain = weights.reshape(-1, len(GAINS), len(NOISES))
        by_gain *= (np.arange(len(GAINS)) == by_gain.sum(axis=(0, 2)).argmax())[:, None]
        weights = by_gain.ravel() / by_gain.sum()
        mean, square = np.tensordot(weights, means, 1), np.tensordot(weights, squares, 1)
        covariance = (square - mean.T @ mean)[1:, 1:]
        return cls(mean[:, 0], mean[:, 1:], float(np.linalg.eigvalsh(covariance)[0]))


def _fits(
    offsets: Array, other_errors: Array, errors: Array, axes: Array, scale: float
) -> tuple[Array, ...]:
    """For each hypothesis: its log posterior, and the means of W = [y, J] and of W'W."""
    (count, p), d = offsets.shape, errors.shape[1]
    design = np.kron(np.eye(d), np.c_[np.ones(count), offsets])
    unmodelled = (CURVATURE * offsets @ offsets.T) ** 2 + other_errors @ other_errors.T
    of_error = (BROAD * scale) ** 2 * np.diag(np.tile(np.r_[1, np.zeros(p)], d))
    hypotheses = list(product(_structures(axes), GAINS, NOISES))
    priors = np.array([of_error + gain**2 * structure for structure, gain, _ in hypotheses])
    scatters = [gain**2 * unmodelled + noise**2 * np.eye(count) for _, gain, noise in hypotheses]

    observed, cross = errors.T.ravel(), design @ priors
    covariances = cross @ design.T + np.kron(np.eye(d)[None], np.array(scatters))
    kalman_gains = np.linalg.solve(covariances, cross).swapaxes(1, 2)
    misfits = np.linalg.solve(covariances, observed[None, :, None])[..., 0] @ observed
    evidence = -0.5 * (misfits + np.linalg.slogdet(covariances)[1])
    evidence += np.log([NOISES[noise] for *_, noise in hypotheses])

    means = (kalman_gains @ observed).reshape(-1, d, 1 + p)
    covariances = (priors - kalman_gains @ cross).reshape(-1, d, 1 + p, d, 1 + p)
    return evidence, means, means.swapaxes(1, 2) @ means + np.einsum("hiaib->hab", covariances)


def _structures(axes: Array) -> list[Array]:
    """Prior covariances of [y, J], flattened, for a gain of 1: any J, or one along the axes."""
    _, d, p = axes.shape
    anyhow = np.diag(np.tile(np.r_[0, np.ones(p)], d))
    along = np.pad(axes, ((0, 0), (0, 0), (1, 0))).reshape(len(axes), d * (1 + p))
    return [anyhow, along.T @ along + CROSSTALK**2 * anyhow] if len(axes) else [anyhow]
