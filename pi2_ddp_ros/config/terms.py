"""The `terms.<name>.*` settings: the cost terms that a config lists."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from .schema import REQUIRED, setting, text

if TYPE_CHECKING:
    from ..costs import Scene, Term

# A term's settings stand in its own file under costs/, which is imported when a config uses it.
TERMS = {
    "via_point": "via_point:ViaPoint",
    "path": "path:FollowPath",
    "keep_orientation": "keep_orientation:KeepOrientation",
    "smoothness": "smoothness:Smoothness",
    "sphere": "obstacle:SphereObstacle",
    "box": "obstacle:BoxObstacle",
    "plane": "obstacle:PlaneObstacle",
    "python": "python:PythonCost",
    "measured": "measured:Measured",
    "balance": "balance:Balance",
}
MAX_TERMS = 50


@dataclass(frozen=True)
class TermSettings(ABC):
    """The settings of one type of term. The docstring of each subclass goes into the docs."""

    type: str = setting(REQUIRED, text, "The type of term. Default: the term's name.")

    @abstractmethod
    def build(self, scene: Scene) -> Term:
        """Make the term, or raise a ConfigError whose problems start with a setting's name."""


def term_class(kind: str) -> type[TermSettings]:
    package = __name__.partition(".")[0]
    return resolve_name(f"{package}.costs.{TERMS[kind]}")
