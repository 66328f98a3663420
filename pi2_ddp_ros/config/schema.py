"""How a setting is declared, and how a user's value becomes a typed one."""

import math
from collections.abc import Callable
from dataclasses import Field, dataclass, field, fields
from pathlib import PurePath
from typing import Any, TypeAlias

# Returns the typed value, or raises ValueError saying what was expected.
Kind: TypeAlias = Callable[[Any], Any]
# One number a joint (or a state); a single number stands for all.
Numbers: TypeAlias = tuple[float, ...] | float
REQUIRED: Any = "required"


@dataclass(frozen=True)
class Section:
    """A group of settings."""

    def unused(self) -> dict[str, str]:
        """The settings that the group's other values leave without effect, and why."""
        return {}


def declared(section: Any) -> dict[str, Field[Any]]:
    """The settings of a section, or of its class, by name."""
    return {item.name: item for item in fields(section) if item.init}


def setting(default: Any, kind: Kind, doc: str) -> Any:
    """Declare a field of a section. A default of None means that the setting is optional.

    The settings of a cost term may have the default REQUIRED.
    """
    return field(default=default, metadata={"kind": kind, "doc": doc})


def fixed(value: Any) -> Any:
    """Declare a field that a user cannot set, such as an inherited setting that has no effect."""
    return field(default=value, init=False)


def table(kind: Kind, doc: str) -> Any:
    """Declare a field of a term that holds entries whose names are the user's own."""
    return field(default_factory=dict, hash=False, metadata={"kind": kind, "doc": doc, "table": 1})


def number(low: float = -math.inf, high: float = math.inf, *, above: bool = False) -> Kind:
    expected = "a finite number"
    if low > -math.inf:
        expected += f" above {low:g}" if above else f" of at least {low:g}"
    if high < math.inf:
        expected += f", at most {high:g}"

    def read(value: Any) -> float:
        try:
            # ROS parameters read 1e9 as text.
            result = math.nan if isinstance(value, bool) else float(value)
        except (TypeError, ValueError, OverflowError):
            raise ValueError(expected) from None
        if not (math.isfinite(result) and low <= result <= high) or (above and result == low):
            raise ValueError(expected)
        return result

    return read


def integer(low: int, high: int) -> Kind:
    def read(value: Any) -> int:
        try:
            result = number(low, high)(value)
        except ValueError:
            result = math.nan
        if not result.is_integer():
            raise ValueError(f"a whole number from {low} to {high}")
        return int(result)

    return read


def numbers(low: float = -math.inf, *, above: bool = False) -> Kind:
    one = number(low, above=above)

    def read(value: Any) -> Numbers:
        try:
            return tuple(map(one, value)) if isinstance(value, list | tuple) else one(value)
        except ValueError as expected:
            raise ValueError(f"{expected}, or a list of them") from None

    return read


def text(value: Any) -> str:
    if isinstance(value, PurePath):
        return str(value)
    if not isinstance(value, str) or not value or "\0" in value:
        raise ValueError("text")
    return value


def names(value: Any) -> tuple[str, ...]:
    # Some URDFs number their joints, and YAML reads those names as integers.
    if not isinstance(value, list | tuple) or not all(isinstance(n, str | int) for n in value):
        raise ValueError("a list of names in brackets")
    if len(set(map(str, value))) < len(value):
        raise ValueError("each name once")
    return tuple(map(str, value))


class some_of:
    """A list of options; a single one needs no brackets."""

    def __init__(self, *allowed: str) -> None:
        self.allowed = allowed

    def __call__(self, value: Any) -> tuple[str, ...]:
        listed = names([value] if isinstance(value, str) else value)
        if not set(listed) <= set(self.allowed):
            raise ValueError("a list from " + ", ".join(self.allowed))
        return listed


def flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


class choice:
    def __init__(self, *options: str) -> None:
        self.options = options

    def __call__(self, value: Any) -> str:
        if value not in self.options:
            raise ValueError("one of " + ", ".join(self.options))
        return str(value)


def coordinates(*labels: str, low: float = -math.inf) -> Kind:
    """A list with one number for each label."""

    def read(value: Any) -> tuple[float, ...]:
        expected = f"{len(labels)} finite numbers [{', '.join(labels)}]"
        try:
            result = numbers(low, above=True)(value)
        except ValueError:
            result = None
        if not isinstance(result, tuple) or len(result) != len(labels):
            raise ValueError(expected + (f" above {low:g}" if low > -math.inf else ""))
        return result

    return read


point = coordinates("x", "y", "z")
positive = number(0, above=True)
accuracy = number(1e-9)


def direction(value: Any) -> tuple[float, ...]:
    result: tuple[float, ...] = point(value)
    if math.hypot(*result) < 1e-9:
        raise ValueError("a direction [x, y, z] that is not zero")
    return result


def angles(value: Any) -> tuple[float, ...]:
    result: tuple[float, ...] = coordinates("roll", "pitch", "yaw")(value)
    if max(map(abs, result)) > 6.3:
        raise ValueError("[roll, pitch, yaw] in radians, not degrees")
    return result
