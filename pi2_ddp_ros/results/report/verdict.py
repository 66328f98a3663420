"""The top of the page. Safety comes before the goal, and only a clean session is green."""

from dataclasses import asdict
from typing import Any

from ..peak import Peak, furthest_over
from ..wording import Summary, counted, describe, over_limit
from .events import Event
from .recorded_arm import RecordedArm

SOURCES = {
    "torque": "Torques are the commands, plus the URDF's gravity. They are not measured.",
    "impedance": "Torques are ESTIMATED from the servo's gains and deflection, plus the URDF's "
    "gravity. The estimate stops at the limit.",
    "position": "Torques are ESTIMATED from the motion and the URDF's inertias, gravity included. "
    "They leave out friction and any payload that the URDF lacks.",
}
SATURATED = 0.995  # of the effort limit, from which a share is shown as 100%


def verdict(summary: Summary, peaks: list[Peak], passed: list[Event]) -> dict[str, Any]:
    """Its `level` is danger, caution or good, and `safety` is that part of it in two words."""
    worst = furthest_over(peaks)
    if worst and not summary["limit_violations"]:  # of any quantity, and in older journals too
        summary = summary | {"over_limit": asdict(worst)}
    outcome, *lines = describe(summary)
    if summary["error"]:
        lines.append(f"The error: {summary['error']}")
    level, safety, warnings = "caution", "none passed", []
    if count := summary["limit_violations"]:
        where = f"rollout {passed[0].rollout:,}"
        if count > 1:
            where = f"{counted(count, 'rollout')}, first in {where}"
        level, safety = "danger", "limit PASSED"
        warnings = [f"A limit was PASSED in {where}: {passed[0].passed[0]}."]
    elif worst:
        headline, why = over_limit(summary)
        safety, warnings = f"{worst.quantity} OVER its limit", [headline]
        lines = [why, *(line for line in lines if line not in (headline, why))]
    elif not summary["watched_throughout"]:
        safety = "NOT watched throughout"
    elif summary["goal_reached"] and not summary["best_needed_guard"]:
        level = "good"
    return {"level": level, "safety": safety, "headlines": [*warnings, outcome], "lines": lines}


def notes_on_peaks(arm: RecordedArm, peaks: list[Peak], force_is_sensed: bool | None) -> list[str]:
    notes = [
        "A position is 0% in the middle of its range, and 100% at either end.",
        SOURCES[arm.interface],
    ]
    torques = [peak for peak in peaks if peak.quantity == "torque"]
    if any(peak.share > SATURATED and not peak.is_over for peak in torques):
        notes.append("At 100% a motor is saturated, which passes no limit.")
    if force_is_sensed is False:
        notes.append("The force is ESTIMATED from the servo's deflection.")
    return notes
