"""An arm in its cell: all that stays the same from one task to the next."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from ..config.error_list import ErrorList
from ..config.robot import RobotSettings
from ..config.vectors import vector
from ..policy import Array
from .collision.geometry import LinkGeometry
from .collision.obstacles import ObstacleDistances
from .collision.self_collision import SelfDistances
from .collision.shapes import Shape
from .collision.workspace import Distances, own_clearances
from .description import Description
from .interface import Interface
from .kinematics import Kinematics
from .limits import Limits
from .plausibility import implausibilities
from .robot import Robot
from .roles import default_tool, held_positions
from .urdf import build_robot


@dataclass(frozen=True)
class Arm:
    """Immutable. Building one reads meshes and fits spheres; deriving one from it is cheap."""

    robot: Robot
    kinematics: Kinematics
    clearances: tuple[Distances, ...]
    interface: Interface
    description: Description
    held: dict[str, float]  # where the joints that do not learn are
    obstacles: tuple[Shape, ...]
    settings: RobotSettings
    geometry: LinkGeometry
    nominal_clearances: tuple[Distances, ...]  # as built, before any posture was admitted
    cautions: tuple[str, ...]  # about the description, to tell before the arm moves

    @classmethod
    def build(
        cls,
        description: Description,
        settings: RobotSettings,
        errors: ErrorList,
        obstacles: Iterable[Shape] = (),
    ) -> Arm:
        """Where a setting is unusable, it is noted in `errors` and a harmless value stands in."""
        robot = build_robot(description, settings, errors)
        kinematics = _kinematics(description, settings, robot, errors)
        geometry = LinkGeometry(description, kinematics)
        cautions = implausibilities(description, settings, kinematics)
        clearances = own_clearances(settings, geometry, errors)
        shapes, held = [], {}
        for shape in obstacles:
            with errors.caught(f"terms.{shape.name}"):
                clearances.append(ObstacleDistances.between(geometry, shape))
                shapes.append(shape)
        with errors.caught():
            held = held_positions(description, settings)
        return cls(
            robot=robot,
            kinematics=kinematics,
            clearances=tuple(clearances),
            interface=Interface(),
            description=description,
            held=held,
            obstacles=tuple(shapes),
            settings=settings,
            geometry=geometry,
            nominal_clearances=tuple(clearances),
            cautions=(*cautions, *geometry.cautions),
        )

    def nominal(self) -> Arm:
        """As it was built, so that what one task admitted does not pass on to the next."""
        return replace(self, clearances=self.nominal_clearances)

    def admitting(self, postures: Array) -> Arm:
        """The arm whose own spheres block no posture (P, n) at which the true links are apart."""
        clearances = list(self.clearances)
        for q in postures:
            clearances = [c.admitting(q) if isinstance(c, SelfDistances) else c for c in clearances]
        return replace(self, clearances=tuple(clearances))

    def with_room_at(self, q: Array) -> Arm:
        """The same for a posture (n,) that a task asks for, and for the obstacles too."""
        clearances = self.admitting(q[None]).clearances
        refined = (c.refined(q) if isinstance(c, ObstacleDistances) else c for c in clearances)
        return replace(self, clearances=tuple(refined))

    def widened(self, joints: Sequence[str], armature: Array, errors: ErrorList) -> Arm:
        """The arm in which these held joints move too, after its own and within the URDF's limits.

        `armature` is their rotor inertia. The interface still speaks of this arm's motors alone.
        """
        robot, added = self.robot, [self.description.joints[name] for name in joints]

        def limit(name: str) -> tuple[float, ...]:
            return (*getattr(robot.limits, name).tolist(), *(getattr(j, name) for j in added))

        def own_only(name: str, for_added: float) -> tuple[float, ...]:
            return (*getattr(robot.limits, name).tolist(), *[for_added] * len(added))

        still_held = {name: at for name, at in self.held.items() if name not in joints}
        own_armature = vector("robot.armature", self.settings.armature, robot.n)
        settings = replace(
            self.settings,
            joints=(*robot.joint_names, *joints),
            held_joints=tuple(still_held),
            held_positions=tuple(still_held.values()),
            armature=tuple(np.r_[own_armature, armature].tolist()),
            lower_limit=limit("lower"),
            upper_limit=limit("upper"),
            velocity_limit=limit("velocity"),
            effort_limit=limit("effort"),
            acceleration_limit=own_only("acceleration", np.inf),
            deceleration_limit=own_only("deceleration", np.inf),
            velocity_offset=own_only("velocity_offset", 0.0),
            tool=self.kinematics.tool.name,
        )
        wide = Arm.build(self.description, settings, errors, self.obstacles)
        return replace(wide, interface=self.interface)

    def with_limits(self, limits: Limits) -> Arm:
        """The arm for a plan that is to keep narrower limits than the arm's own."""
        robot = copy(self.robot)
        robot.limits = limits
        return replace(self, robot=robot)

    def torque_bounds(self, q: Array) -> tuple[Array, Array]:
        """The least and the greatest u at positions (..., n); they broadcast to (..., m)."""
        effort = self.robot.limits.effort
        if not self.interface.motors_carry_gravity:
            return -effort, effort
        load = self.robot.gravity(q)[..., self.robot.motors]
        return -effort - load, effort - load


def _kinematics(
    description: Description, settings: RobotSettings, robot: Robot, errors: ErrorList
) -> Kinematics:
    with errors.caught("robot.tool"):
        if settings.tool:
            return Kinematics(robot, settings.tool, settings.tool_offset)
    return Kinematics(robot, default_tool(description, robot.joint_names), settings.tool_offset)
