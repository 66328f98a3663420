"""report.html: one file that shows sessions, and needs no network."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

from ...errors import ConfigError
from ...storage import to_json, write_whole
from .content import session_data


def write_report(folders: Sequence[Path], path: Path) -> None:
    try:
        from plotly.offline import get_plotlyjs
    except ImportError:
        raise ConfigError(
            "the report needs plotly: install it (apt: python3-plotly), then run `pi2-ddp report`"
        ) from None

    sessions = [session_data(folder) for folder in folders]
    if len({session["name"] for session in sessions}) < len(sessions):
        for session, folder in zip(sessions, folders, strict=True):
            session["name"] = str(folder)
    assets = files(__name__)
    page = Template((assets / "page.html").read_text("utf-8")).substitute(
        style=(assets / "page.css").read_text("utf-8"),
        plotly=get_plotlyjs(),
        # No name in a user's file can close the script element.
        sessions=to_json(sessions).replace("<", "\\u003c"),
        script="".join((assets / f"{name}.js").read_text("utf-8") for name in ("arm", "page")),
    )
    write_whole(path, page.encode())
