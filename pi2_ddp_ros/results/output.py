"""Where a session is kept, and the names of its files."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from ..config import Config
from ..errors import ConfigError
from ..model.model_file import MODEL
from ..policy_file import POLICY
from .journal import JOURNAL, holds_session
from .records import RecordWriter
from .summary import SUMMARY

REPORT = "report.html"
DERIVED = (POLICY, SUMMARY, REPORT, MODEL)  # from the journal
FILES = (*DERIVED, JOURNAL)
# What `pi2-ddp export` calls each format, unless it is told otherwise.
EXPORTS = {
    "csv": "policy.csv",
    "rollouts": "rollouts.csv",
    "trajectory": "trajectory.yaml",
    "mcap": "bag",
    "urdf": "identified.urdf",
}


@dataclass(frozen=True)
class Output:
    """Where a session is kept, and what to do with one that is there already."""

    folder: Path
    resume: bool = False
    overwrite: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "folder", Path(self.folder))  # users may pass a string

    @classmethod
    def chosen(
        cls, config: Config, out: Path | None, resume: Path | None, overwrite: bool
    ) -> Output:
        """What a user's options ask for: by default, a new folder under ./results."""
        if resume and out and out.resolve() != resume.resolve():
            raise ConfigError(f"a resumed session stays in its folder {resume}, not in {out}")
        if folder := resume or out:
            return cls(folder, resume is not None, overwrite and not resume)
        stem = f"{config.path.stem}-{datetime.now():%Y%m%d-%H%M%S}"
        folders = (Path("results", f"{stem}-{k}" if k > 1 else stem) for k in count(1))
        return cls(next(folder for folder in folders if not folder.exists()))

    def check(self) -> None:
        """Refuse to disturb a running session, or to lose results."""
        try:
            with suppress(FileNotFoundError):
                next(self.folder.iterdir(), None)  # fails on a file, or below one
            if (self.folder / JOURNAL).is_file():
                RecordWriter(self.folder / JOURNAL).close()
            self.check_contents()
        except OSError as error:
            raise unusable(self.folder, error) from None

    def check_contents(self) -> None:
        if self.overwrite:
            return
        found = [name for name in DERIVED if (self.folder / name).exists()]
        if not (holds_session(self.folder) or found):
            return
        if not self.resume:
            raise ConfigError(
                "holds results already; choose another folder, go on with that session "
                "(--resume), or replace it (--overwrite)",
                source=str(self.folder),
            )
        if not holds_session(self.folder):
            raise ConfigError(
                f"cannot be resumed: it holds {found[0]}, but no session in {JOURNAL}",
                source=str(self.folder),
            )


def unusable(folder: Path, error: OSError) -> ConfigError:
    reason = "it is a file" if folder.is_file() else error.strerror
    return ConfigError(f"cannot keep results here: {reason}", source=str(folder))
