"""A result folder while its session runs."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any

from ..errors import ConfigError, SessionError
from ..model import ArmModel
from ..model.model_file import MODEL, save_model
from ..policy import Trials
from ..policy_file import POLICY, SavedPolicy, load_policy
from ..storage import to_json, write_whole
from .journal import JOURNAL, RESUMED, UNFINISHED, End, Journal, holds_session
from .old_files import OVERWRITTEN, drop_overwritten_results, set_exports_aside, set_results_aside
from .output import DERIVED, REPORT, Output, unusable
from .records import Record, RecordWriter
from .report import write_report
from .statistics import SessionStatistics
from .stored_arm import interface_of
from .summary import SUMMARY, summarize

REFRESH_PERIOD = 1.0  # s between rewrites of the policy and the summary; the journal has it all
ROOM_TO_OVERWRITE = 2**20  # bytes; a short session's journal and policy take less


class Folder:
    """Holds the folder's lock, appends to its journal and keeps its other files current."""

    def __init__(self, output: Output, setup: Record) -> None:
        self.path = output.folder
        self.setup: dict[str, Any] = setup.fields | {"folder": str(self.path.resolve())}
        self.earlier: Journal | None = None  # the session to go on with
        self.refreshed = -REFRESH_PERIOD
        self.faults_saved = 0  # a new one may have disqualified the saved policy
        self.started = False  # the journal is this session's
        self.exports_are_old = False  # any that the folder has are of an earlier run
        output.check()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self.writer = RecordWriter(self.path / JOURNAL)
        except OSError as error:
            raise unusable(self.path, error) from None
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
        self.exports_are_old = True
        self.writer.cut(earlier.end)
        self.note("resume", **latest)
        for name in (REPORT, MODEL):  # they would pass for this run's
            (self.path / name).unlink(missing_ok=True)

    def _start(self) -> None:
        if self.started:
            return
        if self.writer.size or any((self.path / name).exists() for name in DERIVED):
            self._start_in_place_of_old_results()
        else:
            with self._saving():
                self.writer.append(Record(self.setup, {}))
        self.started = True

    def _start_in_place_of_old_results(self) -> None:
        """They stay as they are unless the new journal can be written, and has room to grow."""
        staged, writer = self.path / f".{JOURNAL}.partial", None
        try:
            writer = RecordWriter(staged)
            writer.cut(0)
            writer.append(Record(self.setup, {}))
            writer.reserve(ROOM_TO_OVERWRITE)
            set_results_aside(self.path)
            set_exports_aside(self.path)
            staged.replace(self.path / JOURNAL)
            writer, self.writer = self.writer, writer
        except OSError as error:
            raise self._failure(error, "begin again; the old results are kept") from None
        finally:
            if writer:
                writer.close()
            with suppress(OSError):
                staged.unlink()

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._failure(error, "resume the session") from None

    def _failure(self, error: OSError, advice: str) -> SessionError:
        if (aside := self.path / OVERWRITTEN).is_dir():
            advice += f". The results that it replaces are in {aside}"
        return SessionError(
            f"cannot write to {self.path}: {error.strerror}. Mend that, then {advice}"
        )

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
        unsaved = (statistics.best is not None) != (self.path / POLICY).exists()
        unsafe = statistics.braked_rollouts + statistics.limit_violations != self.faults_saved
        return unsaved or unsafe or time.monotonic() - self.refreshed >= REFRESH_PERIOD

    def refresh(self, statistics: SessionStatistics, end: End = UNFINISHED) -> None:
        with self._saving():
            if self.exports_are_old and (end is UNFINISHED or self._policy_differs(statistics)):
                set_exports_aside(self.path)
                self.exports_are_old = False
            if statistics.best:
                names = tuple(self.setup["joint_names"]), tuple(self.setup["motor_names"])
                interface = interface_of(self.setup["settings"])
                saved = SavedPolicy(statistics.best.policy, self.setup["dt"], *names, interface)
                saved.save(self.path / POLICY)
            else:  # the one that was saved may since have proved unsafe
                (self.path / POLICY).unlink(missing_ok=True)
            summary = summarize(self.setup, statistics, end)
            write_whole(self.path / SUMMARY, (to_json(summary, indent=2) + "\n").encode())
            if statistics.best:
                drop_overwritten_results(self.path)
        self.refreshed = time.monotonic()
        self.faults_saved = statistics.braked_rollouts + statistics.limit_violations

    def _policy_differs(self, statistics: SessionStatistics) -> bool:
        """From the saved one. It can without a new rollout, if the last run was killed."""
        try:
            return not (statistics.best and statistics.best.has(load_policy(self.path).policy))
        except ConfigError:
            return True

    def finish(
        self, statistics: SessionStatistics, end: End, fit: Callable[[], ArmModel] | None = None
    ) -> None:
        """The model comes after the summary, since its fit may fail, and before the report."""
        if self.started and statistics.rollouts:
            self.writer.cut(self.writer.end)
            self.refresh(statistics, end)
            self.note("end", **asdict(end), unwatched_time=statistics.unwatched_time)
            with self._saving():
                try:
                    if fit:
                        save_model(fit(), self.path / MODEL)
                finally:
                    write_report([self.path], self.path / REPORT)
        elif self.started or not self.writer.size:
            # Nothing happened, so nothing shall stand in the way of the next attempt.
            (self.path / JOURNAL).unlink()
            with suppress(OSError):
                self.path.rmdir()

    def close(self) -> None:
        self.writer.close()
