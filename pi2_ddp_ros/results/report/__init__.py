"""report.html: one file that shows sessions, and needs no network."""

from collections.abc import Sequence
from pathlib import Path

from ...storage import write_whole
from ...threads import one_thread
from .comparison import comparison
from .content import session_data
from .page import render


def write_report(folders: Sequence[Path], path: Path) -> None:
    with one_thread():
        sessions = [session_data(folder) for folder in folders]
    if len({session["name"] for session in sessions}) < len(sessions):
        for session, folder in zip(sessions, folders, strict=True):
            session["name"] = str(folder)
    compared = comparison(sessions) if len(sessions) > 1 else None
    write_whole(path, render({"sessions": sessions, "comparison": compared}).encode())
