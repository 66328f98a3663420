"""From a URDF to joints, limits, kinematics and dynamics."""

from .collision.clearance import Clearance
from .limits import Limits
from .robot import Robot
from .urdf import load_robot

__all__ = ["Clearance", "Limits", "Robot", "load_robot"]
