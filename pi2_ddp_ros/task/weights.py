"""The price of effort, and the unit in which tolerances become weights."""

import numpy as np

from ..config import Config
from ..config.vectors import vector
from ..policy import Array
from ..robot import Robot

RAW_EFFORT = 10.0  # the paper's R
# Of the effort limit: about what it takes to move joints with no motor, which a path does not show.
SWINGING_TORQUE = 0.25


def effort_weights(config: Config, robot: Robot, path: Array) -> tuple[Array, float]:
    """R's diagonal (m,), and about what the effort of following a path (N+1, n) costs under it."""
    cost = config.cost
    squares = 0.5 * (len(path) - 1) * _mean_square_torque(robot, path, config.task.dt)
    if any(raw is not None for raw in (cost.effort, cost.terminal, cost.tool_terminal, cost.state)):
        weights = vector("cost.effort", RAW_EFFORT if cost.effort is None else cost.effort, robot.m)
        return weights, float(weights @ squares)
    weights = robot.limits.effort**-2.0
    return weights / (weights @ squares), 1.0


def _mean_square_torque(robot: Robot, path: Array, dt: float) -> Array:
    """Only its order of magnitude matters, so the URDF's inertias may be well off."""
    dq, ddq = (path[2:] - path[:-2]) / (2 * dt), np.diff(path, 2, axis=0) / dt**2
    rows = range(0, len(dq), len(dq) // 25 + 1)
    torques = np.array([robot.inverse_dynamics(path[j + 1], dq[j], ddq[j]) for j in rows])
    effort = robot.limits.effort
    # A slow motion is mostly friction, which the URDF does not tell.
    friction = np.minimum(0.1 * effort, 5 * np.diag(robot.mass_matrix(path[0]))[robot.motors])
    if robot.m < robot.n:
        friction = np.maximum(friction, SWINGING_TORQUE * effort)
    return np.minimum(np.mean(torques[:, robot.motors] ** 2, axis=0) + friction**2, effort**2)
