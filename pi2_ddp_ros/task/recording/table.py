"""A CSV of joint states, as loggers and spreadsheets save it: which kind it is."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, zip_longest

from ...errors import ConfigError
from .heading import DELIMITERS, Heading
from .joint_columns import read_joint_columns
from .message_rows import ECHOED, is_echoed, read_echoed_rows, read_named_rows
from .request import NAME_THE_JOINTS, Request, Samples

MOST_TITLE_LINES = 50  # above the heading
MOST_TURNED_BYTES = 20_000_000  # of a table with a row for each joint, which is held whole


def read_table(content: bytes, request: Request) -> Samples:
    if max(content.count(b"\n"), content.count(b"\r")) > request.most.samples + 1:
        raise ConfigError(f"has more than the limit of {request.most.samples} rows")
    try:
        lines = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig")
        top = list(islice(lines, MOST_TITLE_LINES))
        if samples := _read(top, lines, request):
            return samples
        if len(top) < MOST_TITLE_LINES and len(content) <= MOST_TURNED_BYTES:
            for turned in _turned(top, request):
                if samples := _read(turned[:1], iter(turned[1:]), request):
                    return samples
        raise _no_heading(top, request)
    except UnicodeDecodeError:
        raise ConfigError("is not UTF-8 text; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise ConfigError(f"is not a CSV: {error}") from None


def _read(top: list[str], rest: Iterator[str], request: Request) -> Samples | None:
    """None if the lines at the `top` show no table that is known."""
    required = {column for column in request.columns if column.required}
    headings = list(_headings(top))
    # A title may name the joints too, but not with the time, and it stands higher up.
    timed = [heading for heading in headings if heading.time[0]]
    untimed = [heading for heading in headings if not heading.time[0]]
    for heading in timed + sorted(untimed, key=lambda heading: -heading.line):
        rows = chain(top[heading.line :], rest)
        if required <= (places := heading.places(request)).keys():
            return read_joint_columns(heading, places, rows)
        if heading.time[0] and {"name", "position"} <= heading.arrays.keys():
            return read_named_rows(heading, rows, request)
    for line, text in enumerate(top):
        if is_echoed(text, request):
            return read_echoed_rows(chain(top[line:], rest), line + 1, request)
    return None


def _headings(top: list[str]) -> Iterator[Heading]:
    """Each way to read each line that has words in it, and is no message."""
    for line, text in enumerate(top, start=1):
        if text.strip("0123456789+-.eE\n" + DELIMITERS) and not ECHOED.match(text):
            for delimiter in DELIMITERS:
                if delimiter == "," or delimiter in text:
                    yield Heading.parse(text, line, delimiter)


def _turned(lines: list[str], request: Request) -> Iterator[list[str]]:
    """The lines of the transposed table, for each delimiter that gives it more than one."""
    for delimiter in DELIMITERS:
        rows = [row for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True) if row]
        if 1 < max(map(len, rows), default=0) <= request.most.samples + 1:
            yield ["\t".join(column) + "\n" for column in zip_longest(*rows, fillvalue="")]


def _no_heading(top: list[str], request: Request) -> ConfigError:
    lacking = required = [column for column in request.columns if column.required]
    for heading in _headings(top):
        with suppress(ConfigError):
            places = heading.places(request)
            lacking = min(lacking, [column for column in required if column not in places], key=len)
    example = ",".join(map(str, required))
    advice = f"; {NAME_THE_JOINTS}" if lacking[0].quantity == "position" else ""
    return ConfigError(
        f"expected a heading such as `time,{example}`, found no column {lacking[0]}{advice}"
    )
