"""From set-points to the points of a JointTrajectory, which a JTC interpolates."""

import math
from typing import NamedTuple

import numpy as np

from ...policy import Array, SetPoints

SETTLED = 5  # time constants, after which less than 1% of a change is left


class Points(NamedTuple):
    """One row a point, task.dt apart."""

    positions: Array
    velocities: Array
    efforts: Array | None = None  # a JTC that commands no effort refuses any


def without_efforts(set_points: SetPoints) -> Points:
    positions, velocities = np.split(set_points.x, 2, axis=1)
    return Points(positions, velocities)


def with_efforts(set_points: SetPoints, gravity: Array | float = 0.0) -> Points:
    """`gravity` (T+1, n) is the arm's weight at each point, if the driver does not add it.

    A policy holds each torque for a step, but a JTC ramps from one point's effort to the next.
    The mean of the steps on either side of a point gives the same impulse, and no delay.
    """
    torques = np.pad(set_points.u, ((1, 1), (0, 0)), "edge")
    efforts = (torques[:-1] + torques[1:]) / 2 + gravity
    return without_efforts(set_points)._replace(efforts=efforts)


def efforts_as_offsets(points: Points, dt: float, stiffness: Array, damping: Array) -> Points:
    """For a JTC before 4.22, as Humble's is, which refuses efforts: its PD law makes them.

    The positions are offset by o, where stiffness · o + damping · do/dt = effort. Points are added
    at the end, until o has come to rest.
    """
    assert points.efforts is not None
    lag = damping / stiffness
    added = ((0, math.ceil(SETTLED * lag.max() / dt) + 1), (0, 0))
    positions, velocities, efforts = (
        np.pad(part, added, "edge")
        for part in (points.positions, points.velocities, points.efforts)
    )
    static_offsets = efforts / stiffness
    decay = np.exp(-dt / np.maximum(lag, np.finfo(float).eps))
    rates = np.zeros_like(efforts)
    for j, slope in enumerate(np.diff(static_offsets, axis=0) / dt):
        rates[j + 1] = decay * rates[j] + (1 - decay) * slope
    rates[-1] = 0  # a JTC refuses a last point that moves at all
    return Points(positions + static_offsets - lag * rates, velocities + rates)
