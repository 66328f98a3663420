"""From samples at the driver's irregular times to a record on a regular grid."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...interpolation import resampled
from ...policy import Array

LONGEST_HOLD_UP = 0.2  # s; a longer rise of the states' age is a drift between two clocks


def lateness(times: Array, ages: Array) -> Array:
    """How much later than usual each command left, given the age of its state at that moment."""
    reach = max(1, round(LONGEST_HOLD_UP / np.median(np.diff(times))))
    least = sliding_window_view(np.pad(ages, reach, "edge"), reach + 1).min(axis=1)
    usual = np.maximum(least[:-reach], least[reach:])  # of the time before, and the time after
    return np.maximum.accumulate(times + ages - usual) - times


def mean_torques(times: Array, torques: Array, grid: Array) -> Array:
    """Over each step of the grid, of torques (T, m) that are each held from one of `times`."""
    impulses = np.cumsum(torques[:-1] * np.diff(times)[:, None], axis=0)
    impulses = np.vstack([np.zeros_like(torques[0]), impulses])
    return np.diff(resampled(times, impulses, grid), axis=0) / np.diff(grid)[:, None]
