"""Getting the outcome of rollouts that have come back without one, and adding its cost."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..config import Config
from ..costs.outcome import Awaited
from ..errors import ConfigError, SessionError
from ..plants import make_simulator
from ..policy import Array, Rollouts, Trials
from ..problem import Problem
from ..results.progress import say
from .executors import Executor
from .typed import question, read_typed, receipt


class Unanswered(SessionError):
    """Nobody is there to tell an outcome."""


class Gauge:
    """Asks a person at the terminal for the outcome of each rollout, for as long as that takes."""

    def __init__(self, term: Awaited) -> None:
        self.term = term

    def measure(self, number: int, on_asking: Callable[[], None]) -> Array:
        """The outcome of a rollout, counted from 0. `on_asking` comes before a person is asked."""
        on_asking()
        while True:
            try:
                line = input(f"\n{question(self.term, number)}: ")
            except (EOFError, OSError):
                raise Unanswered(
                    f"the input ended before the outcome of rollout {number + 1} was typed"
                ) from None
            except UnicodeDecodeError:
                line = ""
            if (outcome := self.understood(line)) is not None:
                return outcome

    def understood(self, line: str) -> Array | None:
        """Tell the person what was made of a line."""
        try:
            outcome = read_typed(self.term, line)
        except ValueError as error:
            say(f"Not understood: {error}.")
            return None
        say(receipt(self.term, outcome))
        return outcome


def local_gauge(config: Config, problem: Problem, plant: Any) -> Gauge | None:
    """A person, unless the plant or the scene tells the outcome."""
    term = problem.outcome
    if term is None or hasattr(plant, "outcome"):
        return None
    if plant is None and config.sim.scene and make_simulator(problem.arm, config).has_outcome:
        return None
    if not term.one_by_one or _nobody_can_type():
        ways = "a plant with outcome(), a sim.scene with a ball, a node over ROS"
        reason = f"expected something to measure it: {ways}{', or a terminal' * term.one_by_one}"
        raise ConfigError(f"terms.{term.name}: {reason}", source=str(config.path))
    return Gauge(term)


def _nobody_can_type() -> bool:
    with suppress(OSError, ValueError):  # a notebook's input is no file
        return not sys.stdin or os.path.samestat(os.fstat(sys.stdin.fileno()), os.stat(os.devnull))
    return False


def measured(
    gauge: Gauge, trials: Trials, rollouts: Rollouts, first: int, on_asking: Callable[[], None]
) -> Rollouts:
    """With the gauge's outcomes. Nothing comes of commissioning, or of a spoiled rollout."""
    outcomes = unmeasured_outcome(gauge.term, rollouts).outcome
    assert outcomes is not None
    for k in () if trials.commissioning else np.flatnonzero(~rollouts.spoiled).tolist():
        outcomes[k] = gauge.measure(first + k, on_asking)
    return replace(rollouts, outcome=outcomes)


def gauged(executor: Executor, gauge: Gauge) -> Executor:
    """For playing, where no journal needs to know of the wait."""

    def execute_and_measure(trials: Trials, first: int) -> Rollouts:
        rollouts = executor(trials, first)
        if rollouts.outcome is None:
            with suppress(Unanswered):
                return measured(gauge, trials, rollouts, first, lambda: None)
        return rollouts

    return execute_and_measure


def unmeasured_outcome(term: Awaited, rollouts: Rollouts) -> Rollouts:
    return replace(rollouts, outcome=np.full((len(rollouts), term.size), np.nan))


def charged(term: Awaited | None, rollouts: Rollouts) -> Rollouts:
    """With the outcomes' cost. Where settings are adjusted, motions are means and cost nothing."""
    if term is None or rollouts.outcome is None:
        return rollouts
    costs = term.costs(rollouts.outcome, rollouts.step_costs.shape[1])
    return replace(rollouts, step_costs=costs if term.adjust else rollouts.step_costs + costs)
