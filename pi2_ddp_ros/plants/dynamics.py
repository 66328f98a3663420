"""Forward dynamics for a batch of states."""

import numpy as np
import pinocchio as pin

from ..policy import Array
from ..robot import Robot


class ForwardDynamics:
    """Accelerations under perfect gravity compensation. A row's result ignores the other rows."""

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self.pool = pin.ModelPool(robot.weightless_model, 1)

    def __call__(self, q: Array, dq: Array, torque: Array) -> Array:
        """All arrays are (K, n)."""
        robot = self.robot
        torque = torque - robot.uncompensated_gravity(q)
        columns = (np.asfortranarray(rows[:, robot.to_model].T) for rows in (q, dq, torque))
        ddq = pin.abaInParallel(1, self.pool, *columns)
        return ddq.reshape(robot.n, -1)[robot.from_model].T
