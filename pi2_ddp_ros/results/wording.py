"""A session's summary in words: what was reached, why it stopped, and what the user can do."""

from typing import Any

from ..config.task import SHORTEST
from .coverage import LEAST_TRIES
from .peak import Peak

Summary = dict[str, Any]

WHY = {
    "converged": "more rollouts would not lower the cost",
    "goal_not_reached": "more rollouts would not lower the cost",
    "too_much_scatter": "the arm does not repeat the motion closely enough for these tolerances",
    "gave_up": "the learner gave up",
    "contact": "the arm met something",
    "unstable": "the arm cannot be controlled safely",
    "limit_passed": "the arm could not be kept within its limits",
    "reversed_motor": "a motor turns the wrong way",
    "unresponsive": "a motor has no effect",
    "overloaded": "the arm is overloaded",
    "off_path": "the arm did not follow its set-points",
    "max_rollouts": "the next rollouts would not fit in learner.max_rollouts",
    "stopped": "the operator stopped the session",
    "interrupted": "the session was interrupted",
    "error": "of an error",
    "unfinished": "the session was killed, or it is still running",
}
ADVICE = {
    "goal_not_reached": (
        "The learner found no motion that reaches the goal in the time given, with these limits "
        "and weights. Allow more time (task.duration or task.steps), choose a nearer goal, raise "
        "the limits if the arm permits it, or weigh the goal more against the effort "
        "(cost.terminal)."
    ),
    "max_rollouts": (
        "More rollouts may help: resume with a higher learner.max_rollouts. If the error no "
        "longer falls, allow more time (task.duration or task.steps), or weigh the goal "
        "more against the effort (cost.terminal)."
    ),
}
SCATTERED = (
    "Replays of one policy differ too much for these tolerances. Widen them, or lessen the "
    "scatter: an inexact start, noisy sensors and dry friction are its usual causes."
)
SKILL_SHOWN = "19 of 20 further goals would be met"
SKILL_ADVICE = (
    "More rollouts may help: resume with a higher learner.max_rollouts. If the errors no longer "
    "fall, allow more time (task.duration), widen the tolerances, or choose a smaller region."
)
UNMET_OUTCOME = (
    "If the outcome's error is still falling, resume with a higher learner.max_rollouts. If not, "
    "the target may be beyond the arm's reach or limits: move it, allow more time "
    "(task.duration), or list further settings in adjust."
)
GRAVITY_UNCOUNTED = (
    "Only the torque on top of gravity was kept within the limits. To have gravity counted, as on "
    "a real arm, set control.gravity to driver or controller."
)
UNCONFIRMED = "Replays must still show that 19 of 20 would meet the tolerances: resume the session."


def quantity(value: float | None, unit: str) -> str:
    """A length in millimetres, and anything else as it is."""
    if value is None:
        return "unknown"
    if unit in ("m", "m/s") and abs(value) < 1:
        value, unit = value * 1000, f"m{unit}"
    return f"{value:.3g} {unit}".strip()


def amount(cost: float) -> str:
    return f"{cost:,.0f}" if 1e3 <= abs(cost) < 1e9 else f"{cost:.4g}"


def rounded(values: float | list[float]) -> str:
    """A setting or an outcome, as a config would have it."""
    if isinstance(values, list):
        return f"[{', '.join(map(rounded, values))}]"
    return f"{values:.5g}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe(summary: Summary) -> list[str]:
    if summary.get("moves"):
        return _describe_skill(summary)
    reason, cause = summary["stop_reason"], summary["cause"]
    lines = [*_outcome(summary), *_adjusted(summary), *over_limit(summary), _safety(summary)]
    lines.append(f"Stopped because {WHY.get(reason, reason)}{f': {cause}' if cause else ''}.")
    if summary["best_needed_guard"]:
        lines.append("This policy needs the guard: run it only through `pi2-ddp play`.")
    if summary["awaits_confirmation"] and summary["misses"]:
        lines.append(UNCONFIRMED)
    elif summary["limited_by_scatter"]:
        lines.append(SCATTERED)
    elif summary.get("adjusted") and reason in ADVICE and not summary["goal_reached"]:
        lines.append(UNMET_OUTCOME)
    elif reason in ADVICE and not summary["goal_reached"]:
        lines.append(ADVICE[reason])
    return lines


def _describe_skill(summary: Summary) -> list[str]:
    reason, cause, moves = summary["stop_reason"], summary["cause"], summary["moves"]
    subject = "Sequence" if moves[0]["name"] else "Region"
    verdict = "learned" if summary["goal_reached"] else "NOT confirmed"
    why = SKILL_SHOWN if reason == "converged" else WHY.get(reason, reason)
    lines = [f"{subject} {verdict} after {counted(summary['rollouts'], 'rollout')}."]
    for move in moves:
        lines += _tries(move)
    lines += [*over_limit(summary), _safety(summary)]
    lines.append(f"Stopped because {why}{f': {cause}' if cause else ''}.")
    if summary["cost"] is None:
        lines.append("No policy: the task's own goal had not been tried.")
    if reason == "max_rollouts" and not summary["goal_reached"]:
        lines.append(SKILL_ADVICE)
    return lines


def _tries(move: dict[str, Any]) -> list[str]:
    """What a move did at its first attempt at each goal."""
    tries, name = move["tries"], f"{move['name']}: " if move["name"] else ""
    noun = "new goal" if any(move["half_widths"]) else "attempt"
    met = sum(each["met"] for each in tries)
    line = f"{name}{met} of {counted(len(tries), noun)} met every tolerance"
    if not (judged := [each["misses"] for each in tries[-LEAST_TRIES:] if each["misses"]]):
        return [f"{line}."]
    worst = [max(kind, key=lambda miss: miss["error"] or 0) for kind in zip(*judged, strict=True)]
    lines = [f"{line}. The last {len(judged)} had at most these errors:"]
    lines += [_error(miss, None) for miss in worst]
    if move["chance"] is not None:
        chance = min(move["chance"], 0.99)
        lines.append(f"  The estimated chance that the next meets every tolerance is {chance:.0%}.")
    return lines


def _outcome(summary: Summary) -> list[str]:
    rollouts, replays = counted(summary["rollouts"], "rollout"), len(summary["replays"])
    if summary["cost"] is None:
        return [f"No policy: none had run safely on the arm after {rollouts}."]
    best = f"The best policy ran in rollout {summary['best_rollout']:,}"
    if summary["settings"].get("task.duration") == SHORTEST:
        best = best.replace("policy", f"policy, which takes {summary['duration']:g} s,")
    if replays:
        best += f" and {counted(replays, 'replay')}, at a mean cost of {amount(summary['cost'])}"
    else:
        best += f", at a cost of {amount(summary['cost'])}"
    if not summary["misses"]:
        return [f"Ended after {rollouts}.", f"{best}."]
    scatter = summary["scatter"] or [0.0] * len(summary["misses"])
    lines = [
        f"{_verdict(summary)} after {rollouts}.",
        f"{best}, with {'at most ' if replays else ''}these errors:",
        *map(_error, summary["misses"], scatter),
    ]
    if any(scatter) and summary["chance"] is not None:
        chance = min(summary["chance"], 0.99)  # a few rollouts cannot show more
        lines.append(f"The estimated chance that a replay meets every tolerance is {chance:.0%}.")
    return lines


def _adjusted(summary: Summary) -> list[str]:
    adjusted = summary.get("adjusted", {})
    lines = [f"  {name}: {rounded(values)}" for name, values in adjusted.items()]
    return ["It was planned for these settings:", *lines] if lines else []


def _verdict(summary: Summary) -> str:
    if summary["goal_reached"]:
        return "Goal reached"
    return "Goal NOT confirmed" if summary["awaits_confirmation"] else "Goal NOT reached"


def _error(miss: dict[str, Any], scatter: float | None) -> str:
    error, allowed = (quantity(miss[name], miss["unit"]) for name in ("error", "tolerance"))
    relation = "within" if miss["met"] else "MORE than"
    line = f"  {miss['name']}: {error}, {relation} the {allowed} allowed"
    return f"{line}; standard deviation {quantity(scatter, miss['unit'])}" if scatter else line


def over_limit(summary: Summary) -> list[str]:
    """A peak that is over its limit, and why the session does not count that as a violation."""
    if not summary.get("over_limit"):
        return []
    peak, settings = Peak(**summary["over_limit"]), summary["settings"]
    if peak.quantity != "torque":
        why = "The session put that down to the sensors' noise, or to a fault in the record."
    elif settings.get("control.gravity") or settings.get("control.driver"):
        why = "That torque is worked out with the URDF's masses, and was not measured."
    else:
        why = GRAVITY_UNCOUNTED
    return [f"OVER a limit in rollout {peak.rollout:,}: {peak.words(settings['task.dt'])}.", why]


def _safety(summary: Summary) -> str:
    if passed := summary["limit_violations"]:
        parts = [f"A limit was PASSED in {counted(passed, 'rollout')}"]
    elif summary["watched_throughout"]:
        parts = ["No other limit passed" if summary.get("over_limit") else "No limit passed"]
    else:
        parts = ["The arm was NOT watched throughout, so it may have passed a limit unseen"]
    if summary["unwatched_time"]:
        parts.append(f"nobody read its joint states for {summary['unwatched_time']:.3g} s")
    if summary["guarded_rollouts"]:
        parts.append(f"the guard stepped in during {summary['guarded_rollouts']:,}")
    if aborted := summary.get("aborted_rollouts", 0):
        parts.append(f"{counted(aborted, 'rollout')} had to be aborted")
    if spoiled := summary["spoiled_rollouts"] - aborted:
        parts.append(f"a fault or an interruption spoiled {counted(spoiled, 'rollout')}")
    return "; ".join(parts) + "."
