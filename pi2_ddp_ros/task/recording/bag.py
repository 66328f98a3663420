"""A rosbag of joint states, which may be split over several messages."""

import math
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import ConfigError
from ...policy import Array
from .columns import Column, Size

JOINT_STATE = "sensor_msgs/msg/JointState"


def read_bag(path: Path, columns: Sequence[Column], most: Size, topic: str | None) -> Array:
    """Rows of a time and the columns, at the times of the first column."""
    samples = {(column.joint, column.quantity): array("d") for column in columns}
    quantities = {column.quantity for column in columns}
    for received, state in _joint_states(path, most, topic):
        stamp = state.header.stamp.sec + 1e-9 * state.header.stamp.nanosec
        for quantity in quantities:
            for name, value in zip(state.name, getattr(state, quantity).tolist(), strict=False):
                if (name, quantity) in samples and math.isfinite(value):
                    samples[name, quantity].extend((stamp, received, value))

    absent = [c for c in columns if c.required and not samples[c.joint, c.quantity]]
    if absent:
        names = [column.joint for column in absent if column.quantity == absent[0].quantity]
        raise ConfigError(f"has no {absent[0].quantity}s of {', '.join(names)}")
    series = [np.frombuffer(values).reshape(-1, 3) for values in samples.values()]
    stamped = all(rows[:, 0].any() for rows in series if len(rows))  # not every publisher stamps
    clock = 0 if stamped else 1
    times = np.sort(series[0][:, clock])
    table = np.full((len(times), 1 + len(columns)), np.nan)
    table[:, 0] = times
    for number, rows in enumerate(series, start=1):
        if len(rows):
            rows = rows[rows[:, clock].argsort()]
            table[:, number] = np.interp(times, rows[:, clock], rows[:, 2])
    return table


def _joint_states(path: Path, most: Size, topic: str | None) -> Iterator[tuple[float, Any]]:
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
            offered = [c for c in bag.connections if c.msgtype == JOINT_STATE]
            chosen = [c for c in offered if not topic or c.topic.strip("/") == topic.strip("/")]
            if len({connection.topic for connection in chosen}) != 1:
                raise ConfigError(
                    "expected one topic of joint states, or one named by task.demonstration_topic "
                    f"or --topic, found {sorted({connection.topic for connection in offered})}"
                )
            if (count := sum(connection.msgcount for connection in chosen)) > most.samples:
                raise ConfigError(f"expected at most {most.samples} joint states, found {count}")
            for connection, received, data in bag.messages(chosen):
                yield 1e-9 * received, bag.deserialize(data, connection.msgtype)
    except ConfigError:
        raise
    except Exception as error:  # each storage format has its own
        raise ConfigError(f"cannot be read as a rosbag: {error}") from None
