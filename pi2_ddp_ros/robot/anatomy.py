"""Telling an arm from its gripper, and its tool from a camera or a finger."""

import re

from .description import Description
from .elements import MOVING, Joint
from .roles import TOOLS, arm_joints

TOOL_FRAME = re.compile(r"tool_?(0|frame|link)?$|tcp|end_?effector|(^|_)eef?(_|$)|grasp", re.I)
FINGER = re.compile(r"finger|thumb|claw|knuckle|moving_?jaw|(^|_)pad(_|$)", re.I)
CAMERA = re.compile(r"camera|(^|_)cam(_|$)|optical|depth|realsense|lidar|laser", re.I)
ACCESSORY = re.compile(r"sensor|(^|_)(imu|led|ft|logo|cable|marker)(_|$)|accelerometer", re.I)
LIKELY_TOOLS = (*TOOLS, "grasp", "tool", "tip", "flange")  # the likeliest first
SHORT = 0.5  # a finger reaches at most this share of the length of the arm that carries it


def joints_of_arms(description: Description) -> list[Joint]:
    """The joints that move on their own, without those of grippers and hands."""
    named_as_arm = arm_joints(description)
    fingers = {joint for joint in named_as_arm if _begins_a_finger(description, joint)}
    return [joint for joint in named_as_arm if fingers.isdisjoint(description.chain(joint.child))]


def likely_tool(description: Description, moving: tuple[str, ...]) -> str:
    """The link at the end of these joints that is named most like a tool, else the farthest."""
    possible = possible_tools(description, moving)

    def rank(link: str) -> tuple[object, ...]:
        chain = description.chain(link)
        own_joints = sum(joint.name in moving and not joint.mimic for joint in chain)
        named = [bool(re.search(pattern, link, re.I)) for pattern in LIKELY_TOOLS]
        distance = round(sum(joint.length for joint in chain), 6)
        return own_joints, link in possible, named, distance, len(chain)

    return max(reversed(description.links), key=rank)


def possible_tools(description: Description, moving: tuple[str, ...]) -> set[str]:
    """The links that are neither a sensor's frame nor part of a finger."""
    of_arms, ruled_out = joints_of_arms(description), set()
    for joint in description.joints.values():
        of_hand = joint.kind in MOVING and joint not in of_arms
        misnamed = CAMERA.search(joint.child) or FINGER.search(joint.child)
        if joint.name not in moving and (of_hand or misnamed or joint.parent in ruled_out):
            ruled_out.add(joint.child)
    return {link for link in description.links if not ACCESSORY.search(link)} - ruled_out


def _begins_a_finger(description: Description, joint: Joint) -> bool:
    carrier = _carrier(description, joint.parent)
    if not carrier or not _is_short(description, joint):
        return False
    if FINGER.search(joint.name) or FINGER.search(joint.child):
        return True
    tools = [link for link in description.links if TOOL_FRAME.search(link)]
    tools = [link for link in tools if not FINGER.search(link)]
    if any(joint in description.chain(link) for link in tools):
        return False
    after_the_tool = any(_carrier(description, link) is carrier for link in tools)
    moving = (other for other in description.joints.values() if other.kind in MOVING)
    fork = [other for other in moving if _carrier(description, other.parent) is carrier]
    return after_the_tool or (len(fork) > 1 and all(_is_short(description, each) for each in fork))


def _carrier(description: Description, link: str) -> Joint | None:
    """The last of the joints that move a link."""
    while (joint := description.above.get(link)) and joint.kind not in MOVING:
        link = joint.parent
    return joint


def _is_short(description: Description, joint: Joint) -> bool:
    chain = description.chain(joint.child)
    first = [each.kind in MOVING for each in chain].index(True)
    arm_length = sum(each.length for each in chain[first + 1 :])
    return description.reach[joint.child] <= SHORT * arm_length
