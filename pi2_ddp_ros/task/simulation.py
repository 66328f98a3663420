"""Checking the `sim.*` settings against the robot, so that they are refused with the rest."""

import math

import numpy as np

from ..config import Config
from ..config.error_list import ErrorList
from ..config.vectors import vector
from ..policy import Array
from ..robot import Robot


def check_simulation(config: Config, robot: Robot, postures: Array, problems: ErrorList) -> None:
    """Note lists of the wrong length, and a step that is unstable at any of the postures."""
    sim, given = config.sim, {}
    for name, value in vars(sim).items():
        if isinstance(value, tuple | float):
            with problems.caught():
                given[name] = vector(f"sim.{name}", value, robot.n)
    # The slope of b*dq + c*tanh(dq/0.1) at rest.
    slope = given.get("viscous_friction", 0) + 10 * given.get("coulomb_friction", 0)
    root = np.sqrt(slope * np.ones(robot.n))
    for q in postures:
        rates, modes = np.linalg.eigh(root[:, None] * np.linalg.pinv(robot.mass_matrix(q)) * root)
        # An explicit step longer than twice the fastest time constant grows instead of decaying.
        if rates[-1] * config.task.dt / sim.substeps >= 2:
            joint = robot.joint_names[np.abs(modes[:, -1]).argmax()]
            problems.append(
                f"sim.substeps: expected about {math.ceil(rates[-1] * config.task.dt)}, found "
                f"{sim.substeps}: at this task.dt the friction of {joint} makes the simulation "
                "unstable (or its robot.armature is missing)"
            )
            return
