"""A motion for another start, goal and duration, from one that has been planned."""

import numpy as np
import pinocchio as pin

from ..policy import Array, Request
from ..robot.kinematics import Kinematics, rotation

NEWTON_STEPS = 20  # a goal nearby takes three
MOST_PULLS = 10  # of those, so that the others can converge
SAME_POSTURE = 0.02  # rad or m
LONGEST_STEP = 0.3  # rad or m; a longer one could leap to another branch of the kinematics
CONVERGED = 1e-7  # m and rad
DAMPING = 1e-8  # m², for an arm with fewer joints than the goal has coordinates


def posture_for(
    kinematics: Kinematics, request: Request, near: Array, usual: Array | None = None
) -> Array | None:
    """The goal's joint positions (n,) by Newton's method from `near`, or None if it finds none.

    A redundant arm is drawn towards a `usual` posture in the null space of the goal's Jacobian.
    """
    if request.tool_goal is None:
        return np.array(request.goal)
    q, wanted = near, rotation(request.tool_orientation) if request.tool_orientation else None
    for count in range(NEWTON_STEPS):
        pose = kinematics.pose(q)
        error = request.tool_goal - pose[:3, 3]
        if wanted is not None:
            error = np.concatenate([error, pin.log3(wanted @ pose[:3, :3].T)])
        if usual is None and np.abs(error).max() < CONVERGED:
            return q
        jacobian = np.concatenate(kinematics.jacobian(q))[: len(error)]
        normal = jacobian @ jacobian.T + DAMPING * np.eye(len(error))
        pull = np.zeros_like(q) if usual is None else usual - q
        step = pull + jacobian.T @ np.linalg.solve(normal, error - jacobian @ pull)
        q = q + step / max(np.abs(step).max() / LONGEST_STEP, 1)
        if np.abs(step).max() < SAME_POSTURE or count == MOST_PULLS:
            usual = None
    return None


def retimed(values: Array, count: int) -> Array:
    """Rows that are evenly spaced in time, as so many rows."""
    if count == len(values):
        return values
    places = np.linspace(0, len(values) - 1, count)
    before = np.minimum(places.astype(int), len(values) - 2)
    share = (places - before).reshape(-1, *[1] * (values.ndim - 1))
    return (1 - share) * values[before] + share * values[before + 1]


def warped(x: Array, start: Array, goal: Array, steps: int, dt: float, lean: float) -> Array:
    """States (steps + 1, 2n) from rest to rest, that keep the shape of the states x.

    What the ends have moved by is blended in with least jerk. `lean` is that of `Sensors`.
    """
    n = len(start)
    dq = retimed(x[:, n:], steps + 1) * (len(x) - 1) / steps
    dq[[0, -1]] = 0
    lacking = goal - start - dt * dq.sum(axis=0)
    dq = dq + bell(steps) * lacking / dt
    return np.hstack([start + integral(dq, dt, lean), dq])


def bell(steps: int) -> Array:
    """The speeds (steps + 1, 1) of a motion of least jerk. They sum to 1."""
    phase = np.linspace(0, 1, steps + 1)[:, None]
    speeds = (phase * (1 - phase)) ** 2
    return speeds / speeds.sum()


def integral(dq: Array, dt: float, lean: float) -> Array:
    """The positions, from 0, to which velocities lead."""
    travels = dt * ((1 - lean) * dq[:-1] + lean * dq[1:])
    return np.cumsum(np.r_[0 * dq[:1], travels], axis=0)
