"""Ending a servo's set-points at rest, so that the sender may fall silent at any moment."""

import math

import numpy as np

from ..policy import Array, SetPoints, cubic
from ..robot import Limits
from ..robot.arm import Arm
from .braking import BrakingModel

QUICKEST_RETURN = 0.3  # s; slow beside a servo's own motion, so that it sets off no swing
# A cubic that returns to where it began brakes as hard as an even stop in a quarter of its time.
RETURN_STOPS = 4.0
INSIDE = 0.999  # of a velocity limit, so that rounding does not pass it


def ending_at_rest(
    arm: Arm, dt: float, set_points: SetPoints, load: Array | None = None
) -> SetPoints:
    """With an even stop along a straight line, and a last step whose torque only holds the arm.

    That torque is `load` (n,), if it is known.
    """
    q, dq = np.split(set_points.x[-1], 2)
    steps = math.ceil(_stopping_time(arm, set_points.x[-1]) / dt)
    return _ending_at(arm, dt, set_points, q + dq * steps * dt / 2, steps, load)


def returning(arm: Arm, dt: float, set_points: SetPoints, q: Array) -> SetPoints:
    """With a stop that turns back to positions (n,) which the set-points have just passed."""
    last = set_points.x[-1]
    # Covering a distance d from rest, a cubic accelerates by 6 d / T² at most.
    to_return = math.sqrt(6 * _stopping_time(arm, np.r_[q, q - last[: len(q)]]))
    duration = max(QUICKEST_RETURN, RETURN_STOPS * _stopping_time(arm, last), to_return)
    return _ending_at(arm, dt, set_points, q, math.ceil(duration / dt))


def rigid_torques(arm: Arm, dt: float, x: Array) -> Array:
    """What the URDF says that each step of a motion (T+1, 2n) takes, (T, n)."""
    q, dq = np.split((x[:-1] + x[1:]) / 2, 2, axis=1)
    return arm.robot.inverse_dynamics(q, dq, np.diff(x[:, arm.robot.n :], axis=0) / dt)


def _stopping_time(arm: Arm, x: Array) -> float:
    dq = x[arm.robot.n :]
    return float(BrakingModel.at(arm, arm.robot, x[None]).stopping_time(dq[None])[0, 0])


def _ending_at(
    arm: Arm, dt: float, set_points: SetPoints, q: Array, steps: int, load: Array | None = None
) -> SetPoints:
    """Lead on to rest at positions q in so many steps, and stay there for one more."""
    limits, n = arm.robot.limits, arm.robot.n
    rest, phases = np.r_[q, np.zeros(n)], np.linspace(0, 1, steps + 1)[1:, None]
    tail = np.vstack([cubic(set_points.x[-1], rest, max(steps, 1) * dt, phases), rest])
    last = set_points.x[-1, :n]  # if it is past a limit, it must not jump inside
    inside = np.clip(tail[:, :n], np.minimum(limits.lower, last), np.maximum(limits.upper, last))
    tail = np.hstack([inside, np.where(inside == tail[:, :n], tail[:, n:], 0)])

    torques = rigid_torques(arm, dt, np.r_[set_points.x[-2:], tail])
    if load is None:  # what the last torque had beyond the URDF's is mostly a payload's weight
        load = set_points.u[-1] - torques[0]
    torques = np.clip(torques[1:] + load, *arm.torque_bounds(inside))
    if arm.interface.kind == "position":
        torques = np.zeros_like(torques)
    return SetPoints(np.r_[set_points.x, tail], np.r_[set_points.u, torques])


def within_limits(arm: Arm, dt: float, set_points: SetPoints) -> SetPoints:
    """The nearest that keep the joints' limits. Set-points that had to wait catch up later."""
    limits, (q, dq) = arm.robot.limits, np.split(set_points.x, 2, axis=1)
    q = np.clip(q, limits.lower, limits.upper)
    upwards, downwards = (np.broadcast_to(INSIDE * each, q.shape) for each in limits.top_speeds(q))
    speeds = np.diff(q, axis=0) / dt
    too_fast = ((speeds > upwards[1:]) | (-speeds > downwards[1:])).any()
    for j in range(1, len(q)) if too_fast else ():
        q[j] = np.clip(q[j], q[j - 1] - dt * downwards[j], q[j - 1] + dt * upwards[j])
    x = _gradual(limits, dt, np.hstack([q, np.clip(dq, -downwards, upwards)]))
    if arm.interface.kind == "position":
        return SetPoints(x, np.zeros_like(set_points.u))
    return SetPoints(x, np.clip(set_points.u, *arm.torque_bounds(q[:-1])))


def _gradual(limits: Limits, dt: float, x: Array) -> Array:
    """Set-points (T+1, 2n) in which a joint that passed its acceleration limit trails instead."""
    q, dq = np.split(x, 2, axis=1)
    most = INSIDE * limits.acceleration * dt  # change of speed in a step
    wanted = np.diff(q, axis=0) / dt
    # A step's mean speed is half a step away from the velocity at either end of it.
    changes = [
        np.diff(dq, axis=0),
        np.diff(wanted, axis=0),
        2 * (wanted - dq[:-1])[:1],
        2 * (wanted - dq[1:])[-1:],
    ]
    sudden = (np.abs(np.vstack(changes)) > most).any(axis=0)
    if not sudden.any():
        return x

    most = np.where(sudden, most, 0)
    trailing, speed, allowed = q.copy(), dq[0], most / 2
    for j in range(len(wanted)):
        gap = q[j] - trailing[j]
        # It closes the gap no faster than half of the limit could end that again.
        closing = np.sign(gap) * np.minimum(np.abs(gap) / dt, np.sqrt(np.abs(gap) * most / dt))
        upwards, downwards = (INSIDE * each for each in limits.top_speeds(trailing[j]))
        aim = np.clip(wanted[j] + closing, -downwards, upwards)
        speed, allowed = np.clip(aim, speed - allowed, speed + allowed), most
        trailing[j + 1] = trailing[j] + dt * speed
    speeds = np.diff(trailing, axis=0) / dt
    last = np.clip(dq[-1], speeds[-1] - most / 2, speeds[-1] + most / 2)
    velocities = np.vstack([dq[0], (speeds[:-1] + speeds[1:]) / 2, last])
    return np.where(np.tile(sudden, 2), np.hstack([trailing, velocities]), x)
