"""What a cost term is told of the task when it is built."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..config.error_list import ErrorList
from ..config.schema import Numbers
from ..config.task import TIMING
from ..config.vectors import vector
from ..errors import ConfigError
from ..policy import Array
from ..robot import Robot
from ..robot.arm import Arm
from ..robot.kinematics import Frame, Kinematics
from ..robot.urdf import MAX_ANGLE


@dataclass(frozen=True)
class Scene:
    arm: Arm
    start: Array  # (n,)
    dt: float
    steps: int  # N, of the whole rollout
    folder: Path  # where relative paths start
    name: str = ""  # of the term being built
    hold: int = 0  # the last so many steps stay at the goal
    untimed: tuple[str, ...] = ()  # the via-points that may be passed at any time, in their order

    @property
    def arrival(self) -> int:
        """The step at which the goal is to be reached."""
        return self.steps - self.hold

    @property
    def robot(self) -> Robot:
        return self.arm.robot

    @property
    def kinematics(self) -> Kinematics:
        return self.arm.kinematics

    def frame(self, link: str | None) -> Frame:
        """The frame that a term's setting `link` names, by default the tool's tip."""
        try:
            return self.kinematics.frame(link)
        except ConfigError as error:
            raise ConfigError.at("link", str(error)) from None

    def step_at(self, setting: str, time: float | None, *, with_hold: bool = False) -> int:
        """The step nearest to a time; None stands for the end of the motion, or of its hold."""
        last = self.steps if with_hold else self.arrival
        duration = last * self.dt
        if time is not None and time >= duration + self.dt:
            raise ConfigError.at(
                setting, f"expected at most the task's {duration:g} s, found {time}", TIMING
            )
        return last if time is None else min(round(time / self.dt), last)

    def steps_between(self, begin: float, end: float | None, *, with_hold: bool = False) -> Array:
        """The steps from a term's setting `begin` to its `end`."""
        first = self.step_at("begin", begin, with_hold=with_hold)
        last = self.step_at("end", end, with_hold=with_hold)
        if last <= first:
            raise ConfigError.at(
                "end", f"expected a step or more after {begin:g} s, found {end}", TIMING
            )
        return np.arange(first, last + 1)


def joint_positions(
    kinematics: Kinematics, setting: str, value: Numbers | None, slack: float = 0.0
) -> Array:
    """Read a setting as joint positions inside the limits; `slack` beyond them is clipped."""
    robot, errors = kinematics.robot, ErrorList()
    q = vector(setting, value, robot.n)
    rows = robot.joint_names, q, robot.limits.lower, robot.limits.upper, kinematics.units
    for name, position, lower, upper, unit in zip(*rows, strict=True):
        if lower == -np.inf and upper == np.inf and unit == "rad":
            lower, upper = -MAX_ANGLE, MAX_ANGLE
        if not lower - slack <= position <= upper + slack:
            hint = ""
            if unit == "rad" and abs(position) > 2 * np.pi:
                hint = f"; if that is in degrees, write {np.radians(position):.4f}"
            errors.add(
                setting,
                f"expected {name} from {lower:.6g} to {upper:.6g} {unit}, "
                f"found {position:.7g}{hint}",
            )
    errors.raise_any()
    return np.clip(q, robot.limits.lower, robot.limits.upper)
