"""Gathering all that is wrong with a config, so that the user mends it in one go."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from operator import eq

from ..errors import BadInput, ConfigError

MAX_LISTED = 50


class ErrorList(list[BadInput]):
    def add(self, setting: str, reason: str, depends_on: tuple[str, ...] = ()) -> None:
        self.append(BadInput(setting, reason, depends_on))

    @contextmanager
    def caught(
        self, setting: str = "", *, about: str = "", depends_on: tuple[str, ...] = ()
    ) -> Iterator[None]:
        """Note the errors that the block raises, and carry on after it.

        They are filed under `setting`. Their reasons begin with `about`, such as a file's name.
        """
        try:
            yield
        except ConfigError as raised:
            for error in raised.errors:
                name = ".".join(filter(None, (setting, error.setting)))
                reason = f"{about}: {error.reason}" if about else error.reason
                self.add(name, reason, depends_on + error.depends_on)

    def raise_any(self, source: str = "") -> None:
        if self:
            raise ConfigError(*list(dict.fromkeys(self))[:MAX_LISTED], source=source) from None


def overlaps(name: str, settings: Iterable[str]) -> bool:
    """Whether a dotted name is one of the settings, lies below one, or holds one."""
    parts = name.split(".")
    return any(all(map(eq, parts, other.split("."))) for other in settings)


def follows_from(error: BadInput, unread: set[str]) -> bool:
    """Whether an error may be due only to settings that could not be read."""
    return any(overlaps(name, unread) for name in (error.setting, *error.depends_on))


def nearest(name: str, options: Iterable[str]) -> str:
    """The option that a misspelt name most likely stands for."""
    return get_close_matches(name[:100], list(options), n=1, cutoff=0)[0]


def shown(value: object) -> str:
    """A user's value, short enough for a message."""
    text = "nothing" if value is None else repr(list(value) if isinstance(value, tuple) else value)
    return text if len(text) <= 160 else text[:160] + "..."
