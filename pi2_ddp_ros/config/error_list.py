"""Gathering all that is wrong with a config, so that the user mends it in one go."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from ..errors import ConfigError

MAX_LISTED = 50


class ErrorList(list[str]):
    """Each entry starts with the name of the setting at fault."""

    @contextmanager
    def caught(self, prefix: str = "") -> Iterator[None]:
        """Note the problems that the block raises, and carry on after it."""
        try:
            yield
        except ConfigError as error:
            self.extend(prefix + problem for problem in error.problems)

    def raise_any(self, source: str = "") -> None:
        if self:
            raise ConfigError(*list(dict.fromkeys(self))[:MAX_LISTED], source=source) from None


def nearest(name: str, options: Iterable[str]) -> str:
    """The option that a misspelt name most likely stands for."""
    return get_close_matches(name[:100], list(options), n=1, cutoff=0)[0]


def shown(value: object) -> str:
    """A user's value, short enough for a message."""
    text = "nothing" if value is None else repr(list(value) if isinstance(value, tuple) else value)
    return text if len(text) <= 160 else text[:160] + "..."
