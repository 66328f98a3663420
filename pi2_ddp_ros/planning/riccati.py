"""DDP's backward and forward pass on a linear-quadratic problem."""

from dataclasses import dataclass

import numpy as np

from ..policy import Array


@dataclass(frozen=True)
class Solution:
    """In homogeneous coordinates, a state is (1, s) and a stage is z = (1, s, u)."""

    stages: Array  # (N+1, z) from s_0 = 0
    gains: Array  # (N, m, 1 + s): the feedforward k_j, then the feedback K_j
    costates: Array  # (N+1, 1 + s): the value's gradient along the stages


def riccati(hessians: Array, transitions: Array) -> Solution:
    """Minimise the sum of z' H_j z / 2 subject to (1, s_{j+1}) = F_j z_j.

    H is (N+1, z, z) and F is (N, 1 + s, z). At each stage Q = H + F' V F, and the gain is
    -Q_uu⁻¹ Q_us.
    """
    from scipy.linalg.lapack import dgesv  # slow to import, and reading a config loads this module

    steps, size, stage_size = transitions.shape
    gains = np.empty((steps, stage_size - size, size))
    values = np.empty((steps + 1, size, size))
    value = values[-1] = hessians[-1, :size, :size]
    for j in range(steps - 1, -1, -1):
        transition = transitions[j]
        q = hessians[j] + transition.T.dot(value.dot(transition))
        _, _, solved, singular = dgesv(q[size:, size:], q[size:, :size])  # a third of numpy's time
        if singular:
            raise np.linalg.LinAlgError(f"the cost has no minimum over the torques of step {j}")
        gain = gains[j] = -solved
        value = q[:size, :size] + q[:size, size:].dot(gain)
        value = values[j] = (value + value.T) * 0.5

    closed_loop = transitions[:, :, :size] + transitions[:, :, size:] @ gains
    stages = np.zeros((steps + 1, stage_size))
    states = stages[:, :size]
    states[0, 0] = 1
    for j in range(steps):
        states[j + 1] = closed_loop[j].dot(states[j])
    stages[:-1, size:] = np.einsum("jus,js->ju", gains, states[:-1])
    return Solution(stages, gains, np.einsum("jst,jt->js", values, states))
