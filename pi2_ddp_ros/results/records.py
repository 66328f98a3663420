"""An append-only file of checksummed records, which survives a crash at any moment.

A record is a JSON object and named arrays. docs/formats.md gives the bytes.
"""

from __future__ import annotations

import fcntl
import json
import math
import os
import shlex
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..errors import ConfigError
from ..policy import Array
from ..storage import require_version, to_json

FORMAT_VERSION = 1
TITLE = b"pi2_ddp_ros journal "
FRAME = struct.Struct("<QI")  # the payload's length and CRC-32
FRAME_SIZE = FRAME.size + 4  # with the CRC-32 of those two


@dataclass(frozen=True)
class Record:
    fields: dict[str, Any]
    arrays: dict[str, Array]
    end: int = 0  # the offset in the file at which the next record starts

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]


def _crc(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "little")


def _encode(record: Record) -> bytes:
    arrays = {
        name: np.asarray(array, "|b1" if array.dtype == bool else "<f8")
        for name, array in record.arrays.items()
    }
    layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    line = to_json(record.fields | {"arrays": layout}).encode()
    # The closing newline tells a whole record from one that ends in unwritten zeros.
    payload = b"".join([line, b"\n", *(array.tobytes() for array in arrays.values()), b"\n"])
    frame = FRAME.pack(len(payload), zlib.crc32(payload))
    return frame + _crc(frame) + payload


def _decode(payload: bytes, end: int) -> Record:
    offset = payload.index(b"\n") + 1
    fields, arrays = json.loads(payload[:offset]), {}
    for name, (kind, shape) in fields.pop("arrays").items():
        view = np.frombuffer(payload, kind, math.prod(shape), offset)
        arrays[name] = view.reshape(shape).copy()
        offset += view.nbytes
    return Record(fields, arrays, end)


def _only_zeros_follow(file: BinaryIO, offset: int) -> bool:
    file.seek(offset)
    return not any(block.strip(b"\0") for block in iter(lambda: file.read(1 << 20), b""))


def read_records(path: Path) -> Iterator[Record]:
    """Yield each whole record. One that a crash cut short is left out; damage is an error."""
    try:
        with path.open("rb") as file:
            yield from _read(file, path)
    except OSError as error:
        raise ConfigError(f"cannot be read: {error.strerror}", source=str(path)) from None


def _read(file: BinaryIO, path: Path) -> Iterator[Record]:
    size = os.fstat(file.fileno()).st_size
    title = file.readline(len(TITLE) + 10)
    version = title.removeprefix(TITLE).strip()
    if TITLE.startswith(title):
        return
    if not title.startswith(TITLE) or not version.isdigit():
        raise ConfigError("is damaged, or not the journal of a session", source=str(path))
    require_version(int(version), FORMAT_VERSION, path)
    while len(frame := file.read(FRAME_SIZE)) == FRAME_SIZE:
        start, end = file.tell() - FRAME_SIZE, file.tell()
        if _crc(frame[: FRAME.size]) == frame[FRAME.size :]:
            length, crc = FRAME.unpack_from(frame)
            if (end := end + length) > size:
                return
            if zlib.crc32(payload := file.read(length)) == crc:
                yield _decode(payload, end)
                continue
        if _only_zeros_follow(file, end - 1):
            return
        advice = "Restore the file from a copy"
        if start > len(title):
            advice += f", or keep what comes before with `{_repair(path, start)}`"
        raise ConfigError(
            f"is damaged: the record at byte {start} fails its checksum. {advice}", source=str(path)
        )


def _repair(path: Path, sound: int) -> str:
    """A command that copies the folder and then cuts the file. Run twice, it does nothing."""
    folder = path.absolute().parent.resolve()
    names = (f"{folder}.damaged{k if k > 1 else ''}" for k in count(1))
    copy = next(name for name in names if not os.path.lexists(name))
    steps = (
        ["mkdir", copy],
        ["cp", "-r", f"{folder}/.", copy],
        ["truncate", "-s", str(sound), str(folder / path.name)],
    )
    return " && ".join(map(shlex.join, steps))


class RecordWriter:
    """The one writer of a file. The lock goes with the process, so a crash leaves none behind."""

    def __init__(self, path: Path) -> None:
        self.descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        self.end = 0
        try:
            fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.close()
            raise ConfigError(
                "another session is running in this folder", source=str(path.parent)
            ) from None
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)

    @property
    def size(self) -> int:
        return os.fstat(self.descriptor).st_size

    def cut(self, end: int) -> None:
        """Drop all from this offset on; the next record goes there."""
        os.ftruncate(self.descriptor, end)
        self.end = end

    def reserve(self, size: int) -> None:
        """Claim room for later records, so that a full disk shows now."""
        os.posix_fallocate(self.descriptor, self.end, size)

    def append(self, record: Record) -> None:
        """Return once the record is on the disk."""
        data = (b"" if self.end else b"%b%d\n" % (TITLE, FORMAT_VERSION)) + _encode(record)
        written = 0
        try:
            while written < len(data):
                written += os.pwrite(self.descriptor, data[written:], self.end + written)
            os.fdatasync(self.descriptor)
        except OSError:
            self.cut(self.end)
            raise
        self.end += written

    def close(self) -> None:
        os.close(self.descriptor)
