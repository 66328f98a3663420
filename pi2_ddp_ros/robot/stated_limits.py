"""Limits that makers state, and for which the URDF standard has no place."""

import numpy as np

from ..config.error_list import ErrorList
from ..config.robot import RobotSettings
from ..config.vectors import vector
from ..errors import ConfigError
from ..policy import Array
from .description import Description
from .elements import read_numbers

NEAR_STOPS = "position_based_velocity_limits"  # Franka's element of a <joint>


def stated_limits(
    description: Description, joints: list[str], settings: RobotSettings, errors: ErrorList
) -> tuple[Array, Array, Array]:
    """The acceleration limit, the deceleration limit and the velocity offset, each (n,)."""
    n = len(joints)
    acceleration = np.array([description.joints[name].acceleration for name in joints])
    deceleration, offset = np.full(n, np.inf), np.zeros(n)
    for element in description.root.findall(f"joint[{NEAR_STOPS}]"):
        if (name := element.get("name", "")) not in joints:
            continue
        with errors.caught("robot.urdf", about=f"joint {name}"):
            (rate,) = read_numbers(element, NEAR_STOPS, "deceleration_limit", "0")
            (speed,) = read_numbers(element, NEAR_STOPS, "velocity_offset", "0")
            if rate <= 0 or speed < 0:
                raise ConfigError(
                    f"<{NEAR_STOPS}>: expected a deceleration_limit above 0 and a "
                    f"velocity_offset of at least 0, found {rate:g} and {speed:g}"
                )
            deceleration[joints.index(name)], offset[joints.index(name)] = rate, speed

    def given(name: str, default: Array) -> Array:
        with errors.caught():
            if (value := getattr(settings, name)) is not None:
                return vector(f"robot.{name}", value, n)
        return default

    return (
        given("acceleration_limit", np.where(acceleration > 0, acceleration, np.inf)),
        given("deceleration_limit", deceleration),
        given("velocity_offset", offset),
    )
