"""The `task.*` and `cost.*` settings."""

from dataclasses import dataclass
from typing import Any

from .schema import (
    Numbers,
    Section,
    accuracy,
    angles,
    coordinates,
    flag,
    integer,
    names,
    number,
    numbers,
    point,
    positive,
    setting,
    text,
)

MAX_STEPS = 10_000
# These set the number of steps.
TIMING = ("task.dt", "task.steps", "task.duration", "task.hold", "task.demonstration", "task.track")
SHORTEST = "shortest"


def _duration(value: Any) -> float | str:
    try:
        return SHORTEST if value == SHORTEST else float(positive(value))
    except ValueError as expected:
        raise ValueError(f"{expected}, or {SHORTEST}") from None


def half_widths(value: Any) -> tuple[float, ...]:
    result: tuple[float, ...] = point(value)
    if min(result) < 0:
        raise ValueError("half-widths [x, y, z] of at least 0")
    return result


@dataclass(frozen=True)
class TaskSettings(Section):
    start: Numbers | None = setting(None, numbers(), "Joint positions at the start, at rest.")
    tool_start: tuple[float, ...] | None = setting(
        None, point, "Where the tool starts, m. `task.start` then only hints at the posture."
    )
    goal: Numbers | None = setting(None, numbers(), "Joint positions at the end.")
    goal_velocity: Numbers | None = setting(
        None, numbers(), "Joint velocities at the end, rad/s or m/s. Default: at rest."
    )
    tool_goal: tuple[float, ...] | None = setting(
        None, point, "Where the tool ends, m, in place of `task.goal`."
    )
    tool_orientation: tuple[float, ...] | None = setting(
        None, angles, "The tool's roll, pitch and yaw at `task.tool_goal`, rad. Default: any."
    )
    goal_region: tuple[float, ...] | None = setting(
        None,
        half_widths,
        "Half-widths x, y, z of a box round `task.tool_goal`, m. Every goal in it is learned.",
    )
    sequence: tuple[str, ...] = setting(
        (), names, "The names of several `moves`, in their order, in place of one goal."
    )
    tool_velocity: tuple[float, ...] | None = setting(
        None, point, "The tool's velocity at the end, m/s, for a throw or a strike."
    )
    tolerance: float | None = setting(
        None, accuracy, "How near the goal is near enough. Default: 0.001 m (tool), 0.01 (joints)."
    )
    angle_tolerance: float = setting(0.01, accuracy, "The same for the tool's orientation, rad.")
    speed_tolerance: float = setting(0.1, accuracy, "The same for the end velocity, rad/s or m/s.")
    dt: float = setting(0.02, number(1e-4, 1), "The policy's step, s.")
    duration: float | str | None = setting(
        None,
        _duration,
        "The motion's length, s, rounded down to whole steps; or `shortest`. Default: a "
        "demonstration's or an earlier policy's, else 50 steps.",
    )
    steps: int | None = setting(
        None, integer(2, MAX_STEPS), "The motion's steps, in place of `task.duration`."
    )
    hold: float = setting(
        0.0, number(0), "For how long the arm then stays at the goal, s, as part of the rollout."
    )
    demonstration: str | None = setting(
        None, text, "A recording or a trajectory that the first rollout follows."
    )
    track: str | None = setting(
        None,
        text,
        "A trajectory or a recording to follow as closely as the arm can. It gives the start, "
        "the goal and the duration.",
    )
    demonstration_topic: str | None = setting(
        None, text, "The topic to read, if a rosbag or PlotJuggler's CSV has several."
    )
    policy: str | None = setting(
        None, text, "An earlier `policy.npz`, or its result folder, to start from."
    )

    @property
    def shortest(self) -> bool:
        return self.duration == SHORTEST

    @property
    def is_skill(self) -> bool:
        """Whether it asks for more than one motion."""
        return bool(self.goal_region or self.sequence)

    def unused(self) -> dict[str, str]:
        found = {}
        if not (self.demonstration or self.track):
            found["demonstration_topic"] = "it needs task.demonstration or task.track"
        if not (self.tool_orientation or self.track or self.sequence):
            found["angle_tolerance"] = "it needs task.tool_orientation"
        if self.track:
            found["speed_tolerance"] = "task.track is judged by its positions"
        return found


@dataclass(frozen=True)
class CostSettings(Section):
    terminal: Numbers | None = setting(
        None,
        numbers(0),
        "Diagonal of M for `task.goal`: positions, then velocities. Default: from the tolerances.",
    )
    tool_terminal: tuple[float, ...] | None = setting(
        None,
        coordinates("position", "orientation", "velocity", low=0),
        "Weights for `task.tool_goal`: position, orientation, velocity. Default: as above.",
    )
    state: Numbers | None = setting(
        None, numbers(0), "Diagonal of Q: positions, then velocities. Default: 0."
    )
    effort: Numbers | None = setting(
        None,
        numbers(0, above=True),
        "Diagonal of R, one a motor. Default: 10 beside other raw weights, else such that a "
        "plain move to the goal costs about 1.",
    )
    only_terms: bool = setting(
        False, flag, "Count only what `terms` lists, and neither the goal nor the effort."
    )

    def unused(self) -> dict[str, str]:
        built_in = ("terminal", "tool_terminal", "state") if self.only_terms else ()
        return dict.fromkeys(built_in, "cost.only_terms leaves out the built-in terms")
