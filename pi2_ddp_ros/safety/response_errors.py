"""The errors of the equation of motion, whose sizes are estimated along with its parameters.

Each joint has white torque; drifting torque, such as a cable's; and errors of position, twice
differenced, which covers encoders, play and ringing springs alike. Weighed by these, the fit rests
on the band of frequencies in which this arm is a rigid body.
"""

from functools import lru_cache

import numpy as np

from ..policy import Array

# What the errors are taken to be before any data, and the number of samples that this counts as.
ACCELERATION_ERROR, POSITION_ERROR, PRIOR_SAMPLES = 0.3, 2e-4, 2.0  # rad/s², rad
RINGING = 2.5  # times its wind-up: a spring near its resonance
DRIFT_TIME = 0.1  # s over which a drifting torque stays alike


class ErrorModel:
    def __init__(self, inertia: Array, period: float) -> None:
        """`inertia` (n,) is what each joint feels."""
        self.period = period
        errors = ACCELERATION_ERROR, ACCELERATION_ERROR, POSITION_ERROR / period**2
        self.prior = self.variances = np.outer(errors, inertia) ** 2  # (3, n), of torque

    @property
    def crossover(self) -> float:
        """The frequency (rad/s) at which errors of position outgrow those of torque."""
        white, _, differenced = self.variances
        return float(np.exp(np.log(white / differenced).mean() / 4) / self.period)

    def allow_for_ringing(self, wind_up: Array) -> None:
        """Springs also ring, which the model lacks. Take their term (K, n) of the equation."""
        ringing = RINGING**2 * np.mean(wind_up**2, axis=0) / 6  # the variance of (1, -2, 1)
        self.variances = np.maximum(self.variances, np.outer([0, 0, 1], ringing))

    def whitening(self, further: Array) -> Array:
        """The matrices (n, K, K) that make each joint's errors independent and of size 1.

        `further` (K, n) are variances that differ from sample to sample.
        """
        covariance = np.tensordot(self.variances.T, _correlations(len(further), self.period), 1)
        covariance += further.T[..., None] * np.eye(len(further))
        return np.linalg.inv(np.linalg.cholesky(covariance))

    def rescale(self, whitening: Array, left: Array, leverage: Array) -> None:
        """MacKay's update: each variance grows by the ratio of the errors found to those due.

        `left` are the whitened residuals, and `leverage` the share of each that the fit took up.
        """
        left, free = left.reshape(len(whitening), -1), 1 - leverage.reshape(len(whitening), -1)
        correlations = _correlations(left.shape[1], self.period)
        weighted = np.einsum("nk,nks->ns", left, whitening)
        found = ((weighted @ correlations) * weighted).sum(axis=-1)
        precision = whitening.swapaxes(1, 2) @ (free[..., None] * whitening)
        due = np.tensordot(correlations, precision, ((1, 2), (1, 2)))
        squares = self.variances**2 * found + PRIOR_SAMPLES * self.prior
        self.variances = squares / (self.variances * due + PRIOR_SAMPLES)


@lru_cache(maxsize=2)
def _correlations(count: int, period: float) -> Array:
    """How white, drifting and twice differenced errors go together over the samples: (3, K, K)."""
    differences = np.diff(np.eye(count + 2), 2, axis=0)[:, 1:]
    differences[0, 1] = 2  # the first window is mirrored
    apart = period * np.abs(np.subtract.outer(np.arange(count), np.arange(count)))
    return np.array([np.eye(count), np.exp(-apart / DRIFT_TIME), differences @ differences.T])
