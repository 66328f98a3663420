"""Friction against the direction of motion: c tanh(dq / width), for a mix of widths."""

import numpy as np

from ...policy import Array
from ..regression import Belief
from ..signals import Signals
from .feature import Feature

# rad/s or m/s: from dry friction, as far as encoders can tell, to nearly viscous friction.
# Neighbours are close enough for a mix of them to stand for any width between.
WIDTHS = np.geomspace(0.005, 0.8, 7)
LEAST_SWEEP = 1e-3  # in widths; keeps the mean's formula clear of 0 / 0


class Coulomb(Feature):
    name = "Coulomb friction"
    size = 0.2
    belief = Belief.POSSIBLE
    positive = True

    def columns(self, signals: Signals) -> Array:
        return mean_sign(signals.dq, signals.ddq, signals.span, smoothed(WIDTHS, signals))

    def slopes(self, signals: Signals) -> dict[str, Array]:
        return mean_sign_slopes(signals.dq, signals.ddq, signals.span, smoothed(WIDTHS, signals))


def smoothed(widths: Array, signals: Signals) -> Array:
    """The widths (steps, 1, k) to use: a planner asks for none that is too sharp for it."""
    return np.maximum(widths, signals.least_width[..., None])


def mean_sign(dq: Array, ddq: Array, span: Array, widths: Array) -> Array:
    """The mean (steps, n, k) of tanh(dq / width) over a step in which dq changes evenly.

    At the step's middle alone, a reversal within the step would be all or nothing.
    """
    middle, _, half = _sweep(dq, ddq, span, widths)
    return (_log_cosh(middle + half) - _log_cosh(middle - half)) / (2 * half)


def mean_sign_slopes(dq: Array, ddq: Array, span: Array, widths: Array) -> dict[str, Array]:
    middle, signed_half, half = _sweep(dq, ddq, span, widths)
    upper, lower = np.tanh(middle + half), np.tanh(middle - half)
    by_middle = (upper - lower) / (2 * half)
    by_half = ((upper + lower) / 2 - mean_sign(dq, ddq, span, widths)) / half
    half_by_ddq = signed_half / half * span[..., None] / (2 * widths)
    return {"dq": by_middle / widths, "ddq": by_half * half_by_ddq}


def _sweep(dq: Array, ddq: Array, span: Array, widths: Array) -> tuple[Array, Array, Array]:
    """The velocity at the step's middle, and half its change with and without sign, in widths."""
    signed_half = (span * ddq / 2)[..., None] / widths
    return dq[..., None] / widths, signed_half, np.sqrt(signed_half**2 + LEAST_SWEEP**2)


def _log_cosh(x: Array) -> Array:
    """But for a constant."""
    return np.abs(x) + np.log1p(np.exp(-2 * np.minimum(np.abs(x), 20)))
