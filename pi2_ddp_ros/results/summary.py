"""summary.json, and what it says in words."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ..problem import Miss
from .statistics import SessionStatistics

SUMMARY = "summary.json"
FORMAT_VERSION = 1
FINISHED = ("converged", "goal_not_reached", "max_rollouts")
WHY = {
    "converged": "more rollouts would not lower the cost",
    "goal_not_reached": "more rollouts would not lower the cost",
    "max_rollouts": "learner.max_rollouts was used up",
    "stopped": "the operator stopped the session",
    "interrupted": "the session was interrupted",
    "error": "of an error",
    "unfinished": "the session was killed, or it is still running",
}


def summarize(
    setup: dict[str, Any],
    statistics: SessionStatistics,
    misses: list[Miss],
    stop_reason: str,
    error: str = "",
) -> dict[str, Any]:
    best, settings = statistics.best, setup["settings"]
    return {
        "format_version": FORMAT_VERSION,
        "algorithm": settings["learner.algorithm"],
        "seed": settings["learner.seed"],
        "rollouts": statistics.rollouts,
        "cost": best.cost if best else None,
        "limit_violations": statistics.limit_violations,
        "stop_reason": stop_reason,
        "error": error or None,
        "goal_reached": best is not None and all(miss.met for miss in misses),
        "misses": [asdict(miss) | {"met": miss.met} for miss in misses],
        "best_rollout": best.number if best else None,
        "best_needed_guard": best is not None and any(best.rank[:2]),
        "guarded_rollouts": statistics.guarded_rollouts,
        "spoiled_rollouts": statistics.spoiled_rollouts,
        "started": setup["started"],
        "settings": settings,
        "versions": setup["versions"],
    }


def quantity(value: float | None, unit: str) -> str:
    """A length in millimetres, and anything else as it is."""
    if value is None:
        return "unknown"
    if unit in ("m", "m/s") and abs(value) < 1:
        value, unit = value * 1000, f"m{unit}"
    return f"{value:.3g} {unit}".strip()


def amount(cost: float) -> str:
    return f"{cost:,.0f}" if 1e3 <= abs(cost) < 1e9 else f"{cost:.4g}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe(summary: dict[str, Any]) -> list[str]:
    """What was reached, why the session stopped, and what the user can do about it."""
    rollouts, reason = counted(summary["rollouts"], "rollout"), summary["stop_reason"]
    if summary["cost"] is None:
        lines = [f"No policy: none had been checked on the arm after {rollouts}."]
    else:
        verdict = "Goal reached" if summary["goal_reached"] else "Goal NOT reached"
        verdict = verdict if summary["misses"] else "Ended"
        best = f"rollout {summary['best_rollout']:,}, at a cost of {amount(summary['cost'])}"
        errors = ", with these errors:" if summary["misses"] else "."
        lines = [f"{verdict} after {rollouts}.", f"The best policy ran in {best}{errors}"]
    lines += [
        f"  {miss['name']}: {quantity(miss['error'], miss['unit'])}, "
        f"{'within' if miss['met'] else 'MORE than'} "
        f"the {quantity(miss['tolerance'], miss['unit'])} allowed"
        for miss in summary["misses"]
    ]
    lines += [_safety(summary), f"Stopped because {WHY.get(reason, reason)}."]
    if summary["best_needed_guard"]:
        lines.append("This policy leans on the guard: run it only through `pi2-ddp play`.")
    if reason == "goal_not_reached":
        lines.append(
            "The goal cannot be reached in the time given, with these limits and weights. Allow "
            "more time (task.duration or task.steps), choose a nearer goal, raise the limits if "
            "the arm permits it, or weigh the goal more against the effort (cost.terminal)."
        )
    elif reason == "max_rollouts" and not summary["goal_reached"]:
        lines.append(
            "More rollouts may help: resume with a higher learner.max_rollouts. If the error no "
            "longer falls, allow more time (task.duration or task.steps), or weigh the goal "
            "more against the effort (cost.terminal)."
        )
    return lines


def _safety(summary: dict[str, Any]) -> str:
    passed = summary["limit_violations"]
    parts = [f"A limit was PASSED in {counted(passed, 'rollout')}" if passed else "No limit passed"]
    if summary["guarded_rollouts"]:
        parts.append(f"the guard stepped in during {summary['guarded_rollouts']:,}")
    if summary["spoiled_rollouts"]:
        parts.append(f"a fault or an interruption spoiled {summary['spoiled_rollouts']:,}")
    return "; ".join(parts) + "."
