"""Linear interpolation between the rows of a signal, and timing laws from rest to rest.

Beyond its ends, each stays at them.
"""

import numpy as np

from .policy import Array


def resampled(times: Array, values: Array, at: Array | float) -> Array:
    """Values (T, k) at rising times (T,), at other times (...,)."""
    return np.stack([np.interp(at, times, column) for column in values.T], axis=-1)


def between_rows(values: Array, rows: Array | float) -> Array:
    """Values (T, k) at row numbers (...,) that need not be whole."""
    return resampled(np.arange(len(values)), values, rows)


def smoothstep(phase: Array) -> Array:
    """The cubic from rest at 0 to rest at 1, as the phase goes there."""
    phase = np.clip(phase, 0, 1)
    return phase**2 * (3 - 2 * phase)


def least_jerk(phase: Array) -> Array:
    """The minimum-jerk quintic, which also begins and ends without acceleration."""
    phase = np.clip(phase, 0, 1)
    return phase**3 * (10 - 15 * phase + 6 * phase**2)
