"""Moving what an earlier session left out of a new one's way, without losing it."""

import logging
import shutil
from contextlib import suppress
from pathlib import Path

from .output import EXPORTS, FILES

OUTDATED = "outdated"  # the subfolder for exports that no longer match the session
OVERWRITTEN = "overwritten"  # and for the old results, until the new session has a policy


def set_exports_aside(folder: Path) -> None:
    """They are never deleted, since the user may have edited them."""
    found = [name for name in EXPORTS.values() if (folder / name).exists()]
    for name in found:
        target = folder / OUTDATED / name
        target.parent.mkdir(exist_ok=True)
        if target.is_dir():
            shutil.rmtree(target)
        (folder / name).replace(target)
    if found:
        logging.getLogger(__name__).warning(
            "Moved to %s, as out of date: %s. Export again.", folder / OUTDATED, ", ".join(found)
        )


def set_results_aside(folder: Path) -> None:
    """If results are there already, they are the last that had a policy, and they stay."""
    aside = folder / OVERWRITTEN
    keep = not any((aside / name).exists() for name in FILES)
    aside.mkdir(exist_ok=True)
    for path in filter(Path.exists, (folder / name for name in FILES)):
        if keep:
            path.replace(aside / path.name)
        else:
            path.unlink()


def drop_overwritten_results(folder: Path) -> None:
    aside = folder / OVERWRITTEN
    if aside.is_dir():
        for name in FILES:
            (aside / name).unlink(missing_ok=True)
        with suppress(OSError):  # it holds something of the user's
            aside.rmdir()
