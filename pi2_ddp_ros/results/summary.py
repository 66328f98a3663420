"""summary.json."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ..config.adjusted import adjusted_settings
from .journal import End
from .statistics import SessionStatistics

SUMMARY = "summary.json"
FORMAT_VERSION = 1


def summarize(setup: dict[str, Any], statistics: SessionStatistics, end: End) -> dict[str, Any]:
    best, settings = statistics.best, setup["settings"]
    of_one_motion = {
        "format_version": FORMAT_VERSION,
        "algorithm": settings["learner.algorithm"],
        "seed": settings["learner.seed"],
        "rollouts": statistics.rollouts,
        "cost": best.cost if best else None,
        "duration": round(len(best.policy.u_ff) * setup["dt"], 9) if best else None,
        "limit_violations": statistics.limit_violations,
        "over_limit": asdict(statistics.over_limit) if statistics.over_limit else None,
        "stop_reason": end.stop_reason,
        "cause": end.cause or None,
        "error": end.error or None,
        "goal_reached": best is not None and best.confirmed,
        "awaits_confirmation": best is not None and best.promising,
        "limited_by_scatter": statistics.limited_by_scatter,
        "chance": best.chance if best else None,
        "misses": [asdict(miss) | {"met": miss.met} for miss in statistics.misses],
        "adjusted": adjusted_settings(settings, best.policy.adjusted) if best else {},
        "scatter": best.scatter if best else None,
        "best_rollout": best.number if best else None,
        "replays": [run.number for run in best.runs[1:]] if best else [],
        "best_needed_guard": best is not None and best.guarded,
        "guarded_rollouts": statistics.guarded_rollouts,
        "spoiled_rollouts": statistics.spoiled_rollouts,
        "aborted_rollouts": statistics.braked_rollouts,
        "unwatched_time": statistics.unwatched_time,
        "watched_throughout": _watched_throughout(setup, statistics, end),
        "started": setup["started"],
        "settings": settings,
        "versions": setup["versions"],
    }
    return of_one_motion | (_of_a_skill(setup["moves"], statistics) if setup.get("moves") else {})


def _of_a_skill(moves: list[dict[str, Any]], statistics: SessionStatistics) -> dict[str, Any]:
    """The verdict is on untried goals, and no policy is replayed."""
    names = [move["name"] for move in moves]
    return {
        "goal_reached": statistics.skill_is_confirmed(names),
        "awaits_confirmation": False,
        "chance": statistics.coverage.least_chance(names),
        "moves": [move | statistics.coverage.summary(move["name"]) for move in moves],
    }


def _watched_throughout(setup: dict[str, Any], statistics: SessionStatistics, end: End) -> bool:
    """An arm on its own clock moves on after a failure or a kill, when nobody records it."""
    own_clock = any(setup["settings"].get(name) for name in ("control.driver", "sim.real_time"))
    abandoned = own_clock and (statistics.abandoned or end.abrupt)
    lost = statistics.spoiled_rollouts - statistics.braked_rollouts
    return not (lost or statistics.unwatched_time or abandoned)
