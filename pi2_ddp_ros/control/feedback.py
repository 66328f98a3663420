"""What a policy asks of the motors."""

from dataclasses import replace

import numpy as np

from ..policy import Array, Rollouts, Trials
from ..problem import Problem


def feedback(trials: Trials, step: int, x: Array) -> Array:
    """The torques (K, m) that the policies ask for at states (K, 2n), before any limit."""
    error = x - trials.x_ref[:, step]
    return trials.u_ff[:, step] + (trials.gains[:, step] * error[:, None, :]).sum(axis=-1)


def rate_limited(problem: Problem, wanted: Array, last: Array) -> Array:
    """The torques nearest those wanted that the rate limit allows, one step after `last`."""
    if problem.arm.interface.torque_rate is None:
        return wanted
    change = problem.arm.interface.torque_rate * problem.dt
    return np.clip(wanted, last - change, last + change)


def as_commanded(trials: Trials, rollouts: Rollouts) -> Rollouts:
    """The rollouts as a model is fitted to them: with what the arm was sent as their `u`.

    For a servo that is (K, N, 3n): each step's set-point, and its torque.
    """
    if trials.set_points is None:
        return rollouts
    ran, torques = trials[: len(rollouts)], rollouts.sent
    if torques is None:
        errors = (rollouts.x - ran.x_ref)[:, :-1]
        torques = ran.u_ff + np.einsum("kjmx,kjx->kjm", ran.gains, errors)
    return replace(rollouts, u=np.dstack([trials.set_points[: len(ran), 1:], torques]), sent=None)
