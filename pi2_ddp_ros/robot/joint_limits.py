"""MoveIt's joint_limits.yaml, which ros2_control and Universal Robots write alike.

Its limits are written into the URDF's <limit>, so that a result keeps them with the robot.
"""

import math
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from ..config.error_list import shown
from ..config.loading import read_settings
from ..errors import ConfigError

# By the attribute of <limit>: the file's key, and the switch without which MoveIt ignores it.
KEYS = {
    "lower": ("min_position", "has_position_limits"),
    "upper": ("max_position", "has_position_limits"),
    "velocity": ("max_velocity", "has_velocity_limits"),
    "acceleration": ("max_acceleration", "has_acceleration_limits"),
    "effort": ("max_effort", "has_effort_limits"),
}


def apply_joint_limits(root: Element, path: Path) -> None:
    """Tighten the joints of a checked URDF, and supply the limits that it lacks."""
    listed = _by_joint(path)
    joints = [joint for joint in root.findall("joint") if joint.get("name") in listed]
    if not joints:
        raise ConfigError(f"expected some of the URDF's joints, found {shown(list(listed))}")
    for joint in joints:
        name = joint.get("name", "")
        _tighten(joint, _limits_of(name, listed[name]))


def _by_joint(path: Path) -> dict[str, dict[str, Any]]:
    listed: dict[str, dict[str, Any]] = {}
    for name, value in read_settings(path, of_another_program=True).items():
        _, found, below = name.partition("joint_limits.")
        joint, _, key = below.rpartition(".")
        if found and joint:
            listed.setdefault(joint, {})[key] = value
    if not listed:
        raise ConfigError("expected `joint_limits:` with joints below it, found none")
    return listed


def _limits_of(joint: str, given: dict[str, Any]) -> dict[str, float]:
    limits = {}
    for attribute, (key, switch) in KEYS.items():
        value, switched_on = given.get(key), given.get(switch, True)
        if not isinstance(switched_on, bool):
            raise ConfigError(
                f"{joint}.{switch}: expected true or false, found {shown(switched_on)}"
            )
        is_rating = attribute not in ("lower", "upper")
        promised = is_rating and switch in given
        if not switched_on or (value is None and not promised):
            continue
        try:
            number = float(str(value))
        except ValueError:
            number = math.nan
        if math.isnan(number) or (is_rating and number < 0):
            expected = "a number above 0" if is_rating else "a number"
            raise ConfigError(f"{joint}.{key}: expected {expected}, found {shown(value)}")
        # MoveIt's Setup Assistant writes a 0 for each limit that it does not know.
        if math.isfinite(number) and (number or not is_rating):
            limits[attribute] = number
    return limits


def _tighten(joint: Element, limits: dict[str, float]) -> None:
    element = joint.find("limit")
    element = SubElement(joint, "limit") if element is None else element
    own = {attribute: float(element.get(attribute, 0)) for attribute in KEYS}
    has_range = joint.get("type") != "continuous" and own["lower"] < own["upper"]
    for attribute, value in limits.items():
        if attribute in ("lower", "upper") and has_range:
            value = (max if attribute == "lower" else min)(value, own[attribute])
        elif attribute not in ("lower", "upper") and own[attribute] > 0:
            value = min(value, own[attribute])
        element.set(attribute, repr(value))
    if joint.get("type") == "continuous" and {"lower", "upper"} <= limits.keys():
        joint.set("type", "revolute")
