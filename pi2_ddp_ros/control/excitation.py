"""The gentle motion of commissioning: each joint goes out and back a few times, near the start."""

import numpy as np

from ..policy import Array
from ..problem import Problem
from ..robot import Limits
from ..safety.measurement import LONGEST

CYCLE = 0.45  # s, out and back: below the resonance of even a soft arm
CYCLE_PERIODS = 12  # at least, for a controller with long steps
FADE = 0.35  # s in which the motion grows to its size, while the arm's gain becomes known
TRAVEL = 0.1  # rad or m of a joint
TOOL_TRAVEL = 0.04  # m that one joint may move the tool
TOOL_DROP = 0.03  # m below the start, where the tool is taken to meet something
SLIDING_SPEED = 0.3  # rad/s, at which friction has settled
SPEED_SHARES = 0.18, 0.35  # of the velocity limit: the usual, and the most to reach that speed
TORQUE_SHARE = 0.11  # of the effort limit
ACCELERATION = 8.0  # rad/s²
RETREAT = 0.4  # of the travel
ROOM_SHARE = 0.5  # of the way to a stop or an obstacle, by all joints together


def probing_speed(limits: Limits) -> Array:
    """The top speed (n,) of the motion."""
    return np.clip(SLIDING_SPEED, *np.outer(SPEED_SHARES, limits.velocity))


def excitation(problem: Problem, period: float, count: int, fading: float = FADE) -> Array:
    """Offsets (count + 1, n) from the start, one a period. They begin and end at rest."""
    robot, limits = problem.robot, problem.robot.limits
    q, duration = problem.start[: robot.n], min(count * period, LONGEST)
    # Neighbours have different frequencies, which tells their inertias apart.
    cycle = max(CYCLE, CYCLE_PERIODS * period)
    cycles = max(1, round(duration / cycle)) + np.arange(robot.n) % 2 * (duration > cycle)
    frequency = 2 * np.pi * cycles / duration
    time = np.minimum(period * np.arange(count + 1), duration)[:, None]
    fading = min(fading, duration / 2)
    fade = np.sin(np.pi / 2 * np.minimum(np.minimum(time, 2 * (duration - time)) / fading, 1))
    # A slow joint needs much of its top speed to slide, so it takes longer to get there.
    early = SPEED_SHARES[0] * limits.velocity / probing_speed(limits)
    fade = fade * (early + (1 - early) * np.clip(time / fading - 1, 0, 1))

    by_tool = problem.kinematics.jacobian(q)[0]
    inertia = np.abs(robot.mass_matrix(q)[robot.motors]) + 1e-12
    by_torque = (TORQUE_SHARE * limits.effort[:, None] / inertia).min(axis=0)
    sizes = [
        np.full(robot.n, TRAVEL),
        TOOL_TRAVEL / (np.linalg.norm(by_tool, axis=0) + 1e-12),
        2 * probing_speed(limits) / frequency,
        2 * np.minimum(ACCELERATION, by_torque) / frequency**2,
        2 * limits.acceleration / frequency**2,
    ]
    travel, hemmed_in = _within_room(problem, robot.driven * np.min(sizes, axis=0), by_tool[2])
    # A joint with a stop close behind it first makes room for overshooting.
    retreat = RETREAT * hemmed_in * np.sin(np.pi / 2 * np.minimum(2 * time / fading, 1)) ** 2
    return travel * (retreat + (1 - retreat) * fade * np.sin(frequency * time / 2) ** 2)


def _within_room(problem: Problem, travel: Array, rise: Array) -> tuple[Array, Array]:
    """Each joint's signed travel (n,) towards the more room; and from 0 to 1, its lack behind."""
    robot, limits = problem.robot, problem.robot.limits
    q, unit = problem.start[: robot.n], np.eye(robot.n)
    parts = [(q - limits.lower, unit), (limits.upper - q, -unit), ([TOOL_DROP], rise[None])]
    parts += [clearance.linearize(q) for clearance in problem.arm.clearances]
    distances, slopes = (np.concatenate(each) for each in zip(*parts, strict=True))
    room = ROOM_SHARE * np.maximum(distances, 1e-6)[:, None]

    def used(signed: Array) -> Array:
        """The share (k, n) of each room that each joint's travel takes."""
        return np.maximum(-slopes * signed, 0) / room

    signed = np.where(used(travel).max(axis=0) <= used(-travel).max(axis=0), travel, -travel)
    shares = used(signed)
    crowding = np.where(shares > 1e-3, shares.sum(axis=1, keepdims=True), 0).max(axis=0)
    return signed / np.maximum(crowding, 1), np.clip(used(-signed).max(axis=0) - 1, 0, 1)
