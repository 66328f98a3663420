"""The package's exceptions."""

from __future__ import annotations

from dataclasses import dataclass


class Pi2DdpError(Exception):
    """The root of every error that this package raises on purpose."""

    exit_code = 1


@dataclass(frozen=True)
class BadInput:
    """One entry of a ConfigError."""

    setting: str  # the dotted name of the setting at fault; empty if no single one is
    reason: str
    depends_on: tuple[str, ...] = ()  # further settings on whose values the verdict rests

    def __str__(self) -> str:
        return f"{self.setting}: {self.reason}" if self.setting else self.reason


class ConfigError(Pi2DdpError, ValueError):
    """Bad input, found before anything moves."""

    exit_code = 2

    def __init__(self, *errors: BadInput | str, source: str = "") -> None:
        self.errors = tuple(BadInput("", e) if isinstance(e, str) else e for e in errors)
        self.problems = tuple(map(str, errors))  # the same, as messages
        self.source = source
        where = f"{source}: " if source else ""
        if len(errors) == 1:
            super().__init__(where + self.problems[0])
        else:
            super().__init__("\n  - ".join([f"{where}{len(errors)} problems", *self.problems]))

    @classmethod
    def at(cls, setting: str, reason: str, depends_on: tuple[str, ...] = ()) -> ConfigError:
        """The error of one setting."""
        return cls(BadInput(setting, reason, depends_on))


class SessionError(Pi2DdpError):
    """A session that had begun could not go on."""

    def __init__(self, message: str, stop_reason: str = "error") -> None:
        super().__init__(message)
        self.stop_reason = stop_reason  # as in summary.json
