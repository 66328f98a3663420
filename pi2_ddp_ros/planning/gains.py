"""The feedback that holds the arm on a plan."""

import numpy as np

from ..model import Linearization, Motion
from ..policy import Array
from ..robot.arm import Arm
from ..task.task import Task
from .objective import state_metric
from .riccati import riccati

TORQUE_NOISE = 0.01  # the most that sensor noise may move a torque, as a share of its limit
DELAY_PHASE = 0.3  # rad of phase that the delay may cost a velocity feedback
# From stiff to soft: the share of the cost's own curvature, and of the tracking bandwidth.
SOFTENING = [(10.0**-k, 1.0) for k in range(7)] + [(0.0, 0.6**k) for k in range(5)]


def bandwidth(dt: float, delay: float = 0.0) -> float:
    """A tracking bandwidth (rad/s) that stays stable with a third of the expected inertia."""
    return min(20.0, 0.25 / (dt + delay))


def tracking_gains(
    arm: Arm,
    task: Task,
    motion: Motion,
    model: Linearization,
    sensor_noise: Array | float = 0.0,
    delay: float = 0.0,
) -> Array:
    """The stiffest Riccati gains (N, m, 2n) that this sensor noise (2n,) and delay allow.

    The cost alone would let errors grow and mend them in the last steps, at the motors' limits.
    A term for nearness to the plan has them mended as they arise.
    """
    n, m, steps = arm.robot.n, arm.robot.m, task.steps
    x = slice(1, 1 + 2 * n)
    curvature = task.cost.quadratic(motion.x, motion.u)[1][:, : 2 * n, : 2 * n]
    # The policy cannot see earlier torques, so their effect counts as this step's.
    by_torque = model.by_held_torque
    transitions = np.zeros((steps, 1 + 2 * n, 1 + 2 * n + m))
    transitions[:, x, 1:] = np.concatenate([model.by_state, by_torque], axis=2)
    hessians = np.zeros((steps + 1, 1 + 2 * n + m, 1 + 2 * n + m))
    hessians[:, -m:, -m:] = np.diag(task.cost.effort)

    for share, slowing in SOFTENING:
        frequency = slowing * bandwidth(task.dt, delay)
        tracking = state_metric(task.cost.effort, model.inertia, frequency)
        hessians[:, x, x] = share * curvature + tracking
        gains = riccati(hessians, transitions).gains[..., 1:]
        chatter = np.linalg.norm(gains * sensor_noise, axis=2) / arm.robot.limits.effort
        damping = np.abs(np.einsum("jnm,jmn->jn", by_torque[:, n:], gains[..., n:])) / task.dt
        if chatter.max() <= TORQUE_NOISE and damping.max() * delay <= DELAY_PHASE:
            break
    return gains
