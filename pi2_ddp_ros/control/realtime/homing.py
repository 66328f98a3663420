"""Slow, smooth motions between positions of rest."""

from dataclasses import replace

import numpy as np

from ...policy import Array
from ...robot import Limits
from ...robot.arm import Arm
from ...robot.collision.clearance import Padded
from ...task.paths import detour, least_distance
from .interlock import Fault
from .whole_arm import WholeArm

POINTS = 101  # of a path, so that a turn of a joint is checked every 0.06 rad
ROOM = 0.02  # m or rad to spare for tracking errors, where the ends have it
DEEPER = 1e-3  # m by which an arm inside a clearance may go further in, for the sensors' noise
FASTEST = 3.0  # rad/s; a higher velocity limit does not make homing faster
TORQUE_SHARE = 0.15  # of the effort limits for accelerating, which leaves most to the feedback
STATED_SHARE = 0.5  # of the acceleration limits, and of the velocity limits near a stop
CREEPING = 0.02  # rad/s, for the last of the way to a start where the limit is no speed at all
SHORTEST = 0.3  # s, several time constants of the servo
PEAK_SPEED, PEAK_ACCELERATION = 1.875, 5.77  # of minimum jerk, over a unit way in a unit time


class Trajectory:
    """Along a path (P, n) with minimum-jerk timing, within a share of the limits."""

    def __init__(self, arm: Arm, path: Array, speed: float, shortest: float = SHORTEST) -> None:
        """`speed` is a share of the velocity limits. The clearances of `arm` guard the motion."""
        self.arm, self.path, self.end = arm, path, path[-1]
        limits, spacing = arm.robot.limits, 1 / (len(path) - 1)
        tangents = np.gradient(path, spacing, axis=0)
        curvatures = np.gradient(tangents, spacing, axis=0)
        self.table = np.stack([path, tangents, curvatures], axis=1)

        # What the motion would need if it took one second.
        speeds = PEAK_SPEED * np.abs(tangents)
        accelerations = PEAK_ACCELERATION * np.abs(tangents) + PEAK_SPEED**2 * np.abs(curvatures)
        torques = accelerations @ np.abs(arm.robot.mass_matrix(path[[0, -1]])).max(axis=0)
        for_speed = (speeds / (speed * np.minimum(limits.velocity, FASTEST))).max()
        for_torque = np.sqrt((torques / (TORQUE_SHARE * limits.effort)).max())
        for_acceleration = np.sqrt((accelerations / (STATED_SHARE * limits.acceleration)).max())
        for_stops = _time_near_stops(limits, path, tangents)
        self.duration = max(shortest, for_speed, for_torque, for_acceleration, for_stops)

    def at(self, time: float) -> tuple[Array, Array, Array]:
        """Position, velocity and acceleration."""
        t = min(time / self.duration, 1.0)
        s = t**3 * (10 - 15 * t + 6 * t * t)
        ds = 30 * (t * (1 - t)) ** 2 / self.duration
        dds = 60 * t * (1 - t) * (1 - 2 * t) / self.duration**2
        place = s * (len(self.path) - 1)
        i = min(int(place), len(self.path) - 2)
        q, tangent, curvature = self.table[i] + (place - i) * (self.table[i + 1] - self.table[i])
        return q, tangent * ds, tangent * dds + curvature * ds**2


def _time_near_stops(limits: Limits, path: Array, tangents: Array) -> float:
    """The duration that keeps velocity limits which fall towards the stops."""
    t = np.linspace(0, 1, POINTS)
    way, pace = t**3 * (10 - 15 * t + 6 * t * t), 30 * (t * (1 - t)) ** 2
    pace_at_points = np.interp(np.linspace(0, 1, len(path)), way, pace)
    allowed = STATED_SHARE * np.where(tangents > 0, *limits.top_speeds(path))
    times = pace_at_points[:, None] * np.abs(tangents) / np.maximum(allowed, CREEPING)
    return float((times * limits.slows_near_stops).max())


class Shuttle:
    """Along a trajectory and back, several times over."""

    def __init__(self, out: Trajectory, cycles: int) -> None:
        self.out, self.arm, self.end = out, out.arm, out.path[0]
        self.duration = 2 * cycles * out.duration

    def at(self, time: float) -> tuple[Array, Array, Array]:
        leg, time = divmod(time, self.out.duration)
        if leg % 2 == 0:
            return self.out.at(time)
        q, dq, ddq = self.out.at(self.out.duration - time)
        return q, -dq, ddq


def way_home(whole: WholeArm, q: Array, speed: float) -> Trajectory:
    """Straight in joint space if that is clear, else round what is in the way.

    An arm that is already past a limit or a clearance may leave it, but go no deeper.
    """
    arm = whole.arm.admitting(q[None])  # for this motion alone
    limits = arm.robot.limits
    limits = replace(limits, lower=np.minimum(limits.lower, q), upper=np.maximum(limits.upper, q))
    line = np.linspace(q, whole.home, POINTS)
    at_ends = [clearance.distances(line[[0, -1]]).min(axis=0) for clearance in arm.clearances]
    for room in (ROOM, 0.0):
        rooms = [np.where(end > 0, np.minimum(end / 2, room), end - DEEPER) for end in at_ends]
        padded = list(map(Padded, arm.clearances, rooms))
        if (path := detour(line, limits, padded)) is not None:
            return Trajectory(arm, path, speed)
    blocking = min(padded, key=lambda clearance: float(least_distance(line, [clearance])))
    raise Fault(
        f"found no way from {q.round(3).tolist()} to task.start that keeps {blocking.name}; "
        "move the arm nearer by other means"
    )


def way_back(whole: WholeArm, q: Array, n: int, distance: float) -> Array:
    """A small step of the first n joints from q: homewards, or where there is room. May be zero."""
    limits, clearances, homewards = whole.robot.limits, whole.arm.clearances, whole.home - q
    above, below = limits.upper - q, q - limits.lower
    rising = np.where(np.abs(homewards) > distance, homewards > 0, above >= below)
    wanted = min(ROOM / 2, float(least_distance(q[None], clearances)) - DEEPER)
    for up in (rising, ~rising):
        size = np.clip(np.where(up, above, below) - 2 * ROOM, 0, distance)
        step = np.where(up, size, -size)
        step[n:] = 0
        if least_distance(np.linspace(q, q + step, 4), clearances) >= wanted:
            return step
    return np.zeros_like(q)
