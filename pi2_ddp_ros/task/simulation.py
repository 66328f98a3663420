"""Checking the `sim.*` settings against the robot, so that they are refused with the rest."""

import math

import numpy as np

from ..config import Config
from ..config.error_list import ErrorList
from ..config.vectors import vector
from ..robot import Robot
from .task import Task


def check_simulation(config: Config, robot: Robot, task: Task, errors: ErrorList) -> None:
    """Note lists of the wrong length, and a step that is unstable somewhere on the way."""
    sim, given = config.sim, {}
    for name, value in vars(sim).items():
        if isinstance(value, tuple | float):
            with errors.caught():
                given[name] = vector(f"sim.{name}", value, robot.n)
    # The slope of b*dq + c*tanh(dq/0.1) at rest.
    slope = given.get("viscous_friction", 0) + 10 * given.get("coulomb_friction", 0)
    root = np.sqrt(slope * np.ones(robot.n))
    path = task.first_path
    if path is None:
        path = np.linspace(task.start, task.goal, 3)[:, : robot.n]
    for q in path[[0, len(path) // 2, -1]]:
        rates, modes = np.linalg.eigh(root[:, None] * np.linalg.pinv(robot.mass_matrix(q)) * root)
        # An explicit step longer than twice the fastest time constant grows instead of decaying.
        if rates[-1] * config.task.dt / sim.substeps >= 2:
            joint = robot.joint_names[np.abs(modes[:, -1]).argmax()]
            errors.add(
                "sim.substeps",
                f"expected about {math.ceil(rates[-1] * config.task.dt)}, found "
                f"{sim.substeps}: at this task.dt the friction of {joint} makes the simulation "
                "unstable (or its robot.armature is missing)",
                ("task.dt", "robot.armature"),
            )
            return
