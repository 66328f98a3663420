"""What the cells of a table's heading stand for."""

from __future__ import annotations

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

from ...errors import ConfigError
from .cells import UNITS, is_unit
from .request import NAME_A_TOPIC, Column, Quantity, Request

DELIMITERS = ",;\t| "
LONGEST_LINE, LONGEST_CELL = 100_000, 200  # characters of a heading that are looked at
# `__time` is PlotJuggler's, and `%time` rostopic's. The likeliest comes first.
TIMES = ("time", "t", "seconds", "stamp", "timestamp", "time_from_start", "__time", "%time")
# What marks a cell as a quantity, before or after a joint's name. A bare name is a position.
# Those that begin with `actual` are of Universal Robots' RTDE.
WORDS: dict[str, Quantity] = {
    **dict.fromkeys(
        ("q", "q_ref", "pos", "position", "positions", "angle", "actual_q"), "position"
    ),
    **dict.fromkeys(("dq", "qd", "vel", "velocity", "velocities", "actual_qd"), "velocity"),
    **dict.fromkeys(("effort", "tau", "torque", "actual_current_as_torque"), "effort"),
}
_WORD = "|".join(WORDS)
_UNIT = re.compile(r"(.*?)\s*(?:[(\[]([^\d].*)[)\]])?", re.DOTALL)
_TIME = re.compile(rf"({'|'.join(TIMES)})(?:[_ /]({'|'.join(UNITS['s'])}))?")
_ARRAY = re.compile(rf"(?:.*[./])?(names?|joint|joint[_ ]names?|{_WORD})[._]?\d*")
_NUMBERED = re.compile(r"(?:actual_q|q|pos|position)[._ ]?(\d+)")


@dataclass(frozen=True)
class Heading:
    line: int  # counted from 1
    delimiter: str
    names: tuple[str, ...]  # in lower case, without units
    units: tuple[str | None, ...]

    @classmethod
    def parse(cls, text: str, line: int, delimiter: str) -> Heading:
        text = text[:LONGEST_LINE].removeprefix("#")
        if delimiter == " ":
            text = re.sub(r" +(?=[(\[])", "", text.strip())  # a unit is no column of its own
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
        parts = [_UNIT.fullmatch(_plain(cell)) for cell in cells]
        names = tuple(part[1] if part else "" for part in parts)
        return cls(line, delimiter, names, tuple(part[2] if part else None for part in parts))

    @cached_property
    def time(self) -> tuple[list[int], str | None]:
        """Where the time is, and its unit: one place, none, or those of seconds and nanoseconds."""
        found = [(_TIME.fullmatch(name), place) for place, name in enumerate(self.names)]
        for word in TIMES:
            hits = [(match, place) for match, place in found if match and match[1] == word]
            if len(hits) > 1:
                raise ConfigError(
                    f"line {self.line}: expected one column {word}, found {len(hits)}"
                )
            for match, place in hits:
                return [place], "ns" if word == "%time" else match[2] or self.units[place]
        seconds, nanoseconds = self._ending_in("secs?"), self._ending_in("nanosec|nsecs?")
        return (seconds[:1] + nanoseconds[:1], "s") if seconds else ([], None)

    @cached_property
    def arrays(self) -> dict[str, list[int]]:
        """The places of `name` and of each quantity, in a table whose rows name their joints."""
        places = defaultdict(list)
        for place, name in enumerate(self.names):
            if match := _ARRAY.fullmatch(name):
                places[WORDS.get(match[1], "name")].append(place)
        return dict(places)

    def places(self, request: Request) -> dict[Column, int]:
        """The place of each column that is there, in a table with a column for each joint."""
        keys = self._keys(request)
        joint = "|".join(map(re.escape, set(keys.values())))
        cell = re.compile(rf"(?:(.*?)/)??(?:({_WORD})[./_ :]?)??({joint})(?:[./_ :]({_WORD}))?")
        found = defaultdict(list)
        for place, name in enumerate(self.names):
            if match := cell.fullmatch(name):
                topic, before, key, after = match.groups()
                if topic is None or request.is_topic(topic):
                    found[key, WORDS[before or after or "position"]].append((topic, place))
        hits = {column: found[keys[column.joint], column.quantity] for column in request.columns}
        return {column: self._only(column, each) for column, each in hits.items() if each}

    def _keys(self, request: Request) -> dict[str, str]:
        """What stands for each joint in a cell: its name, or the number of a numbered column."""
        keys = {joint: _plain(joint) for joint in request.from_the_base}
        numbered = {joint: _NUMBERED.fullmatch(key) for joint, key in keys.items()}
        if all(numbered.values()):
            return {joint: match[1] for joint, match in numbered.items() if match}
        # RTDE numbers a whole arm's joints from the base.
        of_rtde = sum(bool(re.fullmatch(r"actual_q_\d+", name)) for name in self.names)
        if of_rtde == len(keys) and not set(keys.values()) & set(self.names):
            return {joint: str(number) for number, joint in enumerate(keys)}
        return keys

    def _only(self, column: Column, hits: list[tuple[str | None, int]]) -> int:
        usual = [hit for hit in hits if (hit[0] or "").strip("/") == "joint_states"]
        if len(chosen := usual or hits) == 1:
            return chosen[0][1]
        topics = sorted({topic for topic, _ in chosen if topic})
        advice = f", in the topics {topics}; {NAME_A_TOPIC}" if len(topics) > 1 else ""
        raise ConfigError(
            f"line {self.line}: expected one column {column}, found {len(chosen)}{advice}"
        )

    def _ending_in(self, word: str) -> list[int]:
        pattern = re.compile(rf"(?:.*[./_])?(?:{word})")
        return [place for place, name in enumerate(self.names) if pattern.fullmatch(name)]


def split(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    if delimiter == " ":
        return (line.split() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def with_row_of_units(heading: Heading, lines: Iterator[str]) -> tuple[Heading, Iterator[str]]:
    """The heading with the units in the line below it, if it has them, and the lines after that."""
    first = list(islice(lines, 1))
    cells = [cell.strip() for cell in next(split(first, heading.delimiter), [])]
    has_numbers = any(re.match(r"[-+.]?\d+(?!/)", cell) for cell in cells)
    if has_numbers or not any(is_unit(cell) or cell == "-" for cell in cells):
        return heading, chain(first, lines)
    cells = [cell.strip("-") for cell in cells]  # a dash stands for no unit
    cells += [""] * len(heading.units)
    units = tuple(below or beside for below, beside in zip(cells, heading.units, strict=False))
    return replace(heading, line=heading.line + 1, units=units), lines


def _plain(cell: str) -> str:
    """In lower case, and with position[0] as position_0."""
    return re.sub(r"\[(\d+)\]", r"_\1", cell.strip()[:LONGEST_CELL].casefold())
