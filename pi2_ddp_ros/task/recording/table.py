"""A CSV of joint states, as loggers and spreadsheets save it."""

import csv
import io
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from ...config.error_list import shown
from ...config.files import read_bytes
from ...errors import ConfigError
from ...policy import Array
from .columns import Column, Size

TIME = ("time", "t", "seconds", "stamp", "timestamp", "time_from_start")
# What marks a heading as a quantity, before or after the joint's name. A bare name is a position.
BEFORE = {
    **dict.fromkeys(("q", "q_ref"), "position"),
    "dq": "velocity",
    **dict.fromkeys(("effort", "tau", "torque"), "effort"),
}
AFTER = {"position": "position", "velocity": "velocity", "effort": "effort", "torque": "effort"}
HEADING = re.compile(
    rf"(?:({'|'.join(BEFORE)})\.)?(.*?)(?:[./_ ]({'|'.join(AFTER)}))?\s*(?:[(\[](.*)[)\]])?",
    re.DOTALL,
)
MOST_TITLE_LINES = 50  # above the heading
LONGEST_HEADING = 100_000  # characters
BLOCK = 5000  # lines that are parsed at once


def read_table(path: Path, columns: Sequence[Column], most: Size) -> Array:
    """Rows of a time and the columns."""
    content = read_bytes(path, most.csv_bytes)
    if max(content.count(b"\n"), content.count(b"\r")) > most.samples + 1:
        raise ConfigError(f"has more than the limit of {most.samples} rows")
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig")
    try:
        parser = _find_heading(text, columns)
        blocks = [parser.parse(lines) for lines in iter(lambda: list(islice(text, BLOCK)), [])]
    except UnicodeDecodeError:
        raise ConfigError("is not UTF-8 text; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise ConfigError(f"is not a CSV: {error}") from None
    if parser.marks == {",", "."}:
        raise ConfigError("has both commas and points in its numbers; write only decimal points")
    table = np.full((sum(map(len, blocks)), 1 + len(columns)), np.nan)
    if blocks:
        table[:, list(parser.cells)] = np.concatenate(blocks)
    return table


@dataclass
class _Parser:
    delimiter: str
    width: int  # of the heading, in cells
    cells: dict[int, int]  # for the time and each column that is there, its place in a row
    line: int  # the number of the last line that was read
    time: float = -math.inf  # of the last row
    marks: set[str] = field(default_factory=set)  # the decimal marks seen

    def parse(self, lines: list[str]) -> Array:
        """Plain numbers are parsed in bulk. Cell by cell is slower, but can say what is wrong."""
        rows = self._in_bulk(lines)
        if rows is None:
            rows = self._by_cell(lines)
        self.line += len(lines)
        return rows

    def _in_bulk(self, lines: list[str]) -> Array | None:
        with suppress(ValueError):
            if "." not in lines[0]:
                return None
            whole = np.loadtxt(lines, delimiter=self.delimiter, comments=None, ndmin=2)
            if whole.shape[1] != self.width:
                return None
            rows = whole[:, list(self.cells.values())]
            if np.isfinite(rows).all() and np.all(np.diff(rows[:, 0], prepend=self.time) >= 0):
                self.time = rows[-1, 0]
                self.marks.add(".")
                return rows
        return None

    def _by_cell(self, lines: list[str]) -> Array:
        reader, rows = csv.reader(lines, delimiter=self.delimiter), []
        for row in reader:
            line = self.line + reader.line_num
            if not "".join(row).strip() or row[0].startswith("# "):
                continue
            if "".join(row[self.width :]).strip():
                raise ConfigError(
                    f"line {line}: has more cells than the heading; "
                    "write decimal points, not commas"
                )
            cells = [row[k].strip() if k < len(row) else "" for k in self.cells.values()]
            places = self.cells.values()
            rows.append([_number(cell, line, k) for cell, k in zip(cells, places, strict=True)])
            if rows[-1][0] < self.time:
                raise ConfigError(f"line {line}: expected rising times, found {cells[0]}")
            self.time = rows[-1][0]
            self.marks |= {",", "."}.intersection("".join(cells))
        return np.array(rows).reshape(-1, len(self.cells))


def _find_heading(text: io.TextIOWrapper, columns: Sequence[Column]) -> _Parser:
    """Read up to the line that names the columns."""
    lacking = required = [column for column in columns if column.required]
    for line in range(1, MOST_TITLE_LINES + 1):
        words = text.readline(LONGEST_HEADING)
        for delimiter in ",;\t":
            cells = next(csv.reader([words], delimiter=delimiter, skipinitialspace=True), [])
            names, units = zip(*map(_meaning, cells or [""]), strict=True)
            absent = [c for c in required if (c.joint.casefold(), c.quantity) not in names]
            lacking = min(lacking, absent, key=len)
            if not absent:
                return _Parser(delimiter, len(cells), _places(names, units, columns, line), line)
    example = ",".join(map(str, required))
    raise ConfigError(f"expected a heading such as `time,{example}`, found no column {lacking[0]}")


def _meaning(cell: str) -> tuple[tuple[str, str], str | None]:
    """The name and the quantity in one cell of the heading, and its unit if it gives one."""
    match = HEADING.fullmatch(cell.strip("# \xa0\n")[:200].casefold())
    before, name, after, unit = match.groups() if match else (None, "", None, None)
    return (name, BEFORE.get(before or "") or AFTER[after or "position"]), unit


def _places(
    names: Sequence[tuple[str, str]],
    units: Sequence[str | None],
    columns: Sequence[Column],
    line: int,
) -> dict[int, int]:
    time = next((name for name in TIME if (name, "position") in names), "time")
    places = {}
    for number, column in enumerate([Column(time, "position", "s"), *columns]):
        name = column.joint.casefold(), column.quantity
        if name not in names and not column.required:
            continue
        if (count := names.count(name)) != 1:
            raise ConfigError(f"line {line}: expected one column {column}, found {count}")
        places[number] = names.index(name)
        unit = units[places[number]]
        if unit is not None and _spelled(unit) != _spelled(column.unit):
            raise ConfigError(f"line {line}: expected {column} in {column.unit}, found {unit}")
    return places


def _spelled(unit: str) -> str:
    """So that N·m, N.m, N*m and Nm are the same."""
    return re.sub(r"[·.*\- ]", "", unit.casefold())


def _number(cell: str, line: int, place: int) -> float:
    try:
        value = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ConfigError(
            f"line {line}: expected a number, found {shown(cell or None)} in column {place + 1}"
        )
    return value
