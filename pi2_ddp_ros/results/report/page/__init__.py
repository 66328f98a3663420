"""The page itself: its markup, its style and its scripts, round the data."""

from importlib.resources import files
from string import Template
from typing import Any

from ....storage import to_json

# Each may use those before it.
SCRIPTS = (
    *("dom", "axes", "chart", "kinematics", "shapes", "raster", "view"),
    *("signals", "replay", "safety", "learning", "goals", "comparison", "page"),
)


def render(data: dict[str, Any]) -> str:
    def read(name: str) -> str:
        return (files(__name__) / name).read_text("utf-8")

    return Template(read("page.html")).substitute(
        style=read("page.css"),
        # No name in a user's file can close the script element.
        data=to_json(data).replace("<", "\\u003c"),
        script="\n".join(read(f"{name}.js") for name in SCRIPTS),
    )
