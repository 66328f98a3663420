"""Keeping an orientation, as for a full cup."""

from dataclasses import dataclass

import numpy as np

from ..config import schema
from ..config.schema import accuracy, flag, number, positive, setting, text
from ..config.terms import TermSettings
from ..errors import ConfigError
from .quantities import Directions
from .scene import Scene
from .target import Target
from .term import Term


@dataclass(frozen=True)
class KeepOrientation(TermSettings):
    """Keeps the tool from tilting. By default, whatever points up at the start stays up."""

    direction: tuple[float, ...] = setting(
        (0.0, 0.0, 1.0),
        schema.direction,
        "The direction, in the base's frame, that the axis keeps.",
    )
    axis: tuple[float, ...] | None = setting(
        None,
        schema.direction,
        "The axis, in the tool's frame. Default: that along `direction` at the start.",
    )
    fully: bool = setting(False, flag, "Keep the start's whole orientation: no turning either.")
    begin: float = setting(0.0, number(0), "From when, s.")
    end: float | None = setting(None, positive, "Until when, s. Default: the rollout's end.")
    link: str | None = setting(None, text, "A link to keep level, in place of the tool.")
    tolerance: float = setting(0.02, accuracy, "The greatest tilt, rad.")
    weight: float | None = setting(None, positive, "A raw weight, in place of the tolerance's.")

    def unused(self) -> dict[str, str]:
        return {"direction": "the term keeps the orientation `fully`"} if self.fully else {}

    def build(self, scene: Scene) -> Term:
        kinematics, frame = scene.kinematics, scene.frame(self.link)
        at_start = kinematics.pose(scene.start, frame)[:3, :3]
        if self.fully:
            if self.axis:
                raise ConfigError.at("axis", "expected this or `fully`, found both")
            axes = Directions(kinematics, frame)
            wanted = axes.of_rotation(at_start)
        else:
            wanted = np.divide(self.direction, np.linalg.norm(self.direction))
            axis = np.array(self.axis or wanted @ at_start)
            axes = Directions(kinematics, frame, axis / np.linalg.norm(axis))
        steps = scene.steps_between(self.begin, self.end, with_hold=True)
        return Target(f"{scene.name} tilt", axes, steps, wanted, self.tolerance, self.weight)
