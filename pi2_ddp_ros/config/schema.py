"""How a setting is declared, and how a user's value becomes a typed one."""

import math
from collections.abc import Callable
from dataclasses import field
from typing import Any, TypeAlias

# Returns the typed value, or raises ValueError saying what was expected.
Kind: TypeAlias = Callable[[Any], Any]
# One number a joint (or a state); a single number stands for all.
Numbers: TypeAlias = tuple[float, ...] | float


def setting(default: Any, kind: Kind, doc: str) -> Any:
    """Declare a field of a section. A default of None means that the setting is optional."""
    return field(default=default, metadata={"kind": kind, "doc": doc})


def number(low: float = -math.inf, high: float = math.inf, *, above: bool = False) -> Kind:
    expected = "a finite number"
    if low > -math.inf:
        expected += f" above {low:g}" if above else f" of at least {low:g}"
    if high < math.inf:
        expected += f", at most {high:g}"

    def read(value: Any) -> float:
        try:
            # YAML 1.1 leaves 1e9 a string.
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
    if not isinstance(value, str) or not value:
        raise ValueError("text")
    return value


def names(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or not all(isinstance(name, str) for name in value):
        raise ValueError("a list of names")
    if len(set(value)) < len(value):
        raise ValueError("each name once")
    return tuple(value)


def flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def choice(*options: str) -> Kind:
    def read(value: Any) -> str:
        if value not in options:
            raise ValueError("one of " + ", ".join(options))
        return str(value)

    return read
