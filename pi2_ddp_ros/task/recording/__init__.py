"""Joint states over time, from any file that holds them: a demonstration, a track or a log."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...config.files import read_bytes
from ...errors import ConfigError
from ...policy import Array
from ...robot.kinematics import Kinematics
from .alignment import bridged, common_times, unwrapped
from .bag import read_bag
from .messages import read_yaml
from .request import NAME_THE_JOINTS, Column, Request, Samples, Size
from .table import read_table

__all__ = ["Recording", "Size", "read_recording"]

BAGS, YAML_FILES = (".mcap", ".db3", ".bag"), (".yaml", ".yml", ".json")
# What tells a message's YAML in the first bytes of a file that has another suffix.
YAML_FIELD, SNIFFED = re.compile(rb"^[ -]*(header|joint_names):\s", re.MULTILINE), 2000
DECIMALS = 6  # of a time; a float of seconds since 1970 has no more


@dataclass(frozen=True)
class Recording:
    """Positions and efforts are NaN where the file lacks them for long."""

    times: Array  # (T,) s, strictly rising from 0
    positions: Array  # (T, n)
    velocities: Array  # (T, n), all NaN for a joint that has none
    efforts: Array  # (T, m) if they were asked for, else (T, 0)
    planned: bool  # a trajectory, not a measurement


def read_recording(
    path: Path,
    kinematics: Kinematics,
    most: Size,
    *,
    topic: str | None = None,
    names: Sequence[str] | None = None,
    efforts: bool = False,
    duration: float | None = None,
) -> Recording:
    """`names` are what the file calls the joints. A file without times is to last `duration` s."""
    request = _request(kinematics, names or kinematics.robot.joint_names, efforts, topic, most)
    samples = _read(path, request)
    series = _in_seconds_from_zero(samples, request, duration)
    limits, n = kinematics.robot.limits, kinematics.n
    of_positions = request.columns[:n]
    for joint in np.flatnonzero(kinematics.turns):
        own, angles = series[of_positions[joint]]
        bounds = limits.lower[joint], limits.upper[joint], limits.velocity[joint]
        series[of_positions[joint]] = own, unwrapped(own, angles, *bounds)

    required = [series[column][0] for column in request.columns if column.required]
    times = common_times(required[:n], required)
    _require_motion(len(times), most)
    table = np.full((len(times), len(request.columns)), np.nan)
    for place, column in enumerate(request.columns):
        if column in series:
            table[:, place] = (bridged if column.required else np.interp)(times, *series[column])
    positions, velocities, torques = np.split(table, [n, 2 * n], axis=1)
    return Recording(times - times[0], positions, velocities, torques, samples.planned)


def _request(
    kinematics: Kinematics, names: Sequence[str], efforts: bool, topic: str | None, most: Size
) -> Request:
    robot = kinematics.robot
    if len(names) != robot.n:
        raise ConfigError(f"expected {robot.n} names in robot.recorded_as, found {len(names)}")
    joints = list(zip(names, kinematics.units, strict=True))
    motors = zip([names[joint] for joint in robot.motors], kinematics.effort_units, strict=True)
    columns = (
        *(Column(name, "position", unit) for name, unit in joints),
        *(Column(name, "velocity", f"{unit}/s") for name, unit in joints),
        *(Column(name, "effort", unit) for name, unit in motors if efforts),
    )
    from_the_base = tuple(names[joint] for joint in robot.to_model if joint < robot.n)
    return Request(columns, from_the_base, topic, most)


def _read(path: Path, request: Request) -> Samples:
    if path.name == "metadata.yaml" and path.is_file():  # of a bag, which is its folder
        path = path.parent
    if path.is_dir() or path.suffix.lower() in BAGS:
        return read_bag(path, request)
    content = read_bytes(path, request.most.csv_bytes)
    if not content or content.isspace():
        raise ConfigError("is empty")
    is_yaml = path.suffix.lower() in YAML_FILES or YAML_FIELD.search(content[:SNIFFED])
    return read_yaml(content, request) if is_yaml else read_table(content, request)


def _in_seconds_from_zero(
    samples: Samples, request: Request, duration: float | None
) -> dict[Column, tuple[Array, Array]]:
    """The columns that have values, with the first of those that share a time."""
    known = {}
    for column, (times, values) in samples.series.items():
        if (finite := np.isfinite(values) & np.isfinite(times)).any():
            known[column] = (times, values) if finite.all() else (times[finite], values[finite])
    if samples.series and not any(len(times) for times, _ in samples.series.values()):
        _require_motion(0, request.most)
    if absent := [column for column in request.columns if column.required and column not in known]:
        quantity = absent[0].quantity
        joints = ", ".join(column.joint for column in absent if column.quantity == quantity)
        advice = f"; {NAME_THE_JOINTS}" if quantity == "position" else ""
        raise ConfigError(f"has no {quantity}s of {joints}{advice}")

    begin, scale = min(times[0] for times, _ in known.values()), 1.0
    if not samples.timed:
        if duration is None:
            raise ConfigError(
                "has no times: it needs a column `time`, or for a demonstration task.duration, "
                "over which its samples are then spread evenly"
            )
        scale = duration / max(1, *(times[-1] - begin for times, _ in known.values()))
    series = {}
    for column, (times, values) in known.items():
        seconds = (scale * (times - begin)).round(DECIMALS)
        later = np.diff(seconds, prepend=-1) > 0
        series[column] = (seconds, values) if later.all() else (seconds[later], values[later])
    return series


def _require_motion(count: int, most: Size) -> None:
    if not 2 <= count <= most.samples:
        raise ConfigError(f"expected 2 to {most.samples} samples over time, found {count}")
