"""What the replay marks and names besides the arm: obstacles, via-points, paths and regions."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .motions import DECIMALS, MAX_SAMPLES
from .recorded_arm import RecordedArm

OBSTACLES = ("sphere", "box", "plane")
TOOL_BOUNDS = ("robot.tool_floor", "robot.tool_box")


def landmarks(arm: RecordedArm, setup: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each has a `kind`, a `name` and `points`, of which the first carries the name."""
    terms = arm.terms
    yield from _obstacles(arm, terms, setup["scene"]["obstacles"])
    for name, term in terms.items():
        if term["type"] == "via_point":
            yield from _via_point(arm, name, term)
        elif term["type"] == "path":
            yield _landmark("waypoints", name, np.reshape(term["points"], (-1, 3)))
    if "track" in setup:
        track = np.array(setup["track"])
        every = 1 + len(track) // MAX_SAMPLES
        yield _landmark("track", "", arm.tool_position(np.r_[track[::every], track[-1:]]))
    for move in setup.get("moves", []):
        region = _landmark("region", move["name"] or "region", [move["centre"]])
        yield region | {"half_widths": move["half_widths"]}


def _landmark(kind: str, name: str, points: Any) -> dict[str, Any]:
    return {"kind": kind, "name": name, "points": np.round(points, DECIMALS)}


def _obstacles(
    arm: RecordedArm, terms: dict[str, dict[str, Any]], solids: list[dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    """The solids are in the order of their terms. The bars round the tool's bounds follow."""
    names = [name for name, term in terms.items() if term["type"] in OBSTACLES]
    bounds = ", ".join(name for name in TOOL_BOUNDS if name in arm.settings)
    for name, solid in zip([*names, bounds], solids, strict=False):
        is_plane = terms.get(name, {}).get("type") == "plane"
        # The arm often stands in the middle of a plane.
        on_solid = np.array(solid["size"]) * [0.3, -0.3, 0] if is_plane else np.zeros(3)
        place = np.array(solid["placement"]) @ np.r_[on_solid, 1]
        yield _landmark("obstacle", name, [place[:3]])


def _via_point(arm: RecordedArm, name: str, term: dict[str, Any]) -> Iterator[dict[str, Any]]:
    label = f"{name}, {term['time']:g} s" if "time" in term else name
    if "position" in term:
        yield _landmark("via", label, [term["position"]])
    elif "joints" in term:
        yield _landmark("via", label, [arm.tool_position(np.broadcast_to(term["joints"], arm.n))])
