"""A result folder while its session runs."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from ..config import Config
from ..errors import ConfigError, SessionError
from ..policy import Trials
from ..problem import Miss
from .files import to_json, write_whole
from .journal import JOURNAL, Journal, holds_session
from .policy_file import POLICY, SavedPolicy
from .records import Record, RecordWriter
from .summary import SUMMARY, summarize
from .tally import Tally

REPORT = "report.html"
FILES = (POLICY, SUMMARY, REPORT, JOURNAL)
REFRESH_PERIOD = 1.0  # s between rewrites of the policy and the summary; the journal has it all


@dataclass(frozen=True)
class Output:
    """Where a session is kept, and what to do with one that is there already."""

    folder: Path
    resume: bool = False
    overwrite: bool = False

    @classmethod
    def chosen(
        cls, config: Config, out: Path | None, resume: Path | None, overwrite: bool
    ) -> Output:
        """What a user's options ask for: by default, a new folder under ./results."""
        if resume and out and out.resolve() != resume.resolve():
            raise ConfigError(f"a resumed session stays in its folder {resume}, not in {out}")
        if folder := resume or out:
            return cls(folder, resume is not None, overwrite and not resume)
        stem = f"{config.path.stem}-{datetime.now():%Y%m%d-%H%M%S}"
        folders = (Path("results", f"{stem}-{k}" if k > 1 else stem) for k in count(1))
        return cls(next(folder for folder in folders if not folder.exists()))

    def check(self) -> None:
        """Refuse to lose results."""
        found = [name for name in FILES[:-1] if (self.folder / name).exists()]
        if self.overwrite or not (holds_session(self.folder) or found):
            return
        if not self.resume:
            raise ConfigError(
                "holds results already; choose another folder, go on with that session "
                "(--resume), or replace it (--overwrite)",
                source=str(self.folder),
            )
        if not holds_session(self.folder):
            raise ConfigError(
                f"cannot be resumed: it holds {found[0]}, but no session in {JOURNAL}",
                source=str(self.folder),
            )


class Folder:
    """Holds the folder's lock, appends to its journal and keeps its other files current."""

    def __init__(self, output: Output, setup: Record) -> None:
        self.path, self.setup = output.folder, setup.fields
        self.earlier: Journal | None = None  # the session to go on with
        self.refreshed = -REFRESH_PERIOD
        output.check()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self.writer = RecordWriter(self.path / JOURNAL)
        except OSError as error:
            raise ConfigError(
                f"cannot keep results here: {error.strerror}", source=str(self.path)
            ) from None
        try:
            self._open(output, setup)
        except BaseException:
            self.writer.close()
            raise

    def _open(self, output: Output, setup: Record) -> None:
        output.check()  # again, now that no other session can come between
        if output.resume and holds_session(self.path):
            self.earlier = Journal(self.path)
            self.setup = self.earlier.setup
            for _ in self.earlier:
                pass  # find any damage, and the end of the last whole record
            self.writer.cut(self.earlier.end)
            return
        with self._saving():
            for name in FILES[:-1]:
                (self.path / name).unlink(missing_ok=True)
            self.writer.cut(0)
            self.writer.append(setup)

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SessionError(
                f"cannot write to {self.path}: {error.strerror}. Mend that, then resume the session"
            ) from None

    def append(self, record: Record) -> None:
        with self._saving():
            self.writer.append(record)

    def note(self, kind: str, **fields: Any) -> None:
        self.append(Record({"kind": kind} | fields, {}))

    def begin(self, trials: Trials) -> None:
        """Make sure that these trials will count, and that their rollouts will find room."""
        with self._saving():
            self.writer.reserve(3 * sum(a.nbytes for a in trials.arrays().values()) + 2**16)
        self.note("begin", count=len(trials))

    @property
    def stale(self) -> bool:
        return time.monotonic() - self.refreshed >= REFRESH_PERIOD

    def refresh(
        self, tally: Tally, misses: list[Miss], stop_reason: str = "unfinished", error: str = ""
    ) -> None:
        with self._saving():
            summary = summarize(self.setup, tally, misses, stop_reason, error)
            save_outcome(self.path, self.setup, tally, summary)
        self.refreshed = time.monotonic()

    def finish(self, tally: Tally, misses: list[Miss], stop_reason: str, error: str = "") -> None:
        if not tally.rollouts:
            # Nothing happened, so nothing stands in the way of the next attempt.
            (self.path / JOURNAL).unlink(missing_ok=True)
            with suppress(OSError):
                self.path.rmdir()
            return
        self.writer.cut(self.writer.end)
        self.refresh(tally, misses, stop_reason, error)
        self.note("end", stop_reason=stop_reason, error=error)

    def close(self) -> None:
        self.writer.close()


def save_outcome(
    folder: Path, setup: dict[str, Any], tally: Tally, summary: dict[str, Any]
) -> None:
    if tally.best:
        names = tuple(setup["joint_names"]), tuple(setup["motor_names"])
        SavedPolicy(tally.best.policy, setup["dt"], *names).save(folder / POLICY)
    write_whole(folder / SUMMARY, (to_json(summary, indent=2) + "\n").encode())
