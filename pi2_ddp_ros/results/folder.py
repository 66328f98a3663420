"""A result folder while its session runs."""

from __future__ import annotations

import logging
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
from ..policy_file import POLICY, SavedPolicy
from ..problem import Miss
from ..storage import to_json, write_whole
from .journal import JOURNAL, RESUMED, Journal, holds_session
from .records import Record, RecordWriter
from .report import write_report
from .statistics import SessionStatistics
from .summary import SUMMARY, summarize

REPORT = "report.html"
FILES = (POLICY, SUMMARY, REPORT, JOURNAL)
REFRESH_PERIOD = 1.0  # s between rewrites of the policy and the summary; the journal has it all


@dataclass(frozen=True)
class Output:
    """Where a session is kept, and what to do with one that is there already."""

    folder: Path
    resume: bool = False
    overwrite: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "folder", Path(self.folder))  # users may pass a string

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
        """Refuse to disturb a running session, or to lose results."""
        try:
            with suppress(FileNotFoundError):
                next(self.folder.iterdir(), None)  # fails on a file, or below one
            if (self.folder / JOURNAL).is_file():
                RecordWriter(self.folder / JOURNAL).close()
            self.check_contents()
        except OSError as error:
            raise _unusable(self.folder, error) from None

    def check_contents(self) -> None:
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


def _unusable(folder: Path, error: OSError) -> ConfigError:
    reason = "it is a file" if folder.is_file() else error.strerror
    return ConfigError(f"cannot keep results here: {reason}", source=str(folder))


class Folder:
    """Holds the folder's lock, appends to its journal and keeps its other files current."""

    def __init__(self, output: Output, setup: Record) -> None:
        self.path, self.setup = output.folder, setup.fields
        self.earlier: Journal | None = None  # the session to go on with
        self.refreshed = -REFRESH_PERIOD
        self.started = False  # the journal is this session's
        output.check()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self.writer = RecordWriter(self.path / JOURNAL)
        except OSError as error:
            raise _unusable(self.path, error) from None
        try:
            self._open(output)
        except BaseException:
            self.writer.close()
            raise

    def _open(self, output: Output) -> None:
        output.check_contents()  # again, now that no other session can come between
        if output.resume and holds_session(self.path):
            self.earlier = Journal(self.path).read()
        elif not output.overwrite:
            self._start()

    def go_on(self, earlier: Journal) -> None:
        """Append to the earlier session, which has been found to be of the same task."""
        latest = {name: self.setup[name] for name in RESUMED}
        self.setup, self.started = earlier.setup | latest, True
        self.writer.cut(earlier.end)
        self.note("resume", **latest)
        (self.path / REPORT).unlink(missing_ok=True)  # it would pass for this run's

    def _start(self) -> None:
        """Results that are to be overwritten go only when there is something to replace them."""
        if self.started:
            return
        with self._saving():
            for name in FILES[:-1]:
                (self.path / name).unlink(missing_ok=True)
            self.writer.cut(0)
            self.writer.append(Record(self.setup, {}))
        self.started = True

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SessionError(
                f"cannot write to {self.path}: {error.strerror}. Mend that, then resume the session"
            ) from None

    def append(self, record: Record) -> None:
        self._start()
        with self._saving():
            self.writer.append(record)

    def note(self, kind: str, **fields: Any) -> None:
        self.append(Record({"kind": kind} | fields, {}))

    def begin(self, trials: Trials) -> None:
        """Make sure that these trials will count, and that their rollouts will find room."""
        self._start()
        with self._saving():
            self.writer.reserve(3 * sum(a.nbytes for a in trials.arrays().values()) + 2**16)
        self.note("begin", count=len(trials))

    def stale(self, statistics: SessionStatistics) -> bool:
        unsaved = statistics.best is not None and not (self.path / POLICY).exists()
        return unsaved or time.monotonic() - self.refreshed >= REFRESH_PERIOD

    def refresh(
        self,
        statistics: SessionStatistics,
        misses: list[Miss],
        stop_reason: str = "unfinished",
        error: str = "",
    ) -> None:
        with self._saving():
            summary = summarize(self.setup, statistics, misses, stop_reason, error)
            if statistics.best:
                names = tuple(self.setup["joint_names"]), tuple(self.setup["motor_names"])
                SavedPolicy(statistics.best.policy, self.setup["dt"], *names).save(
                    self.path / POLICY
                )
            write_whole(self.path / SUMMARY, (to_json(summary, indent=2) + "\n").encode())
        self.refreshed = time.monotonic()

    def finish(
        self, statistics: SessionStatistics, misses: list[Miss], stop_reason: str, error: str = ""
    ) -> None:
        if self.started and statistics.rollouts:
            self.writer.cut(self.writer.end)
            self.refresh(statistics, misses, stop_reason, error)
            self.note("end", stop_reason=stop_reason, error=error)
            try:
                with self._saving():
                    write_report([self.path], self.path / REPORT)
            except ConfigError as lack:
                logging.getLogger(__name__).warning("%s", lack)
        elif self.started or not (self.path / JOURNAL).stat().st_size:
            # Nothing happened, so nothing shall stand in the way of the next attempt.
            (self.path / JOURNAL).unlink()
            with suppress(OSError):
                self.path.rmdir()

    def close(self) -> None:
        self.writer.close()
