"""Joint states over time, from a CSV or a rosbag: a demonstration, or a log to identify from."""

from collections.abc import Sequence
from pathlib import Path

from ...errors import ConfigError
from ...policy import Array
from .bag import read_bag
from .columns import Column, Size
from .table import read_table

__all__ = ["Column", "Size", "read_recording"]


def read_recording(
    path: Path, columns: Sequence[Column], most: Size, topic: str | None = None
) -> tuple[Array, Array]:
    """The times (T,), rising from 0, and the columns (T, k). One that is absent is all NaN."""
    if path.is_dir() or path.suffix in (".mcap", ".db3", ".bag"):
        table = read_bag(path, columns, most, topic)
    else:
        table = read_table(path, columns, most)
    if len(table) < 2 or table[-1, 0] == table[0, 0]:
        raise ConfigError(f"expected 2 to {most.samples} samples over time, found {len(table)}")
    return table[:, 0] - table[0, 0], table[:, 1:]
