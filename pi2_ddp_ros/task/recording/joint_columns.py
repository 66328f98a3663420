"""A table with a row for each instant, and a column for each joint."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from ...errors import ConfigError
from ...policy import Array
from .alignment import BRIEF
from .cells import Numbers, in_seconds, unit_factor
from .heading import Heading, split, with_row_of_units
from .request import Column, Samples

BLOCK = 5000  # lines that are parsed at once
LOGGED = 100  # rows; a longer file is a logger's, which may have been stopped in mid-line


def read_joint_columns(
    heading: Heading, places: dict[Column, int], lines: Iterator[str]
) -> Samples:
    heading, lines = with_row_of_units(heading, lines)
    time_places, time_unit = heading.time
    parser = _Parser(heading, time_places, list(places.values()))
    blocks = [parser.parse(block) for block in iter(lambda: list(islice(lines, BLOCK)), [])]
    parser.numbers.require_one_mark()
    table = np.concatenate([np.zeros((0, len(parser.places))), *blocks])
    times = _times(table[:, : len(time_places)], time_unit)
    series = {}
    for number, (column, place) in enumerate(places.items(), start=len(time_places)):
        table[:, number] *= unit_factor(heading.units[place], column.unit, column)
        series[column] = times, table[:, number]
    return Samples(series, timed=bool(time_places))


def _times(columns: Array, unit: str | None) -> Array:
    """From no column, from one, or from seconds and nanoseconds. Empty cells are filled in."""
    rows = np.arange(len(columns), dtype=float)
    if not columns.size:
        return rows
    times = columns[:, 0] + 1e-9 * columns[:, 1:].sum(axis=1)
    if not (known := np.isfinite(times)).any():
        raise ConfigError("has only empty cells for its times")
    times = in_seconds(np.interp(rows, rows[known], times[known], np.nan, np.nan), unit)
    sparse = np.ptp(times[known]) > BRIEF * (known.sum() - 1)  # too much so to lose a row
    if sparse and not known[[0, -1]].all():
        raise ConfigError(f"has no time in its {'last' if known[0] else 'first'} row")
    return times


class _Parser:
    def __init__(self, heading: Heading, time_places: list[int], value_places: list[int]) -> None:
        self.delimiter, self.width = heading.delimiter, len(heading.names)
        self.time_places, self.value_places = time_places, value_places
        self.places = time_places + value_places
        self.line = heading.line  # the number of the last line that was read
        self.time = -math.inf  # of the last row
        self.numbers = Numbers()

    def parse(self, lines: list[str]) -> Array:
        """Plain numbers are parsed in bulk. Cell by cell is slower, but can say what is wrong."""
        rows = self._in_bulk(lines)
        if rows is None:
            rows = self._by_cell(lines)
        self.line += len(lines)
        return rows

    def _in_bulk(self, lines: list[str]) -> Array | None:
        with suppress(ValueError):
            if "." not in lines[0] or not self.time_places:
                return None
            delimiter = None if self.delimiter == " " else self.delimiter
            whole = np.loadtxt(lines, delimiter=delimiter, comments=None, ndmin=2)
            if whole.shape[1] != self.width:
                return None
            rows = whole[:, self.places]
            rising = np.all(np.diff(rows[:, 0], prepend=self.time) >= 0)
            if rising and not np.isinf(rows).any():
                self.time = rows[-1, 0]
                self.numbers.marks.add(".")
                return rows
        return None

    def _by_cell(self, lines: list[str]) -> Array:
        rows, numbers = [], self.numbers
        for line, row in enumerate(split(lines, self.delimiter), start=self.line + 1):
            cut_short = len(row) < self.width and line > LOGGED and line == self.line + len(lines)
            if cut_short or not row or row[0].startswith(("# ", "//")) or row[0] == "#":
                continue
            self._require_width(row, line)
            row += [""] * (self.width - len(row))
            if not "".join([row[k] for k in self.value_places]).strip():
                continue  # empty, or another topic's
            times = [numbers.time(row[k], line, k) for k in self.time_places]
            rows.append(times + [numbers.value(row[k], line, k) for k in self.value_places])
            if times and times[0] < self.time:
                found = row[self.time_places[0]]
                raise ConfigError(f"line {line}: expected rising times, found {found}")
            if times and not math.isnan(times[0]):
                self.time = times[0]
        return np.array(rows).reshape(-1, len(self.places))

    def _require_width(self, row: list[str], line: int) -> None:
        if "".join(row[self.width :]).strip():
            raise ConfigError(
                f"line {line}: has more cells than the heading; write decimal points, not commas"
            )
        # A cell that was left out, with its delimiter, shifts those after it.
        if self.delimiter == " " and len(row) < self.width:
            raise ConfigError(f"line {line}: expected {self.width} cells, found {len(row)}")
