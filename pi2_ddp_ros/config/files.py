"""Finding and reading the files that a config names."""

import os
import sys
from pathlib import Path

from ..errors import ConfigError


def locate(name: str, folder: Path) -> Path:
    """The path that a `package://` URI, or a path relative to `folder`, stands for."""
    if not name.startswith("package://"):
        return folder / os.path.expanduser(name.removeprefix("file://"))
    inside = name.removeprefix("package://")
    ament = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    shares = [Path(prefix, "share") for prefix in (*ament, sys.prefix)]
    shares += [Path(entry, "cmeel.prefix", "share") for entry in sys.path]
    shares += folder.absolute().parents  # a package that is checked out but not built
    found = (share / inside for share in shares if os.path.exists(share / inside))
    return next(found, Path(name))


def _missing(path: Path) -> str:
    return f"no such file in {path.parent}" if path.is_absolute() else "no such file"


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a file of at most `limit` bytes."""
    if not os.path.isfile(path):
        raise ConfigError("is a folder, not a file" if os.path.isdir(path) else _missing(path))
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise ConfigError(f"cannot be read: {error.strerror}") from None
    if len(content) > limit:
        raise ConfigError(f"is larger than the limit of {limit / 1e6:g} MB")
    return content
