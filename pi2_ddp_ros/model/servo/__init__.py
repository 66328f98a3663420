"""An arm behind its own servo: how it follows set-points, and the set-points that it needs."""

from .correction import repeatable_residual
from .fit import identify_servo
from .inverse import Inverse
from .servo_model import ServoModel

__all__ = ["Inverse", "ServoModel", "identify_servo", "repeatable_residual"]
