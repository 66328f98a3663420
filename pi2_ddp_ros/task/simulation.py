"""Checking the `sim.*` settings against the robot, so that they are refused with the rest."""

import math

import numpy as np

from ..config import Config
from ..config.error_list import ErrorList
from ..config.vectors import vector
from ..policy import Array
from ..robot import Robot
from .task import Task


def friction_slope(viscous: Array | float, coulomb: Array | float) -> Array | float:
    """The slope of b*dq + c*tanh(dq/0.1) at rest."""
    return viscous + 10 * coulomb


def friction_rate(robot: Robot, slope: Array | float, q: Array) -> tuple[float, str]:
    """The fastest rate (1/s) at which friction stops a motion at q, and the joint that it stops."""
    root = np.sqrt(slope * np.ones(robot.n))
    rates, modes = np.linalg.eigh(root[:, None] * np.linalg.pinv(robot.mass_matrix(q)) * root)
    return rates[-1], robot.joint_names[np.abs(modes[:, -1]).argmax()]


def check_simulation(config: Config, robot: Robot, task: Task, errors: ErrorList) -> None:
    """Note lists of the wrong length, and a step that is unstable somewhere on the way."""
    sim, given = config.sim, {}
    for name, value in vars(sim).items():
        if isinstance(value, tuple | float):
            with errors.caught():
                given[name] = vector(f"sim.{name}", value, robot.n)
    if sim.scene:  # MuJoCo's friction is stable at any step
        return
    slope = friction_slope(given.get("viscous_friction", 0), given.get("coulomb_friction", 0))
    path = task.first_path
    if path is None:
        path = np.linspace(task.start, task.goal, 3)[:, : robot.n]
    for q in path[[0, len(path) // 2, -1]]:
        rate, joint = friction_rate(robot, slope, q)
        # An explicit step longer than twice the fastest time constant grows instead of decaying.
        if rate * config.task.dt / sim.substeps >= 2:
            errors.add(
                "sim.substeps",
                f"expected about {math.ceil(rate * config.task.dt)}, found "
                f"{sim.substeps}: at this task.dt the friction of {joint} makes the simulation "
                "unstable (or its robot.armature is missing)",
                ("task.dt", "robot.armature"),
            )
            return
