"""What every saved file shares: whole writes, strict JSON and a format version."""

import json
import math
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from .errors import ConfigError


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file so that a crash or a full disk leaves the old one or the new one."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def plain(value: Any) -> Any:
    """The value as JSON can hold it: lists for arrays, and null for what is not finite."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)


def to_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(plain(value), indent=indent, separators=None if indent else (",", ":"))


def read_arrays(path: Path, newest_version: int, max_bytes: int) -> dict[str, Any]:
    """All of an .npz file. A ValueError or a LookupError says that it is damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > max_bytes:
                raise ValueError(f"it unpacks to more than {max_bytes >> 20} MB")
        with np.load(path, allow_pickle=False) as file:
            require_version(int(file.get("format_version", 1)), newest_version, path)
            return dict(file)
    except OSError as error:
        raise ConfigError(f"cannot be read: {error.strerror or error}", source=str(path)) from None
    except (EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(str(error)) from None


def require_version(found: int, newest: int, path: Path) -> None:
    if found > newest:
        raise ConfigError(
            f"has format version {found}, and this release reads up to {newest}; "
            "upgrade pi2_ddp_ros",
            source=str(path),
        )
