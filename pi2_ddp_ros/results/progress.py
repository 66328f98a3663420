"""A session in the terminal: a bar on a screen, plain lines in a pipe or a log."""

from __future__ import annotations

import json
import os
import shlex
import sys
import time
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ..policy import Cause, Rollouts, Trials
from ..problem import Miss
from .candidate import Candidate
from .output import FILES
from .statistics import SessionStatistics, representative
from .summary import SUMMARY
from .wording import amount, describe, quantity, rounded

EVERY_ROLLOUT_UP_TO = 30  # in longer sessions, a plain line a second is enough
CUT_SHORT = ("stopped", "interrupted", "error", "unfinished")


class Watched(Protocol):
    statistics: SessionStatistics

    @property
    def rollouts(self) -> int: ...

    @property
    def max_rollouts(self) -> int: ...

    @property
    def best(self) -> Candidate | None: ...

    def misses(self) -> list[Miss]: ...


def status(session: Watched, trials: Trials, rollouts: Rollouts) -> str:
    """How the last batch went, and the best so far."""
    k, parts = representative(trials, rollouts), []
    if rollouts.violated.any() or rollouts.guarded.any():
        parts.append("LIMIT PASSED" if rollouts.violated.any() else "guard stepped in")
    if trials.request and trials.request.move:
        parts.append(trials.request.move)
    if session.best and not trials.request:
        errors = [f", off by {quantity(miss.error, miss.unit)}" for miss in session.misses()[:1]]
        parts.append(f"best cost {amount(session.best.cost)}{''.join(errors)}")
    if rollouts.cause.any():
        parts.append(f"ABORTED: {Cause(rollouts.cause.max()).name.lower()}")
    elif trials.commissioning and not rollouts.spoiled[k]:
        parts.append("commissioning")
    elif rollouts.spoiled[k]:
        parts.append("spoiled by a fault")
    elif trials.request:
        parts.append(_of_a_move(session))
    elif rollouts.void[k]:
        parts.append("discarded")
    elif trials.adjusted is not None and rollouts.outcome is not None:
        parts.append(f"outcome {rounded(rollouts.outcome[k].tolist())}")
    elif trials.exploring[k] and rollouts.force is not None:
        parts.append("probing for contact")
    elif trials.exploring[k]:
        parts.append(f"exploring at cost {amount(rollouts.costs[k])}")
    elif session.best and session.best.runs[-1].number == session.rollouts != session.best.number:
        parts.append(f"replayed at {amount(rollouts.costs[k])}")
    elif not session.best or rollouts.costs[k] != session.best.cost:
        parts.append(f"this one {amount(rollouts.costs[k])}")
    if rollouts.force is not None:
        parts.append(f"up to {np.linalg.norm(rollouts.force[k], axis=1).max():.3g} N")
    return "; ".join(parts)


def _of_a_move(session: Watched) -> str:
    tries = [each for move in session.statistics.coverage.tries.values() for each in move[-1:]]
    for each in tries:
        if each.number == session.rollouts:
            goal = [round(value, 3) for value in each.request.tool_goal or each.request.goal or ()]
            return f"to {goal}, off by {quantity(each.misses[0].error, each.misses[0].unit)}"
    return "identifying the payload"


def say(text: str) -> None:
    """Print at once. A closed pipe or terminal is no reason to end a session."""
    try:
        print(text, flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class Progress:
    """Pass it as `on_batch`, and close it when the session is over."""

    def __init__(self) -> None:
        self.bar: Any = None
        self.printed = 0.0

    def __call__(self, session: Watched, trials: Trials, rollouts: Rollouts) -> None:
        now, on_screen = time.monotonic(), sys.stdout.isatty()
        period = 0.1 if on_screen else 1.0
        if session.rollouts > EVERY_ROLLOUT_UP_TO and now - self.printed < period:
            return
        self.printed, text = now, status(session, trials, rollouts)
        if not on_screen:
            say(f"rollout {session.rollouts}/{session.max_rollouts}: {text}")
            return
        if self.bar is None:
            from tqdm import tqdm

            self.bar = tqdm(
                total=session.max_rollouts,
                file=sys.stdout,
                leave=False,
                dynamic_ncols=True,
                bar_format="rollout {n}/{total} |{bar:10}| {desc}",
            )
        self.bar.n = session.rollouts
        self.bar.set_description_str(text)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


def closing_words(folder: Path, command: str) -> str:
    """What the session in this folder reached, why it stopped and where its files are."""
    summary = json.loads((folder / SUMMARY).read_bytes())
    lines = describe(summary)
    lines.append(f"Saved in {folder}: {', '.join(f for f in FILES if (folder / f).exists())}")
    resume = f"{command} --resume {shlex.quote(str(folder))}"
    if summary["stop_reason"] in CUT_SHORT:
        lines.append(f"To go on: {resume}")
    elif summary["stop_reason"] == "max_rollouts" and not summary["goal_reached"]:
        budget = summary["settings"].get("learner.max_rollouts", summary["rollouts"])
        lines.append(f"To go on: {resume} --set learner.max_rollouts={2 * budget}")
    return "\n".join(lines)
