"""Noticing from one rollout that the arm carries more or less than its model says."""

import numpy as np

from ..model import Record
from ..robot.robot import GRAVITY
from .fits import Fit

MOVING = 0.02  # rad/s or m/s; at a joint that is slower, dry friction may hold any torque
LEAST_LOAD = 0.01  # of an effort limit: about three times what a model lacks without a change
LEAST_SHOWN = 0.1  # of the weight's squared torques, that must fall on moving joints to tell it


def unexplained_mass(fit: Fit, record: Record) -> float:
    """The mass at the tool (kg) that best explains what the model does not; 0 if too little shows.

    This is least squares on the weight alone, which outweighs the inertia in all but a throw.
    """
    robot, x = fit.problem.robot, record.motion.x
    q, dq = np.split((x[:-1] + x[1:]) / 2, 2, axis=1)
    vertical = fit.problem.kinematics.jacobian(q)[0][:, 2]
    per_kg = GRAVITY * vertical[:, robot.motors] / robot.limits.effort
    shown = np.where(np.abs(dq[:, robot.motors]) > MOVING, per_kg, 0)
    if np.sum(shown**2) <= LEAST_SHOWN * np.sum(per_kg**2):
        return 0.0
    unexplained = fit.unexplained(record)[:, robot.motors] / robot.limits.effort
    mass = float(np.sum(shown * unexplained) / np.sum(shown**2))
    return mass if abs(mass) * np.abs(shown).max() > LEAST_LOAD else 0.0
