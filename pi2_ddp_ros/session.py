"""The one learning loop, used with and without ROS."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from .config import Config
from .control.execution import execute
from .errors import SessionError
from .learners import make_learner
from .plants import Plant, Simulator, SinglePlant
from .policy import Policy, Rollouts, Trials
from .problem import Miss, Problem

# Runs trials, given the number of the first rollout. A spoiled rollout ends the batch early.
Executor = Callable[[Trials, int], Rollouts]


@dataclass(frozen=True)
class Result:
    policy: Policy  # executed on the plant without exploration noise
    cost: float  # what it measured there
    rollouts: int
    limit_violations: int  # rollouts that passed a limit
    guarded_rollouts: int
    stop_reason: str
    misses: list[Miss]


class Session:
    """Counts rollouts and keeps the best checked policy. The caller executes what it asks."""

    def __init__(self, config: Config, *, simulated: bool = True) -> None:
        self.config = config
        self.problem = Problem.from_config(config)
        simulated = simulated and not config.control.driver
        true_model = Simulator(self.problem.robot, config).advance if simulated else None
        self.learner = make_learner(self.problem, config.learner, true_model)
        self.max_rollouts = config.learner.max_rollouts or self.learner.default_rollouts
        self.rollouts = self.limit_violations = self.guarded_rollouts = 0
        self.best: tuple[Policy, Rollouts] | None = None
        self.stop_reason = ""
        self._closing = False

    def ask(self) -> Trials | None:
        """The next batch to execute, or None when the session is over."""
        remaining = self.max_rollouts - self.rollouts
        if self.learner.converged or remaining <= 0 or self._closing:
            self.stop_reason = "converged" if self.learner.converged else "max_rollouts"
            return None
        trials = self.learner.ask(remaining)
        # Exploring is wasted unless a rollout is left to check what it taught.
        if len(trials) + bool(trials.exploring.all()) <= remaining:
            return trials
        self._closing = True
        return Trials.checking(self.learner.policy, self.problem.start)

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        self.rollouts += len(rollouts)
        self.limit_violations += int(rollouts.violated.sum())
        self.guarded_rollouts += int(rollouts.guarded.any(axis=1).sum())
        for k in np.flatnonzero(~trials.exploring[: len(rollouts)] & ~rollouts.spoiled).tolist():
            if self.best is None or _rank(rollouts[k : k + 1]) < _rank(self.best[1]):
                self.best = trials.policy(k), rollouts[k : k + 1]
        if not self._closing and not rollouts.spoiled.any():
            self.learner.tell(trials, rollouts)

    def result(self) -> Result:
        if self.best is None:
            raise SessionError("the session ended before any policy had been checked on the arm")
        policy, rollout = self.best
        result = Result(
            policy,
            float(rollout.costs[0]),
            self.rollouts,
            self.limit_violations,
            self.guarded_rollouts,
            self.stop_reason,
            self.problem.misses(rollout.x[0]),
        )
        if self.learner.converged and not all(miss.met for miss in result.misses):
            return replace(result, stop_reason="goal_not_reached")
        return result


def _rank(rollout: Rollouts) -> tuple[bool, bool, float]:
    """A policy that needed the guard is unsafe without it, so any that did not is better."""
    return bool(rollout.violated[0]), bool(rollout.guarded.any()), float(rollout.costs[0])


def run(
    session: Session,
    executor: Executor,
    out: Path | None = None,
    on_batch: Callable[[Session, Trials, Rollouts], None] | None = None,
) -> Result:
    """Learn until the session is over."""
    while (trials := session.ask()) is not None:
        rollouts = executor(trials, session.rollouts)
        session.tell(trials, rollouts)
        if on_batch:
            on_batch(session, trials, rollouts)
    return session.result()


def learn(config: Config, plant: Plant | None = None, out: str | Path | None = None) -> Result:
    """Learn without ROS, on the built-in simulator or on `plant`."""
    session = Session(config, simulated=plant is None)
    robot = session.problem.robot
    arm = Simulator(robot, config) if plant is None else SinglePlant(plant, 2 * robot.n)
    return run(session, partial(execute, session.problem, arm), Path(out) if out else None)
