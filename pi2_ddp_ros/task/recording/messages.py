"""ROS messages, from a bag or as YAML: joint states, or trajectories as MoveIt plans them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...config.error_list import shown
from ...config.yaml_text import documents
from ...errors import ConfigError
from ...policy import Array
from .joint_states import JointStates
from .request import QUANTITIES, Quantity, Request, Samples

MOST_YAML_BYTES, MOST_YAML_VALUES = 20_000_000, 1_000_000  # the values are of one message
# The fields that lead to a JointTrajectory in MoveIt's messages, and in the goals of actions.
WRAPPERS = ("joint_trajectory", "trajectory", "planned_trajectory", "goal", "result")
OF_A_POINT: dict[Quantity, str] = {
    "position": "positions",
    "velocity": "velocities",
    "effort": "effort",
}
JOINED = 0.01  # rad or m, within which one trajectory begins where the last one ended
# What `ros2 topic echo` prints between its messages.
ECHO_NOTICES = re.compile(rb"^(WARNING.*|A message was lost!!!(\s+total count.*)*)\n", re.MULTILINE)


def read_yaml(content: bytes, request: Request) -> Samples:
    if len(content) > MOST_YAML_BYTES:
        raise ConfigError(f"is larger than the limit of {MOST_YAML_BYTES / 1e6:g} MB for YAML")
    messages = documents(ECHO_NOTICES.sub(b"", content), MOST_YAML_VALUES)
    return read_messages(((None, message) for message in messages), request)


def read_messages(messages: Iterable[tuple[float | None, Any]], request: Request) -> Samples:
    """Each message comes with the time at which it was received, if that is known."""
    states, plans = JointStates(request), []
    for received, message in messages:
        if _field(message, "name") is not None:
            arrays = {quantity: _numbers(message, quantity) for quantity in QUANTITIES}
            states.add(_stamp(message), received, _names(message, "name"), arrays)
        for trajectory in _trajectories(message):
            plan = _Plan.of(trajectory)
            if len(plan.points) == 1:  # one of a stream of set-points
                states.add(_stamp(trajectory), received, plan.names, plan.points[0])
            elif plan.points:
                plans.append(plan)
    if not plans and not states.count:
        raise ConfigError(
            "expected a trajectory with `joint_names` and `points`, or joint states with `name` "
            "and `position`; found neither"
        )
    return _one_after_another(plans, request) if plans else states.samples()


@dataclass(frozen=True)
class _Plan:
    names: list[str]
    times: list[float]  # s
    points: list[dict[Quantity, list[float]]]

    @classmethod
    def of(cls, trajectory: Any) -> "_Plan":
        names, listed = _names(trajectory, "joint_names"), _list(trajectory, "points")
        times = [_seconds(_field(point, "time_from_start")) for point in listed]
        points = [
            {key: _numbers(point, name) for key, name in OF_A_POINT.items()} for point in listed
        ]
        for number, point in enumerate(points, start=1):
            if (count := len(point["position"])) != len(names):
                raise ConfigError(f"point {number}: expected {len(names)} positions, found {count}")
        if any(times):
            for number in np.flatnonzero(np.diff(times) < 0)[:1]:
                raise ConfigError(f"point {number + 2}: expected a rising time_from_start")
        return cls(names, times, points)

    def end(self, index: int, joints: list[str]) -> Array:
        positions = dict(zip(self.names, self.points[index]["position"], strict=True))
        return np.array([positions.get(joint, np.nan) for joint in joints])


def _one_after_another(plans: list[_Plan], request: Request) -> Samples:
    """The legs of one motion, each begun as the last ends. One that is repeated counts once."""
    plans = [plan for plan in plans if not set(plan.names).isdisjoint(request.from_the_base)]
    states, begin, last = JointStates(request), 0.0, None
    for plan in plans:
        if plan == last:
            continue
        if last and not np.abs(plan.end(0, last.names) - last.end(-1, last.names)).max() <= JOINED:
            raise ConfigError(
                f"has {len(plans)} trajectories, and one does not begin where the last ended; "
                "keep only the one that is meant"
            )
        for time, point in zip(plan.times, plan.points, strict=True):
            states.add(begin + time - plan.times[0], None, plan.names, point)
        begin, last = begin + plan.times[-1] - plan.times[0], plan
    return replace(states.samples(), planned=True)


def _trajectories(message: Any) -> Iterator[Any]:
    if isinstance(message, list):
        for entry in message:
            yield from _trajectories(entry)
    elif _field(message, "joint_names") is not None:
        yield message
    else:
        for name in WRAPPERS:
            if (inner := _field(message, name)) is not None:
                yield from _trajectories(inner)


def _field(message: Any, name: str) -> Any:
    """Of a YAML mapping or of a bag's message; None if there is none."""
    return message.get(name) if isinstance(message, dict) else getattr(message, name, None)


def _list(message: Any, name: str) -> list[Any]:
    entries = _field(message, name)
    if isinstance(entries, np.ndarray):
        return entries.tolist()
    if not isinstance(entries, list | None):
        raise ConfigError(f"{name}: expected a list, found {shown(entries)}")
    if entries and isinstance(entries[-1], str) and entries[-1] == "...":
        raise ConfigError(f"{name}: was cut short; save it with `ros2 topic echo --full-length`")
    return entries or []


def _names(message: Any, name: str) -> list[str]:
    return list(map(str, _list(message, name)))


def _numbers(message: Any, name: str) -> list[float]:
    return [_number(entry, name) for entry in _list(message, name)]


def _number(entry: Any, name: str) -> float:
    try:
        return float(entry)
    except (TypeError, ValueError):
        raise ConfigError(f"{name}: expected a number, found {shown(entry)}") from None


def _stamp(message: Any) -> float:
    return _seconds(_field(_field(message, "header"), "stamp"))


def _seconds(time: Any) -> float:
    """Of a Time or a Duration of ROS 2 or ROS 1, or of a plain number."""
    if isinstance(time, int | float | str | list):
        return _number(time, "time")
    seconds = _field(time, "sec") or _field(time, "secs") or 0
    nanoseconds = _field(time, "nanosec") or _field(time, "nsecs") or _field(time, "nsec") or 0
    return _number(seconds, "sec") + 1e-9 * _number(nanoseconds, "nanosec")
