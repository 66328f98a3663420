"""Slow, smooth motions between positions of rest."""

from dataclasses import dataclass, replace

import numpy as np

from ...policy import Array
from ...robot import Clearance
from ...task.paths import detour, least_distance
from .interlock import Fault
from .whole_arm import WholeArm

POINTS = 101
ROOM = 0.02  # m to spare for tracking errors, where the ends have it
FASTEST = 3.0  # rad/s; a higher velocity limit does not make homing faster
TORQUE_SHARE = 0.15  # of the effort limits, for accelerating
SHORTEST = 0.3  # s


class Motion:
    """Along a path (P, n) with minimum-jerk timing, within a share of the limits."""

    def __init__(self, body: WholeArm, path: Array, speed: float, least: float = SHORTEST) -> None:
        robot, self.arm = body.robot, body.arm  # whose clearances guard this motion
        self.path, self.end = path, path[-1]
        self.slopes = np.gradient(path, 1 / (len(path) - 1), axis=0)
        bends = np.gradient(self.slopes, 1 / (len(path) - 1), axis=0)
        self.table = np.stack([path, self.slopes, bends], axis=1)
        # Over a unit time, minimum jerk peaks at a speed of 1.875 and an acceleration of 5.77.
        top = speed * np.minimum(robot.limits.velocity, FASTEST)
        accelerations = 5.77 * np.abs(self.slopes) + 1.875**2 * np.abs(bends)
        torques = accelerations @ np.abs(robot.mass_matrix(path[[0, -1]])).max(axis=0)
        self.duration = max(
            least,
            1.875 * (np.abs(self.slopes) / top).max(),
            np.sqrt((torques / (TORQUE_SHARE * robot.limits.effort)).max()),
        )

    def at(self, time: float) -> tuple[Array, Array, Array]:
        """Position, velocity and acceleration."""
        t = min(time / self.duration, 1.0)
        s = t**3 * (10 - 15 * t + 6 * t * t) * (len(self.path) - 1)
        ds = 30 * (t * (1 - t)) ** 2 / self.duration
        dds = 60 * t * (1 - t) * (1 - 2 * t) / self.duration**2
        i = min(int(s), len(self.path) - 2)
        q, slope, bend = self.table[i] + (s - i) * (self.table[i + 1] - self.table[i])
        return q, slope * ds, slope * dds + bend * ds**2


@dataclass
class Padded:
    """A clearance with some room to spare, or with some allowance."""

    inner: Clearance
    room: Array
    name: str = ""

    def distances(self, q: Array) -> Array:
        return self.inner.distances(q) - self.room

    def linearize(self, q: Array) -> tuple[Array, Array]:
        return self.distances(q), self.inner.linearize(q)[1]


def way_home(body: WholeArm, q: Array, speed: float) -> Motion:
    """Straight in joint space if that is clear, else round what is in the way.

    An arm that is already past a limit or a clearance may leave it, but go no deeper.
    """
    limits, home = body.robot.limits, body.start[: body.robot.n]
    limits = replace(limits, lower=np.minimum(limits.lower, q), upper=np.maximum(limits.upper, q))
    line = np.linspace(q, home, POINTS)
    body = replace(body, arm=body.arm.admitting(q[None]))  # for this motion alone
    ends = [clearance.distances(line[[0, -1]]).min(axis=0) for clearance in body.arm.clearances]
    for share in (0.5, 0.0):
        rooms = [np.where(end > 0, share * np.minimum(end, 2 * ROOM), end - 1e-3) for end in ends]
        padded = list(map(Padded, body.arm.clearances, rooms))
        if (path := detour(line, limits, padded)) is not None:
            return Motion(body, path, speed)
    blocking = min(padded, key=lambda clearance: float(least_distance(line, [clearance]))).inner
    raise Fault(
        f"found no way from {q.round(3).tolist()} to task.start that keeps {blocking.name}; "
        "move the arm nearer by other means"
    )


def way_back(body: WholeArm, q: Array, n: int, distance: float) -> Array:
    """A small step of the first n joints from q: homewards, or where there is room. May be zero."""
    limits, homewards = body.robot.limits, body.start[: len(q)] - q
    above, below = limits.upper - q, q - limits.lower
    rising = np.where(np.abs(homewards) > distance, homewards > 0, above >= below)
    wanted = min(ROOM / 2, float(least_distance(q[None], body.arm.clearances)) - 1e-3)
    for up in (rising, ~rising):
        step = np.where(up, 1, -1) * np.clip(np.where(up, above, below) - 2 * ROOM, 0, distance)
        step[n:] = 0
        if least_distance(np.linspace(q, q + step, 4), body.arm.clearances) >= wanted:
            return step
    return np.zeros_like(q)
