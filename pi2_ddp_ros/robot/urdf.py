"""Reading a URDF into a Robot."""

import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin

from ..config.robot import RobotSettings
from ..config.schema import Numbers
from ..config.vectors import vector
from ..errors import ConfigError
from ..policy import Array
from ..share import bundled
from .limits import Limits
from .robot import Robot


def find_urdf(name: str, folder: Path) -> Path:
    if name.startswith("package://"):
        shares = [Path(entry, "cmeel.prefix/share") for entry in sys.path]
        candidates = [share / name.removeprefix("package://") for share in shares]
    else:
        candidates = [bundled("urdf", ".urdf").get(name, folder / name)]
    for path in candidates:
        if path.is_file():
            return path
    raise ConfigError(f"robot.urdf: expected a URDF file, found nothing at {name}")


def load_robot(settings: RobotSettings, folder: Path) -> Robot:
    """Build the robot; `folder` is where a relative path starts."""
    root = ElementTree.parse(find_urdf(settings.urdf, folder)).getroot()
    urdf = ElementTree.tostring(root, encoding="unicode")
    whole = pin.buildModelFromXML(urdf)
    names = settings.joints or tuple(whole.names)[1:]
    held = [whole.getJointId(name) for name in list(whole.names)[1:] if name not in names]
    rest = np.clip(pin.neutral(whole), whole.lowerPositionLimit, whole.upperPositionLimit)
    model = pin.buildReducedModel(whole, held, rest)
    order = np.array([model.idx_vs[model.getJointId(name)] for name in names])
    model.armature = vector("robot.armature", settings.armature, len(names))[np.argsort(order)]
    motors = np.flatnonzero([name not in settings.passive for name in names])

    def limit(name: str, given: Numbers | None, of_urdf: Array) -> Array:
        return of_urdf if given is None else vector(f"robot.{name}", given, len(of_urdf))

    limits = Limits(
        limit("lower_limit", settings.lower_limit, model.lowerPositionLimit[order]),
        limit("upper_limit", settings.upper_limit, model.upperPositionLimit[order]),
        limit("velocity_limit", settings.velocity_limit, model.velocityLimit[order]),
        limit("effort_limit", settings.effort_limit, model.effortLimit[order][motors]),
    )
    return Robot(model, names, motors, limits, urdf)
