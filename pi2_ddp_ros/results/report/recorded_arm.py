"""A session's arm, from its journal alone."""

from functools import cached_property
from typing import Any

import numpy as np

from ...model.model_file import stored_arm
from ...policy import Array
from ...robot import Limits
from ...robot.kinematics import Frame
from ..journal import Batch
from ..peak import whole_torques
from ..stored_arm import interface_of


class RecordedArm:
    def __init__(self, setup: dict[str, Any]) -> None:
        self.dt: float = setup["dt"]
        self.settings: dict[str, Any] = setup["settings"]
        self.joints: list[str] = setup["joint_names"]
        self.motors: list[str] = setup["motor_names"]
        self.n = len(self.joints)
        self.limits = _limits(setup["limits"], self.n)
        self.interface = interface_of(self.settings)
        self.motors_carry_gravity: bool = setup["motors_carry_gravity"]

        robot = {name.removeprefix("robot."): value for name, value in self.settings.items()}
        self.kinematics = stored_arm(setup["urdf"], robot | {"joints": self.joints}).kinematics
        tool = setup["scene"]["tool"]
        self.tool = Frame("tool", tool["body"], np.array(tool["placement"]))
        self.units = list(self.kinematics.units)
        self.torque_units = list(self.kinematics.effort_units)

    @property
    def terms(self) -> dict[str, dict[str, Any]]:
        """The settings of each cost term, by its name."""
        terms: dict[str, dict[str, Any]] = {}
        for name, value in self.settings.items():
            if name.startswith("terms."):
                _, term, key = name.split(".", 2)
                terms.setdefault(term, {})[key] = value
        return terms

    @cached_property
    def outcome(self) -> dict[str, Any]:
        """The name and the settings of any term that is measured after each rollout."""
        measured = (term | {"name": name} for name, term in self.terms.items() if "adjust" in term)
        return next(measured, {})

    def tool_position(self, x: Array) -> Array:
        """At positions (..., n), or at states."""
        return self.kinematics.position(x[..., : self.n], self.tool)

    def whole_torques(self, batch: Batch) -> Array:
        """(K, N, m). The journal has the gravity torques only if the limits counted them."""
        if self.motors_carry_gravity:
            return batch.motor_torques
        return whole_torques(self.kinematics, batch.rollouts)


def _limits(recorded: dict[str, list[float | None]], n: int) -> Limits:
    """JSON has null where there is no limit, and older journals have fewer kinds."""

    def read(kind: str, if_none: float) -> Array:
        values = recorded.get(kind, [None] * n)
        return np.array([if_none if value is None else value for value in values])

    return Limits(
        lower=read("lower", -np.inf),
        upper=read("upper", np.inf),
        velocity=read("velocity", np.inf),
        effort=read("effort", np.inf),
        acceleration=read("acceleration", np.inf),
        deceleration=read("deceleration", np.inf),
        velocity_offset=read("velocity_offset", 0.0),
    )
