"""Which joints of a description learn, where the others are held, and which link is the tool."""

import re

import numpy as np

from ..config.error_list import ErrorList, nearest
from ..config.robot import RobotSettings
from ..config.vectors import vector
from ..errors import ConfigError
from .coupling import Coupling, Mimic
from .description import Description
from .elements import MOVING, Joint

MAX_JOINTS = 32
GRIPPER = re.compile("gripper|finger|jaw|knuckle", re.IGNORECASE)
# Names that makers give to the tool's link, the likeliest first.
TOOLS = ("tool0$", "tcp$", "end_effector", "(^|_)eef?(_link)?$", "gripper(_frame_link)?$")


def arm_joints(description: Description) -> list[Joint]:
    """The joints that move, without mimic joints and grippers."""
    free = [j for j in description.joints.values() if j.kind in MOVING and j.mimic is None]
    return [joint for joint in free if not GRIPPER.search(joint.name)] or free


def learning_joints(description: Description, settings: RobotSettings) -> list[Joint]:
    joints, errors = description.joints, ErrorList()
    moving = [name for name, joint in joints.items() if joint.kind in MOVING]
    if not moving:
        raise ConfigError.at("robot.urdf", f"{settings.urdf}: has no joint that turns or slides")
    names = settings.joints
    if names is None:
        names = tuple(joint.name for joint in arm_joints(description))
    if not 0 < len(names) <= MAX_JOINTS:
        raise ConfigError.at(
            "robot.joints", f"expected 1 to {MAX_JOINTS} joints, found {len(names)}"
        )
    for name in names:
        if name not in joints:
            errors.add(
                "robot.joints",
                f"the URDF has no joint {name}; did you mean {nearest(name, moving)}?",
            )
        elif name not in moving:
            errors.add("robot.joints", f"{name} is {joints[name].kind}, so it cannot learn")
        elif mimic := joints[name].mimic:
            errors.add("robot.joints", f"{name} mimics {mimic[0]}, so it cannot learn")
    if unknown := [name for name in settings.passive if name not in names]:
        errors.add("robot.passive", f"expected some of robot.joints, found {unknown}")
    elif len(settings.passive) == len(names):
        errors.add("robot.passive", "expected at least one joint with a motor, found none")
    errors.raise_any()
    return [joints[name] for name in names]


def coupling(description: Description, settings: RobotSettings) -> Coupling:
    """The mimic joints that follow one that learns, unless the config holds them."""
    names = [joint.name for joint in learning_joints(description, settings)]
    mimics = []
    for joint in description.joints.values():
        leader, multiplier, offset = _leader(description, joint, settings.held_joints)
        if leader != joint.name and leader in names:
            mimics.append(Mimic(joint.name, names.index(leader), multiplier, offset))
    if len(mimics) > MAX_JOINTS:
        reason = f"expected at most {MAX_JOINTS} joints that mimic them, found {len(mimics)}"
        raise ConfigError.at("robot.joints", reason)
    return Coupling(tuple(mimics))


def _leader(
    description: Description, joint: Joint, held: tuple[str, ...]
) -> tuple[str, float, float]:
    """The joint at the head of a line of mimics, and the whole line's multiplier and offset."""
    multiplier, offset = 1.0, 0.0
    for _ in description.joints:
        follows = joint.kind in MOVING and joint.name not in held
        if not (follows and joint.mimic and joint.mimic[0] in description.joints):
            return joint.name, multiplier, offset
        offset += multiplier * joint.mimic[2]
        multiplier *= joint.mimic[1]
        joint = description.joints[joint.mimic[0]]
    raise ConfigError.at("robot.urdf", f"its mimic joints form a loop through {joint.name}")


def held_positions(description: Description, settings: RobotSettings) -> dict[str, float]:
    """Where each joint that could move, but neither learns nor follows one that does, is held."""
    moving = [joint.name for joint in learning_joints(description, settings)]
    moving += [mimic.name for mimic in coupling(description, settings).mimics]
    held = {
        joint.name: joint
        for joint in description.joints.values()
        if joint.kind in MOVING and joint.name not in moving
    }
    positions = {name: float(np.clip(0, joint.lower, joint.upper)) for name, joint in held.items()}
    errors = ErrorList()
    if settings.held_joints or settings.held_positions is not None:
        with errors.caught(depends_on=("robot.held_joints",)):
            given = vector(
                "robot.held_positions", settings.held_positions, len(settings.held_joints)
            )
        errors.raise_any()
        for name, position in zip(settings.held_joints, given.tolist(), strict=True):
            if (joint := held.get(name)) is None:
                errors.add("robot.held_joints", f"expected some of {list(held)}, found {name}")
            elif joint.lower < joint.upper and not joint.lower <= position <= joint.upper:
                errors.add(
                    "robot.held_positions",
                    f"expected {name} from {joint.lower:g} to {joint.upper:g}, found {position:g}",
                )
            positions[name] = position
    errors.raise_any()
    for name, joint in held.items():
        leader, multiplier, offset = _leader(description, joint, settings.held_joints)
        if leader in held:
            positions[name] = multiplier * positions[leader] + offset
    return positions


def named_like_a_tool(link: str) -> bool:
    return any(re.search(pattern, link, re.IGNORECASE) for pattern in TOOLS)


def default_tool(description: Description, joint_names: tuple[str, ...]) -> str:
    """Of the links that the most learning joints move: one named like a tool, else the last."""

    def rank(link: str) -> tuple[int, list[bool], int]:
        chain = description.chain(link)
        named = [bool(re.search(pattern, link, re.IGNORECASE)) for pattern in TOOLS]
        return sum(joint.name in joint_names for joint in chain), named, len(chain)

    return max(reversed(description.links), key=rank)
