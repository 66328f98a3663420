"""Numbers, times and units, as they are written in the cells of a table."""

import math
import re
import unicodedata
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from ...config.error_list import shown
from ...errors import ConfigError
from ...policy import Array

MISSING = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-"}
DEGREE, TURN = math.pi / 180, 2 * math.pi
# By SI unit: the others, as `spelled` gives them, and how many of the SI unit each is.
UNITS = {
    "s": {"s": 1.0, "sec": 1.0, "second": 1.0, "ms": 1e-3, "millisecond": 1e-3, "us": 1e-6}
    | {"μs": 1e-6, "microsecond": 1e-6, "ns": 1e-9, "nanosecond": 1e-9, "min": 60.0},
    "rad": {"rad": 1.0, "radian": 1.0, "deg": DEGREE, "degree": DEGREE, "°": DEGREE},
    "m": {"m": 1.0, "metre": 1.0, "meter": 1.0, "cm": 1e-2, "mm": 1e-3},
    "rad/s": {"rad/s": 1.0, "deg/s": DEGREE, "°/s": DEGREE, "rpm": TURN / 60},
    "m/s": {"m/s": 1.0, "mm/s": 1e-3},
    "N·m": {"nm": 1.0, "mnm": 1e-3},
    "N": {"n": 1.0},
}
EPOCH = 1e9, 1e10  # s since 1970 that a computer's clock shows, from 2001 on
CLOCK = re.compile(
    r"(?:(\d{4})[-/](\d\d?)[-/](\d\d?)[T /])?"  # the day
    r"(?:(\d{1,9}):)?(\d\d?):(\d\d(?:[.,]\d+)?)"
    r" ?(?:Z|UTC|[-+]\d\d:?\d\d)?"  # the zone, which is the same throughout
)


def spelled(unit: str) -> str:
    """So that N·m, N.m, N*m and [Nm] are the same."""
    return re.sub(r"[·.*\- ()\[\]]", "", unit.casefold()).replace("/sec", "/s")


def is_unit(cell: str) -> bool:
    return any(_factor(cell, si_unit) for si_unit in UNITS)


def unit_factor(unit: str | None, si_unit: str, column: object) -> float:
    """By what to multiply a column's values."""
    if not unit or not spelled(unit):
        return 1.0
    if factor := _factor(unit, si_unit):
        return factor
    raise ConfigError(f"expected {column} in {si_unit}, found {unit}")


def _factor(unit: str, si_unit: str) -> float | None:
    known, word = UNITS[si_unit], spelled(unit)
    is_plural = len(word) > 3 and word.endswith("s")  # and not ms
    return known.get(word) or (known.get(word[:-1]) if is_plural else None)


def in_seconds(times: Array, unit: str | None) -> Array:
    """Without a unit they are seconds, unless their size shows a finer count since 1970."""
    if unit is None and len(times):
        for factor in (1e-3, 1e-6, 1e-9):
            if EPOCH[0] <= factor * np.nanmax(times) < EPOCH[1]:
                return factor * times
    return unit_factor(unit, "s", "time") * times


@dataclass
class Numbers:
    """Reads the cells of one file, which must agree on their decimal mark."""

    marks: set[str] = field(default_factory=set)

    def value(self, cell: str, line: int, place: int) -> float:
        """NaN for a cell that says that there is none."""
        try:
            number = float(cell)
        except ValueError:
            number = self._respelled(unicodedata.normalize("NFKC", cell).strip(), line, place)
        if "." in cell:
            self.marks.add(".")
        if math.isinf(number):
            raise _no_number(cell, line, place)
        return number

    def time(self, cell: str, line: int, place: int) -> float:
        """A number, a time of day or an ISO date with one. NaN if the cell is empty."""
        if ":" in cell and (clock := CLOCK.fullmatch(cell.strip())):
            *day, hours, minutes, seconds = clock.groups()
            try:
                days = (date(*map(int, day)) - date(1970, 1, 1)).days if day[0] else 0
            except ValueError:
                raise _no_number(cell, line, place) from None
            whole_minutes = (24 * days + int(hours or 0)) * 60 + int(minutes)
            return 60 * whole_minutes + float(seconds.replace(",", "."))
        if math.isnan(number := self.value(cell, line, place)) and cell.strip():
            raise _no_number(cell, line, place)
        return number

    def require_one_mark(self) -> None:
        if len(self.marks) > 1:
            raise ConfigError(
                "has both commas and points in its numbers; write only decimal points"
            )

    def _respelled(self, cell: str, line: int, place: int) -> float:
        if cell.casefold() in MISSING:
            return math.nan
        if "," in cell:
            self.marks.add(",")
        try:
            return float(cell.replace(",", ".").replace("−", "-"))
        except ValueError:
            raise _no_number(cell, line, place) from None


def _no_number(cell: str, line: int, place: int) -> ConfigError:
    return ConfigError(f"line {line}: expected a number, found {shown(cell)} in column {place + 1}")
