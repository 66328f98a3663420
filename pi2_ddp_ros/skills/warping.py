"""A motion for another start, goal and duration, from one that has been planned."""

from collections.abc import Sequence

import numpy as np
import pinocchio as pin

from ..costs.target import Target
from ..policy import Array, Request
from ..robot.kinematics import Kinematics, rotation

NEWTON_STEPS = 20  # a goal nearby takes three
LONGEST_STEP = 0.3  # rad or m; a longer one could leap to another branch of the kinematics
CONVERGED = 1e-7  # m and rad
BENDS = 8  # smooth shapes for each joint, enough for a few via-points
BENDING_STEPS = 2  # of Gauss-Newton, which take an error of 10 cm to well below a millimetre
DAMPING = 1e-8  # m², for an arm with fewer joints than the goal has coordinates


def posture_for(kinematics: Kinematics, request: Request, near: Array) -> Array | None:
    """The goal's joint positions (n,) nearest to `near`, or None if Newton's method finds none."""
    if request.tool_goal is None:
        return np.array(request.goal)
    q, wanted = near, rotation(request.tool_orientation) if request.tool_orientation else None
    for _ in range(NEWTON_STEPS):
        pose = kinematics.pose(q)
        error = request.tool_goal - pose[:3, 3]
        if wanted is not None:
            error = np.concatenate([error, pin.log3(wanted @ pose[:3, :3].T)])
        if np.abs(error).max() < CONVERGED:
            return q
        jacobian = np.concatenate(kinematics.jacobian(q))[: len(error)]
        normal = jacobian @ jacobian.T + DAMPING * np.eye(len(error))
        step = jacobian.T @ np.linalg.solve(normal, error)
        q = q + step / max(np.abs(step).max() / LONGEST_STEP, 1)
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
    dq = dq + _bell(steps) * lacking / dt
    return np.hstack([start + _integral(dq, dt, lean), dq])


def bent(x: Array, targets: Sequence[Target], arrival: int, dt: float, lean: float) -> Array:
    """The states x, bent smoothly towards what via-points and paths ask for. The ends stay."""
    n, orders = x.shape[1] // 2, np.arange(1, BENDS + 1)
    bell = _bell(arrival)
    speeds = bell * np.polynomial.legendre.legvander(np.linspace(-1, 1, arrival + 1), BENDS)[:, 1:]
    speeds -= bell * speeds.sum(axis=0)
    shapes = np.stack([_integral(speeds, dt, lean), speeds], axis=1)  # (steps, 2, BENDS)
    shapes = np.pad(
        shapes / np.abs(shapes[:, 0]).max(axis=0), ((0, len(x) - len(bell)), (0, 0), (0, 0))
    )
    price = np.diag(np.tile(orders**4.0, n))  # as the acceleration of each does
    for _ in range(BENDING_STEPS):
        normal, pull = price.copy(), np.zeros(len(price))
        for target in targets:
            by_state = target.quantity.jacobian(x[target.steps]) / target.tolerance
            by_state = by_state.reshape(*by_state.shape[:2], 2, n)
            rows = np.einsum("skdn,sdb->sknb", by_state, shapes[target.steps]).reshape(
                -1, len(price)
            )
            normal += rows.T @ rows / len(target.steps)
            pull -= rows.T @ target.errors(x).ravel() / (target.tolerance * len(target.steps))
        sizes = np.linalg.solve(normal, pull).reshape(n, BENDS)
        x = x + (shapes @ sizes.T).reshape(x.shape)
    return x


def _bell(steps: int) -> Array:
    """The speeds (steps + 1, 1) of a motion of least jerk. They sum to 1."""
    phase = np.linspace(0, 1, steps + 1)[:, None]
    bell = (phase * (1 - phase)) ** 2
    return bell / bell.sum()


def _integral(dq: Array, dt: float, lean: float) -> Array:
    travels = dt * ((1 - lean) * dq[:-1] + lean * dq[1:])
    return np.cumsum(np.r_[0 * dq[:1], travels], axis=0)
