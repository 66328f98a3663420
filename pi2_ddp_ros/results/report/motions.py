"""The rollouts that the page replays. Their number and their length are bounded."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...config.adjusted import adjusted_settings
from ...interpolation import between_rows
from ...policy import Array
from ..journal import Batch
from .recorded_arm import RecordedArm

MAX_MOTIONS = 40
MAX_NUMBERS = 250_000  # in all motions together, which is about 2 MB
MAX_SAMPLES = 500  # of a motion, besides its extremes: about one for each pixel of a plot
DECIMALS = 5
FINE_DECIMALS = 7  # of small differences


def choose(arm: RecordedArm, steps: int, wanted: Iterable[int], others: list[int]) -> set[int]:
    """As many rollouts as fit: the `wanted` in their order, then a spread of the `others`."""
    room = min(MAX_NUMBERS // (4 * arm.n * min(steps, MAX_SAMPLES)), MAX_MOTIONS)
    chosen = set(list(dict.fromkeys(wanted))[: max(room * 2 // 3, 1)])
    others, left = [number for number in others if number not in chosen], room - len(chosen)
    if len(others) <= left:
        return chosen | set(others)
    spread = np.geomspace(1, len(others), max(left, 0)).round().astype(int)  # most changes early on
    return chosen | {others[i - 1] for i in spread}


def motion(
    arm: RecordedArm, setup: dict[str, Any], number: int, batch: Batch, k: int
) -> dict[str, Any]:
    trials, rollouts = batch.trials, batch.rollouts
    series = _series(arm, setup, batch, k)
    steps = _samples(series.values())
    guarded = np.r_[rollouts.guarded[k], False]
    return {
        "rollout": number,
        "cost": rollouts.costs[k],
        "exploring": trials.exploring[k],
        "commissioning": trials.commissioning,
        "spoiled": rollouts.spoiled[k],
        "aborted": bool(rollouts.cause[k]),
        "violated": rollouts.violated[k],
        "move": trials.request.move if trials.request else "",
        "goal": None if trials.commissioning else _goal(arm, setup, batch, k),
        "steps": steps,
        "guarded": np.flatnonzero(guarded[steps]),
        **{name: values[steps] for name, values in series.items()},
    }


def _series(arm: RecordedArm, setup: dict[str, Any], batch: Batch, k: int) -> dict[str, Array]:
    """Each has one row for each state."""
    trials, rollouts = batch.trials, batch.rollouts
    x, torque = rollouts.x[k], arm.whole_torques(batch)[k]
    series = {"x": x, "torque": np.r_[torque, torque[-1:]]}
    if trials.set_points is not None:
        series["set_points"] = trials.set_points[k, :, : arm.n]
    if rollouts.force is not None and trials.expected_force is not None:
        both = np.stack([rollouts.force[k], trials.expected_force[k]], axis=1)
        series["force"] = np.linalg.norm(both, axis=-1)
    series = {name: values.round(DECIMALS) for name, values in series.items()}
    if "track" in setup and not trials.commissioning:
        track = _stretched(np.array(setup["track"]), len(x))
        apart = arm.tool_position(x) - arm.tool_position(track)
        series["track"] = track.round(DECIMALS)
        series["tracking"] = np.linalg.norm(apart, axis=1, keepdims=True).round(FINE_DECIMALS)
    return series


def _stretched(path: Array, length: int) -> Array:
    """Rollouts that are meant to touch are slowed at first."""
    return between_rows(path, np.linspace(0, len(path) - 1, length))


def _samples(series: Iterable[Array]) -> Array:
    """Evenly spread steps, and those at which any curve is at its highest or its lowest."""
    columns = np.nan_to_num(np.hstack(list(series)))
    even = np.linspace(0, len(columns) - 1, min(len(columns), MAX_SAMPLES)).round().astype(int)
    return np.unique(np.r_[even, columns.argmin(axis=0), columns.argmax(axis=0)])


def _goal(arm: RecordedArm, setup: dict[str, Any], batch: Batch, k: int) -> Any:
    """Where the tool was to end in this rollout."""
    trials = batch.trials
    if request := trials.request:
        return request.tool_goal or arm.tool_position(np.array(request.goal))
    settings = arm.settings
    if trials.adjusted is not None:
        settings = settings | adjusted_settings(settings, trials.adjusted[k])
    if "task.tool_goal" in settings:
        return settings["task.tool_goal"]
    q = np.broadcast_to(settings.get("task.goal", setup["goal"][: arm.n]), arm.n)
    return arm.tool_position(q)
