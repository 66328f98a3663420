"""Finding and reading the files that a config names."""

import os
from contextlib import suppress
from pathlib import Path

from ..errors import ConfigError
from .packages import package_folders

MESH_LEVELS = 3  # folders, from a URDF's own upwards, below which its meshes are looked for


def locate(name: str, folder: Path) -> Path:
    """The path that a `package://` URI, or a path relative to `folder`, stands for."""
    name = name.removeprefix("file://")
    if not name.startswith("package://"):
        return folder / os.path.expanduser(name)
    package, _, inside = name.removeprefix("package://").partition("/")
    candidates = (root / inside for root in package_folders(package, folder))
    return next(filter(os.path.exists, candidates), Path(name))


def locate_mesh(name: str, folder: Path) -> Path | None:
    """As `locate`, else the file near `folder` whose path has the longest ending in common.

    CAD exporters name a package that was never made, or a path on the designer's own computer.
    """
    as_package = "package://" + name.rpartition("/share/")[2]  # of an install space that is gone
    for uri in (name, as_package) if "/share/" in name else (name,):
        if os.path.isfile(path := locate(uri, folder)):
            return path
    folder = Path(os.path.abspath(folder))
    nearby = [folder, *folder.parents][:MESH_LEVELS]
    parts = [part for part in name.rpartition("://")[2].split("/") if part]
    for first in range(len(parts)):
        # A bare file name is too weak a likeness, except right beside the URDF.
        for above in nearby if first < len(parts) - 1 else nearby[:1]:
            if found := _in_any_case(above.joinpath(*parts[first:])):
                return found
    return None


def _in_any_case(path: Path) -> Path | None:
    """On Windows, where meshes are exported, link.STL and link.stl are the same file."""
    with suppress(OSError, ValueError):
        for other in sorted(path.parent.iterdir()):
            if other.name.lower() == path.name.lower() and other.is_file():
                return other
    return None


def _missing(path: Path) -> str:
    return f"no such file in {path.parent}" if path.is_absolute() else "no such file"


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a file of at most `limit` bytes."""
    if not os.path.isfile(path):
        raise ConfigError("is a folder, not a file" if os.path.isdir(path) else _missing(path))
    try:
        if path.stat().st_size > limit:
            raise ConfigError(f"is larger than the limit of {limit / 1e6:g} MB")
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(f"cannot be read: {error.strerror}") from None
