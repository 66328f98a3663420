"""The `terms.<name>.*` settings: the cost terms that a config lists."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from .schema import REQUIRED, Section, setting, text

MAX_TERMS = 50


@dataclass(frozen=True)
class TermSettings(Section, ABC):
    """The settings of one type of term. The docstring of each subclass goes into the docs."""

    type: str = setting(REQUIRED, text, "The type of term. Default: the term's name.")

    @abstractmethod
    def build(self, scene: Any) -> Any:
        """Make the `costs.Term` for a `costs.Scene`, or raise `ConfigError.at` a setting."""
