"""Finding a ROS package, whether it is installed or only checked out.

robot/run_xacro.py loads this file by itself, so it imports only the standard library.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MANIFEST = "package.xml"
MANIFEST_BYTES = 20_000  # its name stands near the top
# Where a package's neighbours lie: beside it, in a repository beside it, or in one beside its own.
NEIGHBOURS = ((0, "*"), (0, "*/*"), (1, "*"), (1, "*/*"))  # folders up, and the pattern from there


def package_folders(name: str, folder: Path) -> Iterator[Path]:
    """The folders that may be this package, for a file in `folder`; the likeliest first."""
    ament = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    shares = [Path(prefix, "share") for prefix in (*ament, sys.prefix)]
    shares += [Path(entry, "cmeel.prefix", "share") for entry in sys.path]
    yield from filter(os.path.isdir, (share / name for share in shares))

    folder = Path(os.path.abspath(folder))
    above = [folder, *folder.parents]
    # A ZIP or a renamed clone has another folder name than its package.
    yield from (package for package in _checked_out(above) if _name_of(package) == name)
    yield from filter(os.path.isdir, (parent / name for parent in above))


def _checked_out(above: list[Path]) -> Iterator[Path]:
    """The packages that hold a file, then the neighbours of the innermost."""
    holding = [folder for folder in above if os.path.isfile(folder / MANIFEST)]
    yield from holding
    outer = list(holding[0].parents)[:-1] if holding else []  # not the file system's root
    for levels, pattern in NEIGHBOURS:
        if levels < len(outer):
            with suppress(OSError):
                manifests = outer[levels].glob(f"{pattern}/{MANIFEST}")
                yield from sorted(manifest.parent for manifest in manifests)


def _name_of(package: Path) -> str | None:
    with suppress(OSError), open(package / MANIFEST, encoding="utf-8", errors="replace") as file:
        if name := re.search(r"<name>\s*([^<\s]+)", file.read(MANIFEST_BYTES)):
            return name[1]
    return None
