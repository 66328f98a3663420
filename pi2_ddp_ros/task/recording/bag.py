"""A rosbag of joint states or of trajectories."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import ConfigError
from .messages import read_messages
from .request import NAME_A_TOPIC, Request, Samples

# Unless a topic is named, the first of these types that a bag has is read.
TYPES = (
    "sensor_msgs/msg/JointState",
    "trajectory_msgs/msg/JointTrajectory",
    "moveit_msgs/msg/RobotTrajectory",
    "moveit_msgs/msg/DisplayTrajectory",
)


def read_bag(path: Path, request: Request) -> Samples:
    return read_messages(_messages(path, request), request)


def _messages(path: Path, request: Request) -> Iterator[tuple[float, Any]]:
    """Each message, with the time in seconds at which it was received."""
    try:
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise ConfigError("reading a rosbag needs `pip install rosbags`") from None
    if not path.exists():
        raise ConfigError(f"no such file in {path.parent}")
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_JAZZY)) as bag:
            chosen = _of_one_topic(bag.connections, request)
            if (count := sum(each.msgcount for each in chosen)) > request.most.samples:
                raise ConfigError(
                    f"expected at most {request.most.samples} messages, found {count}"
                )
            for connection, received, data in bag.messages(chosen):
                yield 1e-9 * received, bag.deserialize(data, connection.msgtype)
    except ConfigError:
        raise
    except Exception as error:  # each storage format has its own
        raise ConfigError(f"cannot be read as a rosbag: {error}") from None


def _of_one_topic(connections: list[Any], request: Request) -> list[Any]:
    offered = [each for each in connections if each.msgtype in TYPES and each.msgcount]
    named = [each for each in offered if request.is_topic(each.topic)]
    best = min((TYPES.index(each.msgtype) for each in named), default=0)
    chosen = [each for each in named if each.msgtype == TYPES[best]]
    if len({each.topic for each in chosen}) != 1:
        topics = sorted({each.topic for each in offered})
        advice = f"; {NAME_A_TOPIC}" if topics else ""
        raise ConfigError(
            f"expected one topic of joint states or trajectories, found {topics}{advice}"
        )
    return chosen
