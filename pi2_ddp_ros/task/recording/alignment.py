"""From each column's own samples to one table, with angles that do not wrap."""

import numpy as np

from ...policy import Array

TURN = 2 * np.pi
BRIEF = 0.1  # s without a value, which is bridged in any recording
MISSED = 3.5  # usual intervals without a value, which are bridged in a sparse one too
WRAPPED_RANGE = TURN + 0.1  # rad either way, within which a sensor that wraps stays
NEAR_WRAP = np.pi / 2  # rad; a joint that wraps has truly moved by less between two samples
NEAR_STOP = 0.1  # rad by which a real joint may pass the stop of its URDF


def unwrapped(times: Array, angles: Array, lower: float, upper: float, speed: float) -> Array:
    """The angles (T,) of a joint with these limits, without the jumps of a sensor that wraps.

    Between sparse waypoints a joint may truly turn as far, and such a step is kept.
    """
    steps = np.diff(angles)
    jumps = np.abs(steps) > TURN - NEAR_WRAP
    if not jumps.any() or np.abs(angles).max() > WRAPPED_RANGE:
        return angles
    too_fast = np.abs(steps) > speed * np.diff(times)
    always_wraps = np.isinf(upper - lower) and np.abs(angles).max() <= np.pi + NEAR_STOP
    wraps = jumps & (too_fast | always_wraps)
    smooth = angles - TURN * np.r_[0, np.cumsum(wraps * np.round(steps / TURN))]
    # A joint with stops is on the turn that lies between them.
    for candidate in (smooth, smooth - TURN, smooth + TURN):
        if lower - NEAR_STOP <= candidate.min() and candidate.max() <= upper + NEAR_STOP:
            return candidate
    return angles


def common_times(positions: list[Array], required: list[Array]) -> Array:
    """When any position was sampled, but for a brief beginning and end that some columns lack."""
    times = positions[0]
    if not all(np.array_equal(times, other) for other in positions):
        times = np.unique(np.concatenate(positions))
    begin, end = max(own[0] for own in required), min(own[-1] for own in required)
    early = (times < begin) & (times >= begin - BRIEF)
    late = (times > end) & (times <= end + BRIEF)
    return times[~early & ~late]


def bridged(times: Array, own_times: Array, values: Array) -> Array:
    """A column at other times. It is NaN wherever the column has been missing for long."""
    if np.array_equal(times, own_times):
        return values
    result = np.interp(times, own_times, values, left=np.nan, right=np.nan)
    intervals = np.diff(own_times, prepend=own_times[0])
    following = np.searchsorted(own_times, times).clip(max=len(own_times) - 1)
    long = intervals[following] > max(BRIEF, MISSED * np.median(intervals))
    return np.where(long & (own_times[following] != times), np.nan, result)
