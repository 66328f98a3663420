"""Linear interpolation between the rows of a signal. Beyond its ends, it stays at them."""

import numpy as np

from .policy import Array


def resampled(times: Array, values: Array, at: Array | float) -> Array:
    """Values (T, k) at rising times (T,), at other times (...,)."""
    return np.stack([np.interp(at, times, column) for column in values.T], axis=-1)


def between_rows(values: Array, rows: Array | float) -> Array:
    """Values (T, k) at row numbers (...,) that need not be whole."""
    return resampled(np.arange(len(values)), values, rows)
