"""The few points of a long trajectory between which a JTC interpolates nearly all of it.

A JTC hears best effort, and loses a message that overflows its socket's buffer: by default 208 kB,
or 1,200 points of seven joints. So only the near future is sent in full. The outline stands for the
rest, and still takes the arm along its path to rest if no further message comes.
"""

import numpy as np

from ...policy import Array, cubic
from ...robot import Limits
from .points import Points

POSITION_ERROR = 5e-4  # rad or m; small beside the margins that a plan keeps
LIMIT_SHARE = 0.02  # of the velocity and effort limits, by which those may differ


def outline(points: Points, dt: float, limits: Limits) -> Array:
    """Their rows. Every segment that strays too far is halved, until none does."""
    x, rows = np.hstack([points.positions, points.velocities]), np.arange(len(points.positions))
    allowed = np.r_[np.full(len(limits.velocity), POSITION_ERROR), LIMIT_SHARE * limits.velocity]
    kept = rows[[0, -1]]
    while True:
        segment = np.searchsorted(kept, rows[1:])
        first, last = kept[segment - 1], kept[segment]
        length = (last - first)[:, None]
        phase = (rows[1:] - first)[:, None] / length
        strays = np.abs(cubic(x[first], x[last], dt * length, phase) - x[1:]) > allowed
        if (efforts := points.efforts) is not None:
            ramp = efforts[first] + phase * (efforts[last] - efforts[first])
            strays = np.hstack([strays, np.abs(ramp - efforts[1:]) > LIMIT_SHARE * limits.effort])
        middles = ((first + last) // 2)[strays.any(axis=1)]
        if len(finer := np.union1d(kept, middles)) == len(kept):
            return kept
        kept = finer
