"""A session as its journal tells it, with no learner and none of the user's files."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..problem import Miss
from .journal import Aborted, Batch, End, Journal
from .summary import summarize
from .tally import Tally

UNFINISHED = End("unfinished", "")


class History:
    def __init__(self, folder: str | Path) -> None:
        self.journal = Journal(folder)
        self.setup = self.journal.setup
        self.tally = Tally()
        self.misses: list[Miss] = []
        self.end = UNFINISHED

    def batches(self) -> Iterator[tuple[int, Batch]]:
        """Yield each batch with the number of its first rollout, from 1, and count as it goes."""
        self.tally = tally = Tally()
        for entry in self.journal:
            self.end = entry if isinstance(entry, End) else UNFINISHED
            if isinstance(entry, Aborted):
                tally.count_aborted(entry.count)
            elif isinstance(entry, Batch):
                first, best = tally.rollouts + 1, tally.best
                tally.count(entry.trials, entry.rollouts)
                if tally.best is not best:
                    self.misses = entry.misses
                yield first, entry

    def read(self) -> History:
        """Count to the end."""
        for _ in self.batches():
            pass
        return self

    def summary(self) -> dict[str, Any]:
        return summarize(self.setup, self.tally, self.misses, self.end.stop_reason, self.end.error)
