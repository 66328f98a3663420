"""Whether a recorded motion passed a limit."""

import numpy as np

from ..model import Sensors
from ..policy import Array
from ..robot import Limits
from ..robot.arm import Arm
from ..robot.limits import ACCELERATION_WINDOW

NOISE_DEVIATIONS = 4 * np.sqrt(2)  # of one sample, in the difference of two


def accelerated_too_hard(limits: Limits, x: Array, dt: float) -> bool:
    """Whether measured states (N+1, 2n) show it, over a window and beyond their noise."""
    n, window = len(limits.acceleration), max(1, round(ACCELERATION_WINDOW / dt))
    change = np.abs(x[window:, n:] - x[:-window, n:])
    excess = change - limits.acceleration * window * dt
    if not (excess > 0).any():
        return False
    return bool((excess > NOISE_DEVIATIONS * Sensors.estimate([x], dt).noise[n:]).any())


def passed_at_samples(arm: Arm, x: Array) -> Array:
    """For each motion (..., N+1, 2n) of true states."""
    passed = np.asarray(arm.robot.limits.passed(x).any(axis=-1))
    for clearance in arm.clearances:
        passed |= (clearance.distances(x[..., : arm.robot.n]) < 0).any(axis=(-1, -2))
    return passed


def passed(arm: Arm, sensors: Sensors, x: Array, dt: float) -> bool:
    """For measured states (N+1, 2n), with the velocity filter undone, and between them too."""
    if accelerated_too_hard(arm.robot.limits, x, dt):
        return True
    x = sensors.true_states(x, dt)
    q, dq = np.split(x, 2, axis=1)
    first, last = dq[:-1], dq[1:]
    # A joint that turns round within a step goes further than either sample shows.
    turning = np.divide(first, first - last, out=np.zeros_like(first), where=first * last < 0)
    furthest = q[:-1] + turning * dt * first / 2
    # A step that covers more way than its ends suggest had a peak of speed, at worst a triangle.
    excess = np.diff(q, axis=0) / dt - (first + sensors.lean * (last - first))
    explained_by_noise = NOISE_DEVIATIONS * sensors.noise[: arm.robot.n] / dt
    excess -= np.clip(excess, -explained_by_noise, explained_by_noise)
    fastest = (first + last) / 2 + 2 * excess
    return bool(passed_at_samples(arm, np.r_[x, np.hstack([furthest, fastest])]))
