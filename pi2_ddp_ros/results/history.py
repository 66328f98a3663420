"""A session as its journal tells it, with no learner and none of the user's files."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..problem import Miss
from .journal import Aborted, Batch, End, Journal
from .statistics import SessionStatistics
from .summary import summarize

UNFINISHED = End("unfinished", "")


class History:
    def __init__(self, folder: str | Path) -> None:
        self.journal = Journal(folder)
        self.setup = self.journal.setup
        self.statistics = SessionStatistics()
        self.misses: list[Miss] = []
        self.end = UNFINISHED

    def batches(self) -> Iterator[tuple[int, Batch]]:
        """Yield each batch with the number of its first rollout, from 1, and count as it goes."""
        self.statistics = statistics = SessionStatistics()
        for entry in self.journal:
            self.end = entry if isinstance(entry, End) else UNFINISHED
            if isinstance(entry, Aborted):
                statistics.count_aborted(entry.count)
            elif isinstance(entry, Batch):
                first, best = statistics.rollouts + 1, statistics.best
                statistics.count(entry.trials, entry.rollouts)
                if statistics.best is not best:
                    self.misses = entry.misses
                yield first, entry

    def read(self) -> History:
        """Count to the end."""
        for _ in self.batches():
            pass
        return self

    def summary(self) -> dict[str, Any]:
        return summarize(
            self.setup, self.statistics, self.misses, self.end.stop_reason, self.end.error
        )
