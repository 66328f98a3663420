"""What every saved file shares: whole writes, strict JSON and a format version."""

import json
import math
import os
from pathlib import Path
from typing import Any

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


def require_version(found: int, newest: int, path: Path) -> None:
    if found > newest:
        raise ConfigError(
            f"has format version {found}, and this release reads up to {newest}; "
            "upgrade pi2_ddp_ros",
            source=str(path),
        )
