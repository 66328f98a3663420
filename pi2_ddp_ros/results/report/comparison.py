"""Sessions side by side: what each achieved, and all in which they were set up differently."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ..wording import amount, quantity
from .curves import error_label

Session = dict[str, Any]  # as content.session_data gives it

# The weights follow from the tolerances, the limits and the arm, unless they are given.
SHAPE_THE_COST = ("robot.", "task.", "cost.", "terms.", "moves.")
UNSET = "not set"


def comparison(sessions: list[Session]) -> dict[str, Any]:
    first, *others = map(_basis_of_cost, sessions)
    same_cost = all(other == first for other in others)
    errors = {label: miss["unit"] for each in sessions for label, miss in _misses(each).items()}
    return {
        "rows": list(_rows(sessions, errors, same_cost)),
        "errors": list(errors),
        "same_cost": same_cost,
        "differences": _differences(sessions),
    }


def _basis_of_cost(session: Session) -> tuple[Any, ...]:
    settings = session["summary"]["settings"]
    shaping = {name: settings[name] for name in settings if name.startswith(SHAPE_THE_COST)}
    return shaping, session["checksums"]


def _rows(sessions: list[Session], errors: dict[str, str], same_cost: bool) -> Iterator[Any]:
    """Each has a label, and for each session a `text` and a `level`."""
    summaries = [session["summary"] for session in sessions]
    sound = [session["verdict"]["level"] == "good" for session in sessions]

    def ranked(label: str, values: list[Any], shown: Callable[[Any], str]) -> dict[str, Any]:
        """A quick or a gentle motion is no better for missing its goal, or passing a limit."""
        texts = ["n/a" if value is None else shown(value) for value in values]
        rivals = [i for i, value in enumerate(values) if sound[i] and value is not None]
        least = texts[min(rivals, key=values.__getitem__)] if rivals else None
        differ = len({texts[i] for i in rivals}) > 1
        best = [i for i in rivals if differ and texts[i] == least]
        cells = [_cell(text, "best" if i in best else "") for i, text in enumerate(texts)]
        return {"label": label, "cells": cells}

    yield {"label": "ran on", "cells": [_cell(session["plant"]) for session in sessions]}
    yield {"label": "goal", "cells": list(map(_goal, summaries))}
    yield {"label": "limits", "cells": list(map(_limits, sessions))}
    for label, unit in errors.items():
        misses = [_misses(session).get(label, {}) for session in sessions]
        name = next(miss["name"] for miss in misses if miss)  # each cell has its own unit
        sizes = [miss.get("error") for miss in misses]
        row = ranked(f"error: {name}", sizes, partial(quantity, unit=unit))
        for cell, miss in zip(row["cells"], misses, strict=True):
            if miss and not miss["met"]:
                cell["text"] += f", MORE than {quantity(miss['tolerance'], unit)}"
                cell["level"] = "caution"
        yield row
    yield ranked("duration", [each["duration"] for each in summaries], "{:g} s".format)
    efforts = [session["effort"] for session in sessions]
    yield ranked("effort, ∫Στ²dt", efforts, lambda effort: f"{amount(effort)} N²m²s")
    torques = [_peak_torque(session) for session in sessions]
    yield ranked("peak torque, as a share of its limit", torques, "{:.0%}".format)
    yield ranked("rollouts", [each["rollouts"] for each in summaries], "{:,}".format)
    if same_cost:
        yield ranked("cost", [each["cost"] for each in summaries], amount)
    reasons = [_cell(each["stop_reason"].replace("_", " ")) for each in summaries]
    yield {"label": "stop reason", "cells": reasons}


def _misses(session: Session) -> dict[str, dict[str, Any]]:
    return {error_label(miss["name"], miss["unit"]): miss for miss in session["summary"]["misses"]}


def _cell(text: str, level: str = "") -> dict[str, str]:
    return {"text": text, "level": level}


def _goal(summary: dict[str, Any]) -> dict[str, str]:
    if summary["goal_reached"]:
        return _cell("reached")
    return _cell("NOT confirmed" if summary["awaits_confirmation"] else "NOT reached", "caution")


def _limits(session: Session) -> dict[str, str]:
    verdict = session["verdict"]
    return _cell(verdict["safety"], "" if verdict["safety"] == "none passed" else verdict["level"])


def _peak_torque(session: Session) -> float | None:
    shares = (peak["share"] for peak in session["best_peaks"] if peak["quantity"] == "torque")
    return max(shares, default=None)


def _differences(sessions: list[Session]) -> list[list[str]]:
    """A name, and then its value in each session."""
    tables = list(map(_circumstances, sessions))
    settings = sorted({name for session in sessions for name in session["summary"]["settings"]})
    names = dict.fromkeys([*settings, *(name for table in tables for name in table)])
    rows = ([name, *(table.get(name, UNSET) for table in tables)] for name in names)
    return [row for row in rows if len(set(row[1:])) > 1]


def _circumstances(session: Session) -> dict[str, str]:
    summary = session["summary"]
    settings = {name: _exact(value) for name, value in summary["settings"].items()}
    checksums = {f"checksum of {name}": value for name, value in session["checksums"].items()}
    versions = {f"version of {name}": value for name, value in summary["versions"].items()}
    return settings | checksums | versions


def _exact(value: Any) -> str:
    """Short, but never rounded, so that no difference is lost."""
    if isinstance(value, list):
        return f"[{', '.join(map(_exact, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) and float(f"{value:g}") == value else str(value)
