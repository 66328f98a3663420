"""The top of the page. Safety comes before the goal, and only a clean session is green."""

from typing import Any

from ..wording import NONE_PASSED, Summary, counted, describe
from .events import Event
from .peaks import Peak
from .recorded_arm import RecordedArm

SOURCES = {
    "torque": "Torques are the commands, plus the URDF's gravity. They are not measured.",
    "impedance": "Torques are ESTIMATED from the servo's gains and deflection, plus the URDF's "
    "gravity. The estimate stops at the limit.",
    "position": "Torques are ESTIMATED from the motion and the URDF's inertias, gravity included. "
    "They leave out friction and any payload that the URDF lacks.",
}
GRAVITY_UNCOUNTED = (
    "The session kept only the torque on top of gravity within the torque limits. Set "
    "control.gravity to have gravity counted."
)


def verdict(
    arm: RecordedArm, summary: Summary, peaks: list[Peak], passed: list[Event]
) -> dict[str, Any]:
    """Its `level` is danger, caution or good, and `safety` is that part of it in two words."""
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
    elif over := [peak for peak in peaks if peak.is_over]:
        worst = max(over, key=lambda peak: peak.share)
        safety = f"{worst.quantity} OVER its limit"
        warnings = [f"OVER a limit in rollout {worst.rollout:,}: {worst.words(arm.dt)}."]
        lines = [line.replace(NONE_PASSED, "No other kind of limit passed") for line in lines]
        lines.insert(0, _why_not_counted(arm, worst))
    elif not summary["watched_throughout"]:
        safety = "NOT watched throughout"
    elif summary["goal_reached"] and not summary["best_needed_guard"]:
        level = "good"
    return {"level": level, "safety": safety, "headlines": [*warnings, outcome], "lines": lines}


def _why_not_counted(arm: RecordedArm, peak: Peak) -> str:
    """Why the session does not count it among the limits that were passed."""
    if peak.quantity != "torque":
        return "The session put that down to the sensors' noise, or to a fault in the record."
    return SOURCES[arm.interface] if arm.motors_carry_gravity else GRAVITY_UNCOUNTED


def notes_on_peaks(arm: RecordedArm, force_is_sensed: bool | None) -> list[str]:
    notes = ["A position counts from the middle of its range.", SOURCES[arm.interface]]
    if not arm.motors_carry_gravity:
        notes.append(GRAVITY_UNCOUNTED)
    if force_is_sensed is False:
        notes.append("The force is ESTIMATED from the servo's deflection.")
    return notes
