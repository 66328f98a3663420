"""The journal: all that a session was given and all that the arm did, in order.

After one `setup` record come `batch` (executed rollouts), `begin` (rollouts are about to start
on an arm), `restart` (the learner was replaced) and `end` (the session stopped) records.
"""

from __future__ import annotations

import platform
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from ..config import Config
from ..config.loading import read_settings
from ..errors import ConfigError
from ..policy import Array, Rollouts, Trials
from ..problem import Problem
from .files import plain
from .records import Record, read_records
from .tally import representative

JOURNAL = "journal.bin"


@dataclass(frozen=True)
class Batch:
    trials: Trials
    rollouts: Rollouts
    record: Record


@dataclass(frozen=True)
class Aborted:
    """Rollouts that began on an arm, and of which nothing came back."""

    count: int


@dataclass(frozen=True)
class Restart:
    """From here on a new learner ran, which was handed what came before."""


@dataclass(frozen=True)
class End:
    stop_reason: str
    error: str


Entry = Batch | Aborted | Restart | End


def setup_record(config: Config, problem: Problem, simulated: bool, max_rollouts: int) -> Record:
    """All that a report or a resumed session needs, should the user's files move or change."""
    robot = problem.robot
    setup = {
        "kind": "setup",
        "started": datetime.now().astimezone().isoformat(timespec="seconds"),
        "versions": _versions(),
        "config_path": config.path,
        "config_file": file_settings(config.path),
        "settings": config.settings(),
        "simulated": simulated,
        "max_rollouts": max_rollouts,
        "urdf": robot.urdf,
        "joint_names": robot.joint_names,
        "motor_names": [robot.joint_names[joint] for joint in robot.motors],
        "limits": asdict(robot.limits),
        "dt": problem.dt,
        "start": problem.start,
        "goal": problem.goal,
    }
    return Record(plain(setup), {})


def file_settings(path: Path) -> dict[str, Any] | None:
    """What a config file itself says, or None if there is none."""
    return plain(read_settings(path)) if path.is_file() else None


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    with suppress(metadata.PackageNotFoundError):
        versions["pi2_ddp_ros"] = metadata.version("pi2_ddp_ros")
    for name in ("numpy", "scipy", "pinocchio"):
        if name in sys.modules:
            versions[name] = sys.modules[name].__version__
    return versions


def batch_record(problem: Problem, trials: Trials, rollouts: Rollouts, **notes: Any) -> Record:
    """The rollouts, with the costs and errors that only the live problem can work out."""
    trials, shown = trials[: len(rollouts)], representative(trials, rollouts)
    x, u = rollouts.x[shown], rollouts.u[shown]
    sound = not rollouts.spoiled[shown]
    batch = {
        "kind": "batch",
        "time": datetime.now().timestamp(),
        "shown": shown,
        "terms": problem.cost.by_term(x, u) if sound else {},
        "misses": [asdict(miss) for miss in problem.misses(x)] if sound else [],
    }
    # A generation's trials mostly share their gains, which would be most of the file.
    shared = {name: _once(array) for name, array in trials.arrays().items()}
    return Record(batch | notes, shared | rollouts.arrays())


def _once(array: Array) -> Array:
    return array[:1] if (array == array[:1]).all() else array


def _batch(record: Record) -> Batch:
    arrays, count = record.arrays, len(record.arrays["x"])
    trials = (
        np.broadcast_to(arrays[item.name], (count, *arrays[item.name].shape[1:]))
        for item in fields(Trials)
    )
    return Batch(
        Trials(*trials), Rollouts(*(arrays[item.name] for item in fields(Rollouts))), record
    )


class Journal:
    """Reads the journal of a result folder, one entry at a time."""

    def __init__(self, folder: str | Path) -> None:
        self.folder, self.path = Path(folder), Path(folder) / JOURNAL
        if not holds_session(self.folder):
            raise ConfigError(
                f"expected a session's result folder, found no session in {JOURNAL} there",
                source=str(folder),
            )
        first = next(read_records(self.path))
        self.setup, self.end = first.fields, first.end

    def __iter__(self) -> Iterator[Entry]:
        begun = 0
        for record in read_records(self.path):
            kind, self.end = record["kind"], record.end
            if begun and kind != "batch":
                yield Aborted(begun)
            begun = record["count"] if kind == "begin" else 0
            if kind == "batch":
                yield _batch(record)
            elif kind == "restart":
                yield Restart()
            elif kind == "end":
                yield End(record["stop_reason"], record["error"])
        if begun:
            yield Aborted(begun)

    def batches(self) -> Iterator[Batch]:
        return (entry for entry in self if isinstance(entry, Batch))


def holds_session(folder: Path) -> bool:
    path = folder / JOURNAL
    return path.is_file() and next(read_records(path), None) is not None
