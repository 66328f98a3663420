"""A session as its journal tells it, with no learner and none of the user's files."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .journal import UNFINISHED, Aborted, Batch, End, Entry, Journal, Unwatched
from .statistics import SessionStatistics
from .summary import summarize


def take_notes(statistics: SessionStatistics, entry: Entry) -> None:
    """Take in what only the journal tells: time that nobody watched, and torques over a limit."""
    if isinstance(entry, Batch):
        statistics.note_over_limit(entry.over_limit)
    elif isinstance(entry, Aborted):
        statistics.count_aborted(entry.count)
    elif isinstance(entry, Unwatched):
        statistics.unwatched_time = entry.seconds
    elif isinstance(entry, End) and entry.abrupt:
        statistics.abandoned = True
    elif isinstance(entry, End) and entry.withdrawn:
        statistics.withdraw_policies()


class History:
    def __init__(self, folder: str | Path) -> None:
        self.journal = Journal(folder)
        self.setup = self.journal.setup
        self.statistics = SessionStatistics(self.setup["dt"])
        self.end = UNFINISHED

    def batches(self) -> Iterator[tuple[int, Batch]]:
        """Yield each batch with the number of its first rollout, from 1, and count as it goes."""
        self.statistics = statistics = SessionStatistics(self.setup["dt"])
        for entry in self.journal:
            self.end = entry if isinstance(entry, End) else UNFINISHED
            take_notes(statistics, entry)
            if isinstance(entry, Batch):
                first = statistics.rollouts + 1
                statistics.count(entry.trials, entry.rollouts, entry.assessments)
                yield first, entry

    def read(self) -> History:
        """Count to the end."""
        for _ in self.batches():
            pass
        return self

    def summary(self) -> dict[str, Any]:
        return summarize(self.setup, self.statistics, self.end)
