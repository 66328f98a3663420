"""Tables whose rows name their own joints: echoed messages, or a row for each joint and instant."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from ...config.error_list import shown
from ...errors import ConfigError
from .cells import Numbers, in_seconds, unit_factor
from .heading import Heading, split, with_row_of_units
from .joint_states import JointStates
from .request import QUANTITIES, Quantity, Request, Samples

ECHOED = re.compile(r"-?\d+,\d+,")  # a stamp's seconds and nanoseconds; the frame follows
ECHO_NOTICE = re.compile(r"WARNING|A message was lost|\s+total count|\s*$")
FLOAT = re.compile(r"[-+]?(\d*\.\d*(e[-+]?\d+)?|\d+e[-+]?\d+|nan|inf)")  # as Python prints one
LISTED = re.compile(r"[^\s,'\"\[\]()]+")  # an entry of a list in one cell


def is_echoed(line: str, request: Request) -> bool:
    """Whether `ros2 topic echo --csv` wrote this for a JointState. It writes no heading."""
    if not ECHOED.match(line):
        return False
    cells = line.strip().split(",")
    names = _names(cells[3:])
    return any(name in request.from_the_base for name in names) and len(cells) > 3 + 2 * len(names)


def read_echoed_rows(lines: Iterator[str], first_line: int, request: Request) -> Samples:
    states, numbers = JointStates(request), Numbers()
    for line, text in enumerate(lines, start=first_line):
        if ECHOED.match(text):
            seconds, nanoseconds, _, *cells = text.strip().split(",")
            names, arrays = _unheaded(cells, 3, numbers, line)
            if text.endswith("\n") or len(arrays) == len(QUANTITIES):  # else it was cut short
                states.add(int(seconds) + 1e-9 * int(nanoseconds), None, names, arrays)
        elif not ECHO_NOTICE.match(text) and text.endswith("\n"):
            raise ConfigError(f"line {line}: expected a JointState, found {shown(text.strip())}")
    return states.samples()


def _names(cells: list[str]) -> list[str]:
    count = next((k for k, cell in enumerate(cells) if not cell or FLOAT.fullmatch(cell)), None)
    return cells[:count]


def _unheaded(
    cells: list[str], first: int, numbers: Numbers, line: int
) -> tuple[list[str], dict[Quantity, list[float]]]:
    """The names and the arrays that follow one another from place `first` of a row on."""
    names, arrays = _names(cells), {}
    place = len(names)
    for quantity in QUANTITIES:
        # An empty array is an empty cell.
        count = 0 if cells[place : place + 1] == [""] else len(names)
        if len(own := cells[place : place + count]) < count:
            break
        arrays[quantity] = [numbers.value(cell, line, first + place) for cell in own]
        place += max(count, 1)
    return names, arrays


def read_named_rows(heading: Heading, lines: Iterator[str], request: Request) -> Samples:
    """`rostopic echo -p`, the converters of bags, and tables with a column `joint`."""
    heading, lines = with_row_of_units(heading, lines)
    (time_places, time_unit), places = heading.time, heading.arrays
    stamp = [k for k, name in enumerate(heading.names) if name == "field.header.stamp"]
    states, numbers, width = JointStates(request), Numbers(), len(heading.names)
    for line, row in enumerate(split(lines, heading.delimiter), start=heading.line + 1):
        if len(row) <= max(places["name"][0], *time_places):
            continue
        if stamp and len(row) != width:  # rostopic's heading is that of the first message alone
            first = places["name"][0]
            names, arrays = _unheaded(row[first:], first, numbers, line)
        else:
            row += [""] * (width - len(row))
            names = [name for k in places["name"] for name in _entries(row[k])]
            arrays = {
                quantity: [
                    numbers.value(cell, line, k)
                    for k in places[quantity]
                    for cell in _entries(row[k])
                ]
                for quantity in QUANTITIES
                if quantity in places
            }
        whole, *nanoseconds = (numbers.time(row[k], line, k) for k in time_places)
        time = whole + 1e-9 * sum(nanoseconds)
        stamped = numbers.time(row[stamp[0]], line, stamp[0]) if stamp else time
        if any(names) and not math.isnan(time):
            states.add(stamped, time, names, arrays)
    numbers.require_one_mark()

    samples, series = states.samples(), {}
    for column, (times, values) in samples.series.items():
        unit = heading.units[places[column.quantity][0]] if column.quantity in places else None
        factor = unit_factor(unit, column.unit, column)
        series[column] = in_seconds(times, time_unit), factor * values
    return replace(samples, series=series)


def _entries(cell: str) -> list[str]:
    cell = cell.strip()
    if cell.startswith(("[", "(", "array(")):
        return LISTED.findall(cell.removeprefix("array('d',"))
    return [cell]
