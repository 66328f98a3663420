"""How much each row counts, judged by the residuals of the fit so far."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..policy import Array
from .observations import Observations
from .signals import leaky_sum

NEAR_REST = 0.02  # rad/s or m/s
FIRST_TRUST_NEAR_REST = 0.2  # on a row's amplitude, before any residual is known
OUTLIER = 3.0  # standard deviations, beyond which a row counts for less (Huber's weights)
SMOOTHING = 0.04  # s, the time constant of the low-pass filter on both sides of the equation
OF_FILTER = 2.5  # steps: about the correlation time that it gives to the sensors' noise
LONGEST_CORRELATION = 50  # steps


@dataclass(frozen=True)
class Weighting:
    """Rows are scaled by their trust and then low-passed. The equation is linear, so it still
    holds, but the noise of differenced velocities, which would bias the inertia low, is gone.
    """

    keep: Array  # (rows,) the filter's share of the row before
    given: Array  # (rows, 1) the root of the record's weight
    near_rest: Array  # (rows, n): friction may stick or reverse, and any model is at its worst
    trust: Array  # (rows, n)
    correlation: Array  # (n,) the filtered residuals' correlation time, in rows

    @classmethod
    def first(cls, observations: Observations) -> Weighting:
        signals, dt = observations.signals, observations.of_records("dt")
        keep = np.where(observations.continues, np.exp(-dt / SMOOTHING), 0.0)
        near_rest = np.abs(signals.dq) < NEAR_REST + dt[:, None] * np.abs(signals.ddq) / 2
        near_rest[1:] |= near_rest[:-1] & observations.continues[1:, None]
        trust = np.where(near_rest, FIRST_TRUST_NEAR_REST, 1.0)
        given = np.sqrt(observations.of_records("weight"))[:, None]
        return cls(keep, given, near_rest, trust, np.ones(trust.shape[1]))

    @property
    def count(self) -> Array:
        return np.full(len(self.correlation), np.sum(self.given**2))

    def gram(self, table: Array) -> Array:
        """The sums (n, columns, columns) of the filtered rows' products."""
        rows = self.filtered(table).swapaxes(0, 1)
        return rows.swapaxes(1, 2) @ rows

    def filtered(self, table: Array) -> Array:
        """The table (rows, n, columns), weighted and low-passed."""
        scale = self.given * self.trust * (1 - self.keep.max()) / 2
        rows = self._paired(table)
        rows *= scale[..., None]
        return leaky_sum(rows, self.keep)

    def _paired(self, rows: Array) -> Array:
        """Each row's sum with the one before it. Over two steps, the acceleration is a second
        difference of positions, which encoders give far better than they give velocities.
        """
        paired = rows.copy()
        paired[1:] += rows[:-1]
        paired[self.keep == 0] = rows[self.keep == 0]
        return paired

    def assuming_white(self) -> Weighting:
        """For a fit that is expected to leave no more correlation than the filter makes."""
        return replace(self, correlation=np.minimum(self.correlation, OF_FILTER))

    def revised(self, raw: Array) -> Weighting:
        """From the unfiltered residuals (rows, n)."""
        residuals = np.where(self.given > 0, self._paired(raw), 0.0)
        overall = _spread(residuals, np.ones_like(self.near_rest), 0.0)
        moving = _spread(residuals, ~self.near_rest, overall)
        resting = np.maximum(_spread(residuals, self.near_rest, overall), moving)
        expected = np.where(self.near_rest, resting, moving)
        trust = moving / np.maximum(expected, np.abs(residuals) / OUTLIER)
        filtered = replace(self, trust=trust).filtered(raw[..., None])[..., 0]
        return replace(self, trust=trust, correlation=correlation_time(filtered))


def correlation_time(residuals: Array) -> Array:
    """How many rows (n,) tell as much as one independent row: the sum of the autocorrelation
    over all lags, up to where it first falls to zero.
    """
    power = np.abs(np.fft.rfft(residuals, 2 * len(residuals), axis=0)) ** 2
    covariance = np.fft.irfft(power, axis=0)[: min(LONGEST_CORRELATION, len(residuals))]
    correlation = covariance[1:] / (covariance[0] + 1e-300)
    still_positive = np.logical_and.accumulate(correlation > 0, axis=0)
    return 1 + 2 * np.sum(correlation, axis=0, where=still_positive)


def _spread(residuals: Array, rows: Array, otherwise: Array | float) -> Array:
    """The standard deviation (n,) of some rows, from their mean magnitude, which outliers move
    little. One imagined row has the deviation `otherwise`.
    """
    total = np.sqrt(np.pi / 2) * np.sum(np.abs(residuals), axis=0, where=rows)
    return (total + otherwise) / (rows.sum(axis=0) + 1) + 1e-12
