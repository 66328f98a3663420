"""A server's goals and outcomes as standard messages. A malformed goal raises a ConfigError."""

from typing import Any, TypeAlias

import numpy as np
import pinocchio as pin
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState

from ...config.error_list import shown
from ...errors import ConfigError
from ...problem import Problem
from ...task.moves import Move

UNSET = (0.0, 0.0, 0.0, 1.0)  # the orientation of a message in which none was given
UNIT = 0.01  # by which a quaternion that was typed may miss a length of 1
OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
LEVELS = {
    "succeeded": OK,
    "missed": WARN,  # it was completed, but not within the tolerances
    "refused": WARN,
    "cancelled": WARN,
    "aborted": ERROR,
    "failed": ERROR,  # the move's call did
}

Goal: TypeAlias = PoseStamped | JointState


def from_goal(problem: Problem, move: Move, message: Goal) -> dict[str, Any]:
    """The arguments of `Server.move`."""
    if isinstance(message, JointState):
        return {"goal": positions_of(problem, message)}
    frame, base = message.header.frame_id.lstrip("/"), problem.arm.description.base
    if frame not in ("", base):
        raise ConfigError.at("header.frame_id", f"expected the base, {base}; found {shown(frame)}")
    position, turn = message.pose.position, message.pose.orientation
    asked = {"tool_goal": [position.x, position.y, position.z]}
    xyzw = turn.x, turn.y, turn.z, turn.w
    if xyzw == UNSET or not any(xyzw) or not move.config.task.tool_orientation:
        return asked
    if not abs((length := np.linalg.norm(xyzw)) - 1) < UNIT:
        raise ConfigError.at("pose.orientation", f"expected a length of 1, found {length:.3g}")
    rotation = pin.Quaternion(np.array(xyzw) / length).toRotationMatrix()
    return asked | {"tool_orientation": pin.rpy.matrixToRpy(rotation).tolist()}


def positions_of(problem: Problem, message: JointState) -> list[float]:
    """Those of the joints that learn, whatever else the message holds and in whatever order."""
    names = problem.robot.joint_names
    given = dict(zip(message.name, message.position, strict=False))
    if missing := [name for name in names if name not in given]:
        raise ConfigError(
            f"expected a name and a position for each joint; found none for {missing}"
        )
    return [given[name] for name in names]


def to_outcome(goal: Goal, outcome: str, words: str, **values: object) -> DiagnosticStatus:
    """The goal's stamp tells its sender which goal this is the outcome of."""
    stamp = goal.header.stamp
    values = {"stamp": f"{stamp.sec}.{stamp.nanosec:09d}"} | values
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticStatus(level=LEVELS[outcome], name=outcome, message=words, values=pairs)
