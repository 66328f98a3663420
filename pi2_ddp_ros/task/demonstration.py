"""A recorded motion: a CSV of joint positions over time, or a rosbag of joint states."""

from __future__ import annotations

import csv
import io
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..config.error_list import shown
from ..config.files import read_bytes
from ..errors import ConfigError
from ..policy import Array
from ..robot.kinematics import Kinematics

MAX_BYTES = 20_000_000  # of a CSV
MAX_SAMPLES = 200_000
TIME = ("time", "t", "seconds", "stamp", "timestamp", "time_from_start")
# A name, perhaps marked as a position, then perhaps a unit in brackets.
HEADING = re.compile(r"(?:q\.|q_ref\.)?(.*?)(?:[./_ ]position)?\s*(?:[(\[](.*)[)\]])?", re.DOTALL)
JOINT_STATE = "sensor_msgs/msg/JointState"


@dataclass(frozen=True)
class Demonstration:
    times: Array  # (T,) s, rising from 0
    positions: Array  # (T, n)

    @classmethod
    def read(cls, path: Path, kinematics: Kinematics, topic: str | None) -> Demonstration:
        robot = kinematics.robot
        if path.is_dir() or path.suffix in (".mcap", ".db3", ".bag"):
            table = _read_bag(path, robot.joint_names, topic)
        else:
            table = _read_csv(path, robot.joint_names, kinematics.units)
        if not 2 <= len(table) <= MAX_SAMPLES or table[-1, 0] == table[0, 0]:
            raise ConfigError(f"expected 2 to {MAX_SAMPLES} samples over time, found {len(table)}")
        times, q, limits = table[:, 0] - table[0, 0], table[:, 1:], robot.limits
        # Sensors overshoot a little at a stop.
        outside = (q < limits.lower - 0.01) | (q > limits.upper + 0.01)
        unbounded = np.isinf(limits.upper) & kinematics.turns
        outside |= unbounded & (np.abs(q) > 4 * np.pi)
        for row, joint in np.argwhere(outside)[:1]:
            raise ConfigError(
                f"{robot.joint_names[joint]} is outside its limits at {times[row]:g} s, with "
                f"{q[row, joint]:g}; positions are in radians or metres, not degrees"
            )
        return cls(times, np.clip(q, limits.lower, limits.upper))

    def path(self, steps: int, start: Array, goal: Array) -> Array:
        """The motion in N steps, smoothed, and shifted gradually to meet the start and the goal."""
        fine = np.linspace(0, self.times[-1], 8 * steps + 1)
        q = np.array([np.interp(fine, self.times, column) for column in self.positions.T])
        # Mirroring through the ends keeps them in place.
        width = max(8, len(fine) // 25)
        padded = np.pad(q, [(0, 0), (width, width)], "reflect", reflect_type="odd")
        window = np.hanning(2 * width + 1)
        path = np.array([np.convolve(row, window / window.sum(), "valid")[::8] for row in padded]).T
        s = np.linspace(0, 1, steps + 1)[:, None]
        share = s**2 * (3 - 2 * s)
        return path + (1 - share) * (start - path[0]) + share * (goal - path[-1])


def _read_csv(path: Path, joints: tuple[str, ...], units: tuple[str, ...]) -> Array:
    """Rows of a time and the joints' positions."""
    try:
        text = read_bytes(path, MAX_BYTES).decode("utf-8-sig")
        if max(text.count("\n"), text.count("\r")) > MAX_SAMPLES + 1:
            raise ConfigError(f"has more than the limit of {MAX_SAMPLES} rows")
        return _read_rows(text, *_find_heading(text, joints, units))
    except UnicodeDecodeError:
        raise ConfigError("is not UTF-8 text; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise ConfigError(f"is not a CSV: {error}") from None


def _read_rows(text: str, delimiter: str, heading: int, columns: list[int]) -> Array:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter)
    table: list[list[float]] = []
    marks: set[str] = set()
    for row in reader:
        line = reader.line_num
        if line == heading:
            width = len(row)
        if line <= heading or not "".join(row).strip() or row[0].startswith("# "):
            continue
        if "".join(row[width:]).strip():
            raise ConfigError(
                f"line {line}: has more cells than the heading; write decimal points, not commas"
            )
        cells = [row[column].strip() if column < len(row) else "" for column in columns]
        table.append([_number(cell, line) for cell in cells])
        if len(table) > 1 and table[-1][0] < table[-2][0]:
            raise ConfigError(f"line {line}: expected rising times, found {cells[0]}")
        marks.update("".join(cells))
    if {",", "."} <= marks:
        raise ConfigError("has both commas and points in its numbers; write only decimal points")
    return np.array(table).reshape(-1, len(columns))


def _find_heading(
    text: str, joints: tuple[str, ...], units: tuple[str, ...]
) -> tuple[str, int, list[int]]:
    """The delimiter, the line that names the joints, and the columns of the time and the joints."""
    lacking = list(joints)
    for line, words in enumerate(io.StringIO(text[:100_000], newline=None).readlines()[:50], 1):
        for delimiter in ",;\t":
            cells = next(csv.reader([words], delimiter=delimiter, skipinitialspace=True), [])
            found = [HEADING.fullmatch(cell.strip("# \xa0\n")[:200].casefold()) for cell in cells]
            names, own_units = [m[1] for m in found if m], [m[2] for m in found if m]
            absent = [joint for joint in joints if joint.casefold() not in names]
            lacking = min(lacking, absent, key=len)
            if absent:
                continue
            wanted = [next((name for name in TIME if name in names), "time"), *joints]
            for name, unit in zip(wanted, ("s", *units), strict=True):
                if (count := names.count(name.casefold())) != 1:
                    raise ConfigError(f"line {line}: expected one column {name}, found {count}")
                if (own := own_units[names.index(name.casefold())]) not in (None, unit):
                    raise ConfigError(f"line {line}: expected {name} in {unit}, found {own}")
            return delimiter, line, [names.index(name.casefold()) for name in wanted]
    raise ConfigError(
        f"expected a heading such as `time,{','.join(joints)}`, found no column {lacking[0]}"
    )


def _number(cell: str, line: int) -> float:
    try:
        value = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ConfigError(f"line {line}: expected a number, found {shown(cell or None)}")
    return value


def _read_bag(path: Path, joints: tuple[str, ...], topic: str | None) -> Array:
    """The same rows from joint states, which may be split over several messages."""
    try:
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise ConfigError("reading a rosbag needs `pip install rosbags`") from None
    if not path.exists():
        raise ConfigError(f"no such file in {path.parent}")
    samples: dict[str, list[tuple[float, float, float]]] = {joint: [] for joint in joints}
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_JAZZY)) as bag:
            offered = [c for c in bag.connections if c.msgtype == JOINT_STATE]
            chosen = [c for c in offered if not topic or c.topic.strip("/") == topic.strip("/")]
            if len({connection.topic for connection in chosen}) != 1:
                raise ConfigError(
                    "expected one topic of joint states, or one named by task.demonstration_topic, "
                    f"found {sorted({connection.topic for connection in offered})}"
                )
            if (count := sum(connection.msgcount for connection in chosen)) > MAX_SAMPLES:
                raise ConfigError(f"expected at most {MAX_SAMPLES} joint states, found {count}")
            for connection, received, data in bag.messages(chosen):
                state: Any = bag.deserialize(data, connection.msgtype)
                stamp = state.header.stamp.sec + 1e-9 * state.header.stamp.nanosec
                for name, position in zip(state.name, state.position, strict=False):
                    if name in samples and math.isfinite(position):
                        samples[name].append((stamp, 1e-9 * received, position))
    except ConfigError:
        raise
    except Exception as error:  # each storage format has its own
        raise ConfigError(f"cannot be read as a rosbag: {error}") from None
    if absent := [joint for joint in joints if not samples[joint]]:
        raise ConfigError(f"has no positions of {', '.join(absent)}")
    series = [np.array(rows) for rows in samples.values()]
    clock = 0 if all(rows[:, 0].any() for rows in series) else 1  # some publishers do not stamp
    series = [rows[rows[:, clock].argsort()] for rows in series]
    times = series[0][:, clock]
    return np.array([times, *(np.interp(times, rows[:, clock], rows[:, 2]) for rows in series)]).T
