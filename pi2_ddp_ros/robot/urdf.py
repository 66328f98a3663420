"""From a description and the `robot.*` settings to a Robot."""

import math
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin

from ..config.error_list import ErrorList
from ..config.robot import RobotSettings
from ..config.vectors import vector
from ..errors import BadInput, ConfigError
from ..policy import Array
from .coupling import Mimic
from .description import JOINT, Description
from .elements import Joint
from .limits import Limits, random_positions
from .plausibility import impossible_inertias
from .robot import Robot
from .roles import coupling, held_positions, learning_joints
from .stated_limits import stated_limits

MAX_ANGLE = 4 * math.pi  # a larger angle than the URDF allows, and than this, is in degrees
# At which the mass matrix is checked: a lack of inertia shows at any, a negative one only at some.
FEW_POSTURES, POSTURES = 3, 100


def load_robot(settings: RobotSettings, folder: Path) -> Robot:
    """Build the robot; `folder` is where a relative path starts."""
    errors = ErrorList()
    robot = build_robot(Description.read(settings, folder), settings, errors)
    errors.raise_any()
    return robot


def build_robot(description: Description, settings: RobotSettings, errors: ErrorList) -> Robot:
    """Note what is wrong but leaves the joints known, so that the task can be checked too."""
    joints = learning_joints(description, settings)
    names = tuple(joint.name for joint in joints)
    coupled = coupling(description, settings)
    held = {}
    with errors.caught():
        held = held_positions(description, settings)
    model = _welded_model(description, (*names, *(mimic.name for mimic in coupled.mimics)), held)
    for mimic in coupled.mimics:
        follower = description.joints[mimic.name]
        joints[mimic.leader] = _limited_by(joints[mimic.leader], follower, mimic)
    motors = np.flatnonzero([name not in settings.passive for name in names])
    limits = _limits(description, joints, motors, settings, errors)
    robot = Robot(model, names, motors, limits, description.xml(), coupled)
    with errors.caught():
        robot = robot.with_inertias(model, vector("robot.armature", settings.armature, robot.n))
        _check_inertia(description, robot, joints)
    return robot


def _welded_model(
    description: Description, moving: tuple[str, ...], held: dict[str, float]
) -> pin.Model:
    """The tree in which only these joints move. The others are welded where they are held."""
    try:
        whole = pin.buildModelFromXML(ElementTree.tostring(description.skeleton(), "unicode"))
    except (ValueError, RuntimeError) as error:
        raise ConfigError.at("robot.urdf", f"{description.path.name}: {error}") from None
    names = [name.removeprefix(JOINT) for name in list(whole.names)[1:]]
    welded = [number for number, name in enumerate(names, start=1) if name not in moving]
    model = pin.buildReducedModel(whole, welded, np.array([held.get(name, 0.0) for name in names]))
    for number in range(1, model.njoints):
        model.names[number] = model.names[number].removeprefix(JOINT)
    return model


def _limited_by(leader: Joint, follower: Joint, mimic: Mimic) -> Joint:
    """The leader, kept to the range and the speed that its mimic allows it."""
    if mimic.multiplier == 0:
        return leader
    ends = [(end - mimic.offset) / mimic.multiplier for end in (follower.lower, follower.upper)]
    lower, upper = max(leader.lower, min(ends)), min(leader.upper, max(ends))
    if lower < upper:  # a mimic's limits are often left out, or have the wrong sign
        leader = replace(leader, lower=lower, upper=upper)
    if follower.velocity > 0:
        speed = follower.velocity / abs(mimic.multiplier)
        leader = replace(leader, velocity=min(leader.velocity, speed))
    return leader


def _limits(
    description: Description,
    joints: list[Joint],
    motors: Array,
    settings: RobotSettings,
    errors: ErrorList,
) -> Limits:
    """The limits in force. Where one is unusable it is noted, and a harmless one stands in."""

    def read(name: str, owners: list[Joint], stand_in: float) -> Array:
        given = getattr(settings, f"{name}_limit")
        if given is None:
            return np.array([getattr(joint, name) for joint in owners])
        with errors.caught():
            return vector(f"robot.{name}_limit", given, len(owners))
        return np.full(len(owners), stand_in)

    def rating(name: str, owners: list[Joint]) -> Array:
        values = read(name, owners, 1e3)
        usable = (values > 0) & np.isfinite(values)
        if lacking := [joint.name for joint, ok in zip(owners, usable, strict=True) if not ok]:
            passive = ", or list a joint with no motor in robot.passive" if name == "effort" else ""
            errors.add(
                f"robot.{name}_limit",
                f"the URDF's {name} limit is 0 or missing for "
                f"{', '.join(lacking)}; give this setting{passive}",
            )
        return np.where(usable, values, 1e3)

    lower, upper = read("lower", joints, -np.inf), read("upper", joints, np.inf)
    for i, joint in enumerate(joints):
        if lower[i] >= upper[i]:
            errors.add(
                "robot.lower_limit",
                f"{joint.name} may only move from {lower[i]:g} to {upper[i]:g}; "
                "give its range in robot.lower_limit and robot.upper_limit",
                depends_on=("robot.upper_limit",),
            )
            lower[i], upper[i] = -np.inf, np.inf
        for name, value, own in ("lower", lower[i], joint.lower), ("upper", upper[i], joint.upper):
            if joint.kind == "revolute" and max(MAX_ANGLE, abs(own)) < abs(value) < np.inf:
                errors.add(
                    f"robot.{name}_limit",
                    f"expected radians for {joint.name}, found {value:g}, "
                    "which can only be degrees",
                )
    driven = [joints[i] for i in motors]
    stated = stated_limits(description, [joint.name for joint in joints], settings, errors)
    return Limits(lower, upper, rating("velocity", joints), rating("effort", driven), *stated)


def _check_inertia(description: Description, robot: Robot, joints: list[Joint]) -> None:
    flaws = impossible_inertias(description, robot)
    for q in random_positions(robot.limits, POSTURES if flaws else FEW_POSTURES):
        values, vectors = np.linalg.eigh(robot.mass_matrix(q))
        if flaws and values[0] < -1e-9:
            raise ConfigError(*(BadInput("robot.urdf", flaw) for flaw in flaws))
        if singular := np.flatnonzero(values <= 1e-12 * max(values[-1], 1e-3)).tolist():
            culprits = [
                joints[i] for i in sorted({np.abs(vectors[:, k]).argmax() for k in singular})
            ]
            raise ConfigError(
                *(
                    BadInput(
                        "robot.armature",
                        f"link {joint.child} has no inertia for {joint.name} to move, "
                        "so the mass matrix is singular; give the link an <inertial>, or set this",
                    )
                    for joint in culprits
                )
            )
