"""Noticing from one rollout that the arm carries more or less than its model says."""

import numpy as np

from ..model import Record
from ..robot.robot import GRAVITY
from .fits import Fit

MOVING = 0.02  # rad/s or m/s; at a joint that is slower, dry friction may hold any torque
LEAST_LOAD = 0.01  # of an effort limit: about three times what a model lacks without a change


def unexplained_mass(fit: Fit, record: Record) -> float:
    """The mass at the tool (kg) that best explains what the model does not; 0 if it is too small.

    This is least squares on the weight alone, which outweighs the inertia in all but a throw.
    """
    robot, x = fit.problem.robot, record.motion.x
    q, dq = np.split((x[:-1] + x[1:]) / 2, 2, axis=1)
    vertical = fit.problem.kinematics.jacobian(q)[0][:, 2]
    counts = (np.abs(dq) > MOVING)[:, robot.motors] / robot.limits.effort
    per_kg = GRAVITY * vertical[:, robot.motors] * counts
    unexplained = fit.unexplained(record)[:, robot.motors] * counts
    if not per_kg.any():
        return 0.0
    mass = float(np.sum(per_kg * unexplained) / np.sum(per_kg**2))
    return mass if abs(mass) * np.abs(per_kg).max() > LEAST_LOAD else 0.0
