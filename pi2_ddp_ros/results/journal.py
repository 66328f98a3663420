"""The journal: all that a session was given and all that the arm did, in order.

After one `setup` record come `batch` (executed rollouts), `begin` (rollouts are about to start
on an arm), `end` (the session stopped), `resume` (it went on, perhaps with a higher budget) and
`restart` (the learner was replaced) records. While a person measures an outcome, its batch is
there as `provisional`; the one that `replaces` it has the outcome.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ConfigError
from ..policy import Array, Request, Rollouts, Trials
from ..problem import Problem
from ..safety.response import Response
from .assessment import Assessment, Assessments
from .peak import Peak
from .records import Record, read_records
from .statistics import representative

JOURNAL = "journal.bin"
# What a resume record replaces in the setup.
RESUMED = ("settings", "config_path", "config_file", "folder")


@dataclass(frozen=True)
class Batch:
    trials: Trials
    rollouts: Rollouts
    record: Record
    awaits_outcome: bool = False  # the journal ends before a person had told it

    @property
    def shown(self) -> int:
        """The rollout whose cost terms and misses were recorded."""
        return int(self.record["shown"])

    @property
    def assessments(self) -> Assessments:
        """Of the checks. A record that lists none has the misses of the one that is shown."""
        checks, shown = self.record.fields.get("checks"), self.shown
        if checks is None:
            is_check = not (self.trials.exploring[shown] or self.rollouts.spoiled[shown])
            checks = {shown: {"misses": self.record["misses"]}} if is_check else {}
        return {int(k): Assessment.from_fields(**check) for k, check in checks.items()}

    @property
    def over_limit(self) -> Peak | None:
        """The whole torque that is furthest over its limit, if one is."""
        peak = self.record.fields.get("over_limit")
        return Peak(**peak) if peak else None

    @property
    def motor_torques(self) -> Array:
        """What the effort limits apply to (K, N, m): u, and gravity where the motors carry it."""
        return self.rollouts.u + self.record.arrays.get("gravity", 0)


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
    error: str = ""
    cause: str = ""  # why the learner gave up
    withdrawn: bool = False  # it found its policies unsafe after they had run

    @property
    def abrupt(self) -> bool:
        return self.stop_reason in ("error", "unfinished")


@dataclass(frozen=True)
class Unwatched:
    """For how long the arm's joint states were missing, in the whole session so far."""

    seconds: float


Entry = Batch | Aborted | Restart | End | Unwatched
UNFINISHED = End("unfinished")


def batch_record(
    problem: Problem, trials: Trials, rollouts: Rollouts, assessments: Assessments, **notes: Any
) -> Record:
    """The rollouts, with the costs and errors that only the live problem can work out."""
    trials, shown = trials[: len(rollouts)], representative(trials, rollouts)
    problem, sound = problem.asked_by(trials), not rollouts.spoiled[shown]
    if shown in assessments:
        misses = assessments[shown].misses
    else:
        misses = problem.misses(rollouts.x[shown])
        if problem.outcome and rollouts.outcome is not None:
            misses = problem.outcome.misses_of(rollouts.outcome[shown]) + misses
    batch = {
        "kind": "batch",
        "time": datetime.now().timestamp(),
        "shown": shown,
        "commissioning": trials.commissioning,
        "terms": _terms(problem, rollouts[shown : shown + 1]) if sound else {},
        "misses": [asdict(miss) for miss in misses] if sound else [],
        "checks": {k: asdict(assessment) for k, assessment in assessments.items()},
    }
    if rollouts.violated.any():
        batch["collisions"] = list(_collisions(problem, rollouts))
    if trials.request:
        batch["request"] = asdict(trials.request)
    # A generation's trials mostly share their gains, which would be most of the file.
    arrays = {name: _once(array) for name, array in trials.arrays().items()} | rollouts.arrays()
    if trials.response:
        arrays["measured_response"] = trials.response.vector()
    if problem.arm.interface.motors_carry_gravity:
        robot = problem.robot
        arrays["gravity"] = robot.gravity(rollouts.x[:, :-1, : robot.n])[..., robot.motors]
    return Record(batch | notes, arrays)


def _terms(problem: Problem, rollout: Rollouts) -> dict[str, Any]:
    """What each term adds to the cost of a batch of one."""
    terms, outcome = problem.cost.by_term(rollout.x[0], rollout.u[0]), problem.outcome
    if outcome is None or rollout.outcome is None:
        return terms
    own = {outcome.name: outcome.costs(rollout.outcome, rollout.x.shape[1]).sum()}
    return own if outcome.adjust else terms | own


def _collisions(problem: Problem, rollouts: Rollouts) -> Iterator[dict[str, Any]]:
    """For each rollout and each clearance that it lost: where the arm was deepest in."""
    for k in np.flatnonzero(rollouts.violated).tolist():
        for clearance in problem.arm.clearances:
            distances = np.nan_to_num(clearance.distances(rollouts.x[k, :, : problem.robot.n]))
            if (depth := -distances.min(initial=0)) > 0:
                step, which = np.unravel_index(distances.argmin(), distances.shape)
                yield {"k": k, "step": step, "what": clearance.labels[which], "depth": depth}


def _once(array: Array) -> Array:
    return array[:1] if (array == array[:1]).all() else array


def _batch(record: Record) -> Batch:
    arrays, count = record.arrays, len(record.arrays["x"])
    trials: dict[str, Any] = {
        name: np.broadcast_to(array, (count, *array.shape[1:]))
        for name, array in _fields_of(Trials, arrays).items()
    }
    if "measured_response" in arrays:
        n, m = arrays["x"].shape[-1] // 2, arrays["u"].shape[-1]
        trials["response"] = Response.of(arrays["measured_response"], n, m)
    trials["commissioning"] = record.fields.get("commissioning", False)
    if "request" in record.fields:
        trials["request"] = Request.from_fields(record["request"])
    return Batch(Trials(**trials), Rollouts(**_fields_of(Rollouts, arrays)), record)


def _fields_of(kind: type, arrays: dict[str, Array]) -> dict[str, Array]:
    """Older journals lack the fields that have a default."""
    return {item.name: arrays[item.name] for item in fields(kind) if item.name in arrays}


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
        held: list[Entry] = []  # a provisional batch, and the ends that have followed it
        for entry in self._entries():
            if isinstance(entry, Batch | Restart | Aborted):
                replaces = isinstance(entry, Batch) and entry.record.fields.get("replaces")
                yield from held[1:] if replaces else held
                held = []
            if held or (isinstance(entry, Batch) and entry.record.fields.get("provisional")):
                held.append(entry)
            else:
                yield entry
        for entry in held:
            yield replace(entry, awaits_outcome=True) if isinstance(entry, Batch) else entry

    def _entries(self) -> Iterator[Entry]:
        begun, last_kind = 0, ""
        for record in read_records(self.path):
            kind, self.end = record["kind"], record.end
            if begun and kind != "batch":
                yield Aborted(begun)
            begun = record["count"] if kind == "begin" else 0
            if seconds := record.fields.get("unwatched_time"):
                yield Unwatched(seconds)
            if kind == "batch":
                yield _batch(record)
            elif kind == "resume":
                self.setup.update({name: record.fields.get(name) for name in RESUMED})
                if last_kind != "end":
                    yield UNFINISHED
            elif kind == "restart":
                yield Restart()
            elif kind == "end":
                cause, withdrawn = record.fields.get("cause", ""), record.fields.get("withdrawn")
                yield End(record["stop_reason"], record["error"], cause, bool(withdrawn))
            last_kind = kind
        if begun:
            yield Aborted(begun)

    def read(self) -> Journal:
        """Go through it all: that finds any damage, the latest settings and the end."""
        for _ in self:
            pass
        return self

    def batches(self) -> Iterator[Batch]:
        return (entry for entry in self if isinstance(entry, Batch))


def holds_session(folder: Path) -> bool:
    path = folder / JOURNAL
    return path.is_file() and next(read_records(path), None) is not None
