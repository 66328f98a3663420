"""Being somewhere at a given time."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from ..config.error_list import ErrorList
from ..config.schema import Numbers, accuracy, angles, numbers, point, positive, setting, text
from ..config.terms import TermSettings
from ..robot.kinematics import rotation
from .quantities import Directions, Joints, Position, Quantity, Velocity
from .scene import Scene, joint_positions
from .target import Target
from .term import Sum, Term


@dataclass(frozen=True)
class ViaPoint(TermSettings):
    """Asks for a position, an orientation, a velocity or joint positions at one time."""

    time: float | None = setting(
        None, positive, "When, s. Default: at the end; in the shortest motion, whenever it suits."
    )
    position: tuple[float, ...] | None = setting(None, point, "Where the tool is, m.")
    orientation: tuple[float, ...] | None = setting(None, angles, "Its roll, pitch and yaw, rad.")
    velocity: tuple[float, ...] | None = setting(None, point, "Its velocity, m/s.")
    joints: Numbers | None = setting(None, numbers(), "Joint positions, rad or m.")
    link: str | None = setting(None, text, "A link to ask this of, in place of the tool.")
    tolerance: float = setting(0.005, accuracy, "For `position` and `joints`, m or rad.")
    angle_tolerance: float = setting(0.02, positive, "For `orientation`, rad.")
    speed_tolerance: float = setting(0.05, positive, "For `velocity`, m/s.")
    weight: float | None = setting(None, positive, "A raw weight, in place of the tolerances'.")

    def unused(self) -> dict[str, str]:
        found = {}
        if self.position is None and self.joints is None:
            found["tolerance"] = "the term has no position or joints"
        if self.orientation is None:
            found["angle_tolerance"] = "the term has no orientation"
        if self.velocity is None:
            found["speed_tolerance"] = "the term has no velocity"
        if not (self.position or self.orientation or self.velocity):
            found["link"] = "the term asks only for joints"
        return found

    def build(self, scene: Scene) -> Term:
        kinematics, errors = scene.kinematics, ErrorList()
        frame, step = kinematics.tool, scene.arrival
        asked: list[tuple[str, Quantity, ArrayLike, float]] = []
        with errors.caught():
            frame = scene.frame(self.link)
        with errors.caught():
            step = max(1, scene.step_at("time", self.time))
        if scene.name in scene.untimed:  # at first they are spread evenly
            step = scene.arrival * (1 + scene.untimed.index(scene.name)) // (1 + len(scene.untimed))
        if self.position:
            asked.append(("position", Position(kinematics, frame), self.position, self.tolerance))
        if self.orientation:
            axes = Directions(kinematics, frame)
            wanted = axes.of_rotation(rotation(self.orientation))
            asked.append(("orientation", axes, wanted, self.angle_tolerance))
        if self.velocity:
            speed = Velocity(kinematics, frame)
            asked.append(("velocity", speed, self.velocity, self.speed_tolerance))
        if self.joints is not None:
            with errors.caught():
                q = joint_positions(kinematics, "joints", self.joints)
                asked.append(("joints", Joints(kinematics), q, self.tolerance))
        elif not asked:
            errors.add("position", "expected this, orientation, velocity or joints, found none")
        errors.raise_any()
        return Sum(
            Target(f"{scene.name} {what}", quantity, step, value, within, self.weight)
            for what, quantity, value, within in asked
        )
