"""An arm in its cell: all that stays the same from one task to the next."""

from dataclasses import dataclass

from ..policy import Array
from .collision.clearance import Clearance
from .collision.shapes import Shape
from .description import Description
from .kinematics import Kinematics
from .robot import Robot


@dataclass(frozen=True)
class Interface:
    """How the arm takes its commands."""

    motors_carry_gravity: bool = False  # the effort limit applies to u + g(q)
    torque_rate: Array | None = None  # (m,) N·m/s
    hardware: bool = False  # explore gently


@dataclass(frozen=True)
class Arm:
    robot: Robot
    kinematics: Kinematics
    clearances: tuple[Clearance, ...]
    interface: Interface
    description: Description
    held: dict[str, float]  # where the joints that do not learn are
    obstacles: tuple[Shape, ...]

    def torque_bounds(self, q: Array) -> tuple[Array, Array]:
        """The least and the greatest u at positions (..., n); they broadcast to (..., m)."""
        effort = self.robot.limits.effort
        if not self.interface.motors_carry_gravity:
            return -effort, effort
        load = self.robot.gravity(q)[..., self.robot.motors]
        return -effort - load, effort - load
