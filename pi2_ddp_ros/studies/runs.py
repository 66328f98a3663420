"""A run is one session of a study. The seeds of a variant step the simulator together."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ..config import Config
from ..control.execution import execute
from ..plants import make_simulator
from ..policy import Array, Rollouts, Trials
from ..problem import Problem
from ..session import Session
from ..storage import require_version, to_json, write_whole
from ..threads import one_thread

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Run:
    curve: dict[str, Array]  # a row for each rollout without noise; rollouts, cost, best_cost, ...
    first_motion: Array  # (N+1, 2n) under the first policy
    best_motion: Array
    counts: Array  # rollouts: in all, guarded, and past a limit

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = vars(self) | {"format_version": FORMAT_VERSION}
        arrays |= {f"curve.{name}": column for name, column in arrays.pop("curve").items()}
        np.savez_compressed(content := io.BytesIO(), **arrays)
        write_whole(path, content.getvalue())

    @classmethod
    def load(cls, path: Path) -> Run | None:
        """The run saved there, or None if it is missing or damaged and must be run again."""
        try:
            with path.open("rb") as file:
                arrays = dict(np.load(file))
            version = int(arrays.pop("format_version"))
        except (OSError, ValueError, KeyError, EOFError, BadZipFile):
            return None
        require_version(version, FORMAT_VERSION, path)
        columns = [name for name in arrays if name.startswith("curve.")]
        return cls({name.removeprefix("curve."): arrays.pop(name) for name in columns}, **arrays)


def fingerprint(config: Config) -> str:
    """A name for all that a run depends on but its seed: the settings, and the files they name."""
    settings = config.settings() | {"learner.seed": None}
    digest = hashlib.sha256(to_json(settings).encode())
    digest.update(Problem.from_config(config).robot.urdf.encode())
    for value in settings.values():
        if isinstance(value, str) and (file := config.path.parent / value.split(":")[0]).is_file():
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def run_together(config: Config, seeds: Sequence[int]) -> list[Run]:
    """One session a seed, each with the very result that `learn` gives for it alone."""
    with one_thread():
        members = [_Member(config.override({"learner.seed": seed})) for seed in seeds]
        problem = members[0].session.problem
        simulator = make_simulator(problem.arm, config)
        # The sensors' noise follows each session's seed and count, and a batch has one length.
        # Behind a servo, a rollout that is aborted would end the batch for the others.
        apart = simulator.noise.any() or problem.task.shortest or problem.arm.interface.has_servo
        active = members
        while asked := [(m, trials) for m in active if (trials := m.session.ask()) is not None]:
            active = [member for member, _ in asked]
            if apart:
                for member, trials in asked:
                    simulator.seed = member.session.config.learner.seed
                    member.tell(
                        trials, execute(problem, simulator, trials, member.session.rollouts)
                    )
                continue
            rollouts = execute(problem, simulator, Trials.join([t for _, t in asked]), 0)
            for member, trials in asked:
                member.tell(trials, rollouts[: len(trials)])
                rollouts = rollouts[len(trials) :]
        return [member.run() for member in members]


class _Member:
    """A session, and the record of its rollouts without noise."""

    def __init__(self, config: Config) -> None:
        self.session = Session(config, simulated=True)
        self.rows: list[dict[str, float]] = []

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        session, before = self.session, self.session.rollouts
        session.tell(trials, rollouts)
        for k in np.flatnonzero(~trials.exploring[: len(rollouts)]):
            if not self.rows:
                self.first_motion = rollouts.x[k].copy()
            best = session.best.cost if session.best else np.nan
            row = {"rollouts": before + k + 1, "cost": rollouts.costs[k], "best_cost": best}
            self.rows.append(row | session.learner.diagnostics())

    def run(self) -> Run:
        result, best = self.session.result(), self.session.best
        assert best is not None
        names = dict.fromkeys(name for row in self.rows for name in row)
        curve = {name: np.array([row.get(name, np.nan) for row in self.rows]) for name in names}
        counts = np.array([result.rollouts, result.guarded_rollouts, result.limit_violations])
        return Run(curve, self.first_motion, best.rollout.x[0], counts)
