"""Gathering joint states, each of which may list other joints, or the same in another order."""

import math
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ...policy import Array
from .request import Column, Quantity, Request, Samples

# The joints that a message names, and how many values it has of each quantity.
Layout = tuple[tuple[str, ...], tuple[tuple[Quantity, int], ...]]
CLOCKS = 3  # that begin each row: the stamp, the time of receipt, and the message's number


class JointStates:
    def __init__(self, request: Request) -> None:
        self.request, self.count = request, 0
        self.rows: dict[Layout, array[float]] = defaultdict(lambda: array("d"))

    def add(
        self,
        stamp: float,
        received: float | None,
        names: Sequence[str],
        arrays: Mapping[Quantity, Sequence[float]],
    ) -> None:
        lengths = tuple((quantity, len(values)) for quantity, values in arrays.items())
        row = self.rows[tuple(names), lengths]
        row.extend((stamp, math.nan if received is None else received, self.count))
        for values in arrays.values():
            row.extend(values)
        self.count += 1

    def samples(self) -> Samples:
        """On the clock of the stamps, but not every publisher sets those."""
        parts = self._by_column()
        clocks = [table for tables in parts.values() for table, _ in tables]
        stamped = all(table[:, 0].any() or len(table) == 1 for table in clocks)
        stamped = stamped and any(table[:, 0].any() for table in clocks)
        received = all(np.isfinite(table[:, 1]).all() for table in clocks)
        clock = 0 if stamped else 1 if received else 2
        series = {}
        for column, tables in parts.items():
            times = np.concatenate([table[:, clock] for table, _ in tables])
            values = np.concatenate([table[:, place] for table, place in tables])
            order = times.argsort(kind="stable")
            series[column] = times[order], values[order]
        return Samples(series, timed=stamped or received)

    def _by_column(self) -> dict[Column, list[tuple[Array, int]]]:
        """For each column, the tables of the layouts that have it, and its place in each."""
        wanted = {
            (column.joint.casefold(), column.quantity): column for column in self.request.columns
        }
        parts = defaultdict(list)
        for (names, lengths), rows in self.rows.items():
            table = np.frombuffer(rows).reshape(-1, CLOCKS + sum(count for _, count in lengths))
            first = CLOCKS
            for quantity, count in lengths:
                for place, name in enumerate(names[:count], start=first):
                    if column := wanted.get((name.casefold(), quantity)):
                        parts[column].append((table, place))
                first += count
        return parts
