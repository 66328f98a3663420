"""What a description says that no real arm is like, to be told before anything rests on it."""

import numpy as np

from ..config.robot import RobotSettings
from ..policy import Array
from .anatomy import joints_of_arms, likely_tool, possible_tools
from .description import Description
from .kinematics import Kinematics
from .robot import GRAVITY, Robot
from .roles import named_like_a_tool

NO_MASS = 1e-3  # kg; less is a placeholder
LONG_LINK = 0.1  # m; a shorter link without mass may be a gimbal's cross, or a mere frame
# Real motors have up to a few times the torque that lifts the whole arm at its full reach, and
# lead screws some tens of times its weight. Beyond these multiples, a limit is a placeholder.
STRONGEST = {"rad": 10, "m": 200}
STRONGEST_IF_ALL_ALIKE = 4  # no maker gives a wrist the motor of such a shoulder
QUICKEST_ROTOR = 500.0  # rad/s² at the effort limit; a heavier rotor accounts for the limit itself


def implausibilities(
    description: Description, settings: RobotSettings, kinematics: Kinematics
) -> list[str]:
    robot, found = kinematics.robot, []
    if massless := massless_links(description, robot):
        found.append(
            f"robot.urdf: there is no mass in {', '.join(massless)}, so the torques, gravity and "
            "the guard's braking distances are made up. Give each link an <inertial> before a "
            "real arm moves."
        )
    found += [f"robot.urdf: {flaw}." for flaw in impossible_inertias(description, robot)]
    if (placeholders := placeholder_efforts(description, robot)).any():
        names = np.array(robot.joint_names)[robot.motors][placeholders]
        found.append(
            f"robot.effort_limit: {robot.limits.effort[placeholders].max():g} for "
            f"{', '.join(names)} is implausible for links that weigh {moving_mass(robot):.2g} kg, "
            "and the guard counts on it to brake. Give the motors' true limits."
        )
    return found + _misleading_defaults(description, settings, kinematics)


def moving_mass(robot: Robot) -> float:
    return float(_masses(robot).sum())


def massless_links(description: Description, robot: Robot) -> list[str]:
    """The links that joints carry, and that weigh nothing with all that is fixed to them."""
    links = [description.joints[name].child for name in robot.tree_names]
    light = [link for link, mass in zip(links, _masses(robot), strict=True) if mass < NO_MASS]
    if light == links:
        return links
    # One that only turns about itself can be given by its moment of inertia alone.
    inertias = description.inertias
    unlisted = [link for link in light if link not in inertias or not inertias[link].moments.any()]
    long = {joint.parent for joint in description.joints.values() if joint.length > LONG_LINK}
    return [link for link in unlisted if link in long]


def impossible_inertias(description: Description, robot: Robot) -> list[str]:
    """A sentence for each link that moves, and has an inertia tensor that no body can have."""
    flaws = []
    for link, inertia in description.inertias.items():
        moves = any(joint.name in robot.tree_names for joint in description.chain(link))
        if moves and (flaw := inertia.flaw(_arm_length(description, robot))):
            flaws.append(f"the inertia tensor of link {link} is not physical: {flaw}")
    return flaws


def placeholder_efforts(description: Description, robot: Robot) -> Array:
    """Which motors (m,) have a limit that is out of all proportion to the arm's mass."""
    weight = GRAVITY * moving_mass(robot)
    if moving_mass(robot) < NO_MASS * robot.body_count:
        return np.zeros(robot.m, bool)
    slides = [description.joints[name].kind == "prismatic" for name in robot.joint_names]
    alike = robot.m > 3 and np.ptp(robot.limits.effort) == 0
    torque = (
        (STRONGEST_IF_ALL_ALIKE if alike else STRONGEST["rad"])
        * weight
        * _arm_length(description, robot)
    )
    for_links = np.where(slides, STRONGEST["m"] * weight, torque)
    return (
        robot.limits.effort > np.maximum(for_links, QUICKEST_ROTOR * robot.armature)[robot.motors]
    )


def _masses(robot: Robot) -> Array:
    return np.array([body.mass for body in robot.model.inertias])[robot.from_model + 1]


def _arm_length(description: Description, robot: Robot) -> float:
    reaches = (description.reach[description.joints[name].child] for name in robot.joint_names)
    return max(LONG_LINK, *reaches)


def _misleading_defaults(
    description: Description, settings: RobotSettings, kinematics: Kinematics
) -> list[str]:
    """Where a config leaves the joints or the tool to their names, and those seem to mislead."""
    robot, tool, found = kinematics.robot, kinematics.tool.name, []
    if settings.joints is None:
        of_arms = [joint.name for joint in joints_of_arms(description)]
        if fingers := [name for name in robot.joint_names if name not in of_arms]:
            found.append(
                f"robot.joints is not given, so what looks like a gripper learns too: "
                f"{', '.join(fingers)}. For the arm alone, set it to [{', '.join(of_arms)}]."
            )
    guessed = settings.tool is None and not named_like_a_tool(tool)
    if guessed and tool not in possible_tools(description, robot.tree_names):
        found.append(
            f"robot.tool is not given, so the tool is {tool}, which looks like a sensor or a "
            f"finger. You may mean {likely_tool(description, robot.tree_names)}."
        )
    return found
