"""What a JTC's ROS parameters say of it, and whether that suits a config."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...config import Config
from ...config.error_list import ErrorList
from ...config.vectors import vector
from ...policy import Array
from ...robot.interface import Interface

# A JTC does not tell its version. This parameter came with 4.22, as did efforts in its points.
SINCE_EFFORTS = "interpolate_from_desired_state"
GAINS = {"stiffness": "p", "damping": "d"}  # our settings, and the JTC's names for them
GAIN_ROUNDING = 1e-3  # by which a gain that was typed may differ from the driver's


@dataclass(frozen=True)
class JtcParameters:
    name: str  # of its node
    values: Mapping[str, Any]

    @property
    def joints(self) -> tuple[str, ...]:
        return tuple(self.values.get("joints") or ())

    @property
    def command_interfaces(self) -> list[str]:
        return list(self.values.get("command_interfaces") or ())

    @property
    def is_the_servo(self) -> bool:
        """Whether its own PID makes the torques. Otherwise the servo is in the hardware."""
        return self.command_interfaces == ["effort"]

    @property
    def takes_efforts(self) -> bool:
        return "effort" in self.command_interfaces and SINCE_EFFORTS in self.values

    def gains(self, letter: str, joints: Sequence[str]) -> Array:
        """The PID's `p`, `i` or `d` of these joints."""
        return np.array([self.values.get(f"gains.{name}.{letter}") or 0.0 for name in joints])

    def completed(self, config: Config, joints: Sequence[str]) -> Config:
        """The config with the servo's gains at these joints, where it has none.

        Raise ConfigError if the two disagree, or if this JTC cannot be used as it is set up.
        """
        control, errors, found = config.control, ErrorList(), {}
        if not self.command_interfaces:
            reason = f"expected a joint_trajectory_controller, but {self.name} is none"
            errors.add("control.trajectory_controller", reason)
        elif control.interface == "impedance" and not (self.is_the_servo or self.takes_efforts):
            reason = f"expected position, since {self.name} commands {self.command_interfaces}"
            errors.add("control.interface", f"{reason}; found impedance")
        elif control.interface == "impedance" and set(joints) <= set(self.joints):
            found = self._servo_gains(config, joints, errors)
        for flaw in self._flaws(config):
            errors.add("control.trajectory_controller", f"{self.name} {flaw}")
        if missing := [name for name in joints if name not in self.joints]:
            errors.add("robot.joints", f"{self.name} has {list(self.joints)}, but not {missing}")
        errors.raise_any(str(config.path))
        return config.override(found) if found else config

    def _servo_gains(
        self, config: Config, joints: Sequence[str], errors: ErrorList
    ) -> dict[str, list[float]]:
        found = {}
        for key, letter in GAINS.items():
            setting, given = f"control.{key}", getattr(config.control, key)
            told = self.gains(letter, joints)
            if not self.is_the_servo:
                if given is None:
                    reason = f"expected the gains of the hardware's servo, which {self.name} lacks"
                    errors.add(setting, f"{reason}; found nothing")
            elif given is None:
                found[setting] = told.tolist()
            elif not np.allclose(vector(setting, given, len(joints)), told, rtol=GAIN_ROUNDING):
                errors.add(
                    setting,
                    f"expected the `{letter}` gains of {self.name}, {told.tolist()}, found "
                    f"{np.asarray(given).tolist()}; leave it out, and they are read from there",
                )
        return found

    def _flaws(self, config: Config) -> list[str]:
        """Each reads on from the JTC's name."""
        values, flaws = self.values, []
        if values.get("interpolation_method", "splines") != "splines":
            flaws.append("would jump from point to point; set its interpolation_method to splines")
        if config.control.interface != "impedance":
            return flaws
        if self.is_the_servo and not (self.gains("p", self.joints) > 0).all():
            flaws.append("has a joint without a `p` gain, so nothing would hold that joint")
        if self.is_the_servo and self.gains("i", self.joints).any():
            flaws.append(
                "has `i` gains, which would carry the arm's load a second time; set them to 0, "
                "since the feed-forward torque does their job"
            )
        # After any of these it holds the arm by its PID alone.
        aborts = ["cmd_timeout"]
        if config.control.gravity == "controller":
            aborts += ["constraints.goal_time"]
            aborts += [f"constraints.{name}.trajectory" for name in self.joints]
        if given := [name for name in aborts if values.get(name)]:
            flaws.append(
                f"would drop the torque that holds the arm up; set its {', '.join(given)} to 0"
            )
        return flaws


def parameters_like(interface: Interface, joints: Sequence[str]) -> dict[str, Any]:
    """Those of a driver's controller that takes this interface's commands, for the simulator."""
    values: dict[str, Any] = {"joints": list(joints)}
    if interface.kind == "position":
        values["command_interfaces"] = ["position"]
    if interface.stiffness is not None and interface.damping is not None:
        values |= {"command_interfaces": ["effort"], SINCE_EFFORTS: False}
        for name, p, d in zip(joints, interface.stiffness, interface.damping, strict=True):
            values |= {f"gains.{name}.p": float(p), f"gains.{name}.d": float(d)}
    return values
