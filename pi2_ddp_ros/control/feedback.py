"""What a policy asks of the motors."""

import numpy as np

from ..policy import Array, Trials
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
