"""What the page shows of one session. Long sessions are thinned, so that its size is bounded."""

from pathlib import Path
from typing import Any

import numpy as np

from ...policy import Array, Cause
from ...safety.response import Response
from ..history import History
from ..journal import Batch
from ..wording import describe

MAX_POINTS = 2000  # on each curve
MAX_EVENTS = 200
MAX_MOTIONS = 40
MAX_MOTION_NUMBERS = 400_000


def session_data(folder: Path) -> dict[str, Any]:
    history = History(folder)
    rows, generations, improved = [], [], {}
    events: list[dict[str, Any]] = []
    leader, response = None, None
    for first, batch in history.batches():
        rollouts, numbers = batch.rollouts, first + np.arange(len(batch.rollouts))
        response = batch.trials.response or response
        rows.append(np.c_[numbers, rollouts.costs, batch.trials.exploring][~rollouts.spoiled])
        if not rollouts.spoiled[batch.shown]:
            generations.append(_generation(first, batch))
        if len(events) < MAX_EVENTS:
            events += _events(first, batch, history.setup["dt"])
        if (best := history.statistics.best) and best is not leader:
            # A replay changes the best policy's mean cost, or lets an earlier policy take over.
            leader, improved[max(best.runs[-1].number, first)] = best, best.cost
    table, summary = np.concatenate([np.empty((0, 3)), *rows]), history.summary()
    exploring = table[:, 2] > 0
    checks = [item for item in generations if not item["exploring"]]
    # Where checks are many, the exploring rollouts between them would only blur the curves.
    generations = checks if len(checks) > MAX_MOTIONS else generations
    chosen = _choose(history, table[:, 0], [item["rollout"] for item in generations], events)
    setup = {name: value for name, value in history.setup.items() if name != "urdf"}
    return {
        "name": folder.resolve().name,
        "setup": setup,
        "summary": summary,
        "words": describe(summary) + ([f"The error: {summary['error']}"] * bool(summary["error"])),
        "explored": _thinned(table[exploring, :2]).T,
        "checked": _thinned(table[~exploring, :2]).T,
        "best": _thinned(np.array(list(improved.items())).reshape(-1, 2)).T,
        "generations": _thinned(np.array(generations, object)),
        "events": events[:MAX_EVENTS],
        "response": _response(response) if response else [],
        "motions": [
            _motion(first + k, batch, k)
            for first, batch in history.batches()
            for k in range(len(batch.rollouts))
            if first + k in chosen
        ],
    }


def _thinned(rows: Array, most: int = MAX_POINTS) -> Array:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]


def _generation(first: int, batch: Batch) -> dict[str, Any]:
    return {
        "rollout": first + batch.shown,
        "exploring": bool(batch.trials.exploring[batch.shown]),
        **{name: batch.record[name] for name in ("terms", "misses", "learner")},
    }


def _response(response: Response) -> list[tuple[str, str]]:
    """What commissioning measured, as the rows of a table."""

    def each_motor(values: Array) -> str:
        return ", ".join(f"{value:.3g}" for value in values)

    rigid = np.isinf(response.resonance)
    return [
        ("delay of the commands", f"{1000 * response.delay:.3g} ms"),
        ("lag of the velocities' filter", f"{1000 * response.velocity_lag:.3g} ms"),
        ("resonance", "none seen" if rigid else f"{response.resonance / (2 * np.pi):.3g} Hz"),
        ("bandwidth of a safe feedback", f"{response.bandwidth:.3g} rad/s"),
        ("each motor's gain, over the URDF's", each_motor(response.gain)),
        ("each motor's load at the start, N·m or N", each_motor(response.load)),
        ("each motor's dry friction, N·m or N", each_motor(response.friction)),
    ]


def _events(first: int, batch: Batch, dt: float) -> list[dict[str, Any]]:
    rollouts, events = batch.rollouts, []
    troubled = rollouts.guarded.any(axis=1) | rollouts.violated | rollouts.spoiled
    for k in np.flatnonzero(troubled).tolist():
        steps, what = np.flatnonzero(rollouts.guarded[k]), []
        if len(steps):
            what.append(
                f"the guard overrode the policy in {len(steps)} of the steps from "
                f"{steps[0] * dt:.3g} s to {(steps[-1] + 1) * dt:.3g} s"
            )
        what += ["a limit was PASSED"] * bool(rollouts.violated[k])
        if rollouts.cause[k]:
            what.append(f"it was aborted ({Cause(rollouts.cause[k]).name.lower()}) and braked")
        elif rollouts.spoiled[k]:
            what.append("a fault spoiled it, so it taught nothing")
        events.append({"rollout": first + k, "what": "; ".join(what)})
    return events


def _choose(
    history: History, sound: Array, typical: list[int], events: list[dict[str, Any]]
) -> set[int]:
    """The rollouts to replay: all if they fit; else the best, some events, and a spread."""
    size = 3 * len(history.setup["joint_names"]) * history.setup["steps"]
    room = int(np.clip(MAX_MOTION_NUMBERS // size, 3, MAX_MOTIONS))
    chosen = {event["rollout"] for event in events[: room // 4]}
    if history.statistics.best:
        chosen.add(history.statistics.best.number)
    if len(sound) <= room:
        return chosen | set(sound.astype(int).tolist())
    # Most changes early on.
    spread = np.geomspace(1, len(typical), room - len(chosen)).round().astype(int) - 1
    return chosen | {typical[i] for i in spread}


def _motion(number: int, batch: Batch, k: int) -> dict[str, Any]:
    rollouts = batch.rollouts
    return {
        "rollout": number,
        "cost": rollouts.costs[k],
        "exploring": batch.trials.exploring[k],
        "commissioning": batch.trials.commissioning,
        "spoiled": rollouts.spoiled[k],
        "aborted": bool(rollouts.cause[k]),
        "x": rollouts.x[k].round(5),
        "u": batch.motor_torques[k].round(4),
        "guarded": np.flatnonzero(rollouts.guarded[k]),
    }
