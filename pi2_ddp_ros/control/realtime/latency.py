"""Measuring the delay from a joint state to the torque that answers it.

Stamps cannot show it, since a command has none and a driver's filters hide behind its own. The
arm's response to a faint, known torque does.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...policy import Array
from ...problem import Problem

DURATION = 0.8  # s of each leg of the probe, out and back
DISTANCE = 0.06  # rad or m; moving joints do not stick
FLIP = 0.03  # s between changes of the probing torque
TORQUE_SHARE = 0.05  # of the effort limits
ACCELERATION = 4.0  # rad/s², for light joints
WINDOW = 0.016  # s
LONGEST = 0.1  # s
HOLD_UP = 0.2  # s
SIGNIFICANT = 0.15  # the fall in log residual that shows a response


def probing_torques(problem: Problem) -> Array:
    """A row (n,) for each FLIP seconds. The mean is zero over every two."""
    robot = problem.robot
    mobility = np.abs(np.linalg.inv(robot.mass_matrix(problem.start[: robot.n]))).sum(axis=0)
    size = np.minimum(TORQUE_SHARE * robot.limits.effort, ACCELERATION / mobility)
    if problem.arm.interface.torque_rate is not None:
        size = np.minimum(size, 0.4 * problem.arm.interface.torque_rate * problem.dt)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (32, 1, robot.n))
    return size * np.concatenate([signs, -signs], axis=1).reshape(-1, robot.n)


def lateness(times: Array, ages: Array) -> Array:
    """How much later than usual each command left, given the age of its state at that moment.

    Ages compare two clocks, so only what rises and falls again within HOLD_UP is a delay of ours.
    """
    reach = max(1, round(HOLD_UP / np.median(np.diff(times))))
    least = sliding_window_view(np.pad(ages, reach, "edge"), reach + 1).min(axis=1)
    usual = np.maximum(least[:-reach], least[reach:])
    return np.maximum.accumulate(times + ages - usual) - times


def impulses(times: Array, torques: Array, at: Array) -> Array:
    """The integral, up to each time in `at`, of torques (T, m) that are held from `times`."""
    total = np.cumsum(torques[:-1] * np.diff(times)[:, None], axis=0)
    return resampled(times, np.vstack([0 * torques[0], total]), at)


def resampled(times: Array, values: Array, at: Array) -> Array:
    return np.stack([np.interp(at, times, column) for column in values.T], axis=-1)


def estimate_latency(times: Array, dq: Array, torques: Array, ages: Array) -> float | None:
    """The shift of the torques that best explains the changes of velocity; None if none does.

    Each joint's change over a window is regressed on all impulses and on its own friction, so no
    inertia is assumed.
    """
    span = max(1, round(WINDOW / np.median(np.diff(times))))
    first = np.flatnonzero(times >= times[0] + LONGEST)[:-span]
    last, sent = first + span, times + lateness(times, ages)
    steps = np.diff(times, prepend=times[0])[:, None]
    rubbing = [dq, np.tanh(dq / 0.1), np.tanh(dq / 0.02), np.ones_like(dq)]
    # The trapezoid rule, as friction changes with the very response that is being timed.
    sums = np.stack([np.cumsum(steps * (f + np.roll(f, 1, axis=0)) / 2, axis=0) for f in rubbing])
    frictions, changes = (sums[:, last] - sums[:, first]).T, (dq[last] - dq[first]).T

    def misfit(latency: float) -> Array:
        total = impulses(sent, torques, times - latency)
        impulse = total[last] - total[first]
        residuals = []
        for friction, change in zip(frictions, changes, strict=True):
            columns = np.hstack([impulse, friction])
            fit = columns @ np.linalg.lstsq(columns, change, rcond=1e-8)[0]
            residuals.append(np.sum((change - fit) ** 2))
        return np.log(np.array(residuals) + 1e-12)

    coarse = np.arange(0, LONGEST, 0.004)
    misfits = np.array([misfit(latency) for latency in coarse])
    if (np.median(misfits, axis=0) - misfits.min(axis=0)).max() < SIGNIFICANT:
        return None
    best = coarse[misfits.sum(axis=1).argmin()]
    fine = np.arange(max(best - 0.003, 0), best + 0.0031, 0.00025)
    return float(min(fine, key=lambda latency: misfit(latency).sum()))
