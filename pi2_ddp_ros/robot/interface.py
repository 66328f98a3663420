"""How an arm takes its commands."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..config import Config
from ..config.error_list import ErrorList
from ..config.schema import Numbers
from ..config.vectors import vector
from ..policy import Array
from .robot import Robot

# The servo of a simulated impedance arm, unless the config gives its gains.
FULL_TORQUE_DEFLECTION = 0.15  # rad or m, about as on a Franka
DAMPING_RATIO = 0.7  # at the greatest inertia


@dataclass(frozen=True)
class Interface:
    motors_carry_gravity: bool = False  # the effort limit applies to u + g(q)
    torque_rate: Array | None = None  # (m,) N·m/s
    hardware: bool = False  # explore gently
    disturbance: float = 0.1  # of the effort limit: the unexplained torque that is a contact
    kind: str = "torque"  # control.interface
    # (n,) each, of an impedance arm's servo. Those of a position arm are not known.
    stiffness: Array | None = None
    damping: Array | None = None

    @property
    def has_servo(self) -> bool:
        return self.kind != "torque"

    @classmethod
    def read(cls, config: Config, robot: Robot, errors: ErrorList) -> Interface:
        """A rehearsal in real time is treated as the driver would be."""
        control, torque_rate = config.control, None
        with errors.caught():
            torque_rate = _torque_rate(config, robot)
        plain = cls(
            control.motors_carry_gravity, torque_rate, config.own_clock, control.disturbance
        )
        if control.interface == "torque":
            return plain
        if robot.m < robot.n:
            reason = f"expected torque, since robot.passive is set; found {control.interface}"
            errors.add("control.interface", reason, depends_on=("robot.passive",))
            return plain
        if control.interface == "position":
            return replace(plain, kind="position")
        stiffness, damping = impedance_gains(robot, control.stiffness, control.damping, errors)
        return replace(plain, kind="impedance", stiffness=stiffness, damping=damping)


def impedance_gains(
    robot: Robot, stiffness: Numbers | None, damping: Numbers | None, errors: ErrorList
) -> tuple[Array, Array]:
    """Each joint's, from the settings. Those that are left out are the simulator's."""
    springs = robot.limits.effort / FULL_TORQUE_DEFLECTION
    with errors.caught():
        if stiffness is not None:
            springs = vector("control.stiffness", stiffness, robot.n)
    dampers = 2 * DAMPING_RATIO * np.sqrt(springs * robot.inertia_bounds[0].diagonal())
    with errors.caught():
        if damping is not None:
            dampers = vector("control.damping", damping, robot.n)
    return springs, dampers


def _torque_rate(config: Config, robot: Robot) -> Array | None:
    """The lower of the maker's limit and the user's. The former takes the place of the default."""
    stated, rates = config.robot.torque_rate_limit, []
    if stated is not None:
        rates.append(vector("robot.torque_rate_limit", stated, robot.m))
    # No guard stands behind a servo, so it is never planned for as if its torque could jump.
    cautious = config.own_clock or config.control.interface != "torque"
    shares = config.control.torque_rate_limit(cautious and stated is None)
    if shares is not None:
        rates.append(vector("control.torque_rate", shares, robot.m) * robot.limits.effort)
    return np.min(rates, axis=0) if rates else None
