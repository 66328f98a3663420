"""An outcome as a person types it. What could mean two things is refused, never guessed."""

import math
import re
import unicodedata

import numpy as np

from ..costs.outcome import Awaited
from ..policy import Array

DISCARD = ("d", "discard", "skip")
LONGEST_LINE = 1000  # characters
# What each unit measures, and its size in SI units.
UNITS = {
    "m": ("length", 1.0),
    "cm": ("length", 0.01),
    "mm": ("length", 0.001),
    "in": ("length", 0.0254),
    "inch": ("length", 0.0254),
    '"': ("length", 0.0254),
    "ft": ("length", 0.3048),
    "rad": ("angle", 1.0),
    "deg": ("angle", math.pi / 180),
    "°": ("angle", math.pi / 180),
    "kg": ("mass", 1.0),
    "g": ("mass", 0.001),
    "s": ("time", 1.0),
    "ms": ("time", 0.001),
}
DASHES = str.maketrans("−–—", "---")
LABEL = re.compile(r"\b[a-z]\w*\s*[=:]", re.IGNORECASE)  # as in x=0.5
QUANTITY = re.compile(
    r"(?P<number>[+-]?(?:\d+(?:[.,]\d+|\.)?|\.\d+)(?:e[+-]?\d+)?)"
    r"\s*(?P<unit>[^\s\d.,;+-][^\s,;]*)?(?:\s*[,;]\s*|\s+|$)",
    re.IGNORECASE,
)


def question(term: Awaited, number: int) -> str:
    """`number` counts from 0."""
    wanted = "its score"
    if term.target is not None:
        target = " ".join(f"{value:g}" for value in term.target)
        wanted = f"{term.size} number{'s' * (term.size > 1)} in {term.unit} (the target: {target})"
    return f"Rollout {number + 1}, {term.name}: type {wanted}, or d to discard this try"


def read_typed(term: Awaited, line: str) -> Array:
    """The outcome, all NaN if it is discarded. Raise ValueError, which says what to type."""
    if len(line) > LONGEST_LINE:
        raise ValueError(f"expected at most {LONGEST_LINE} characters")
    text = unicodedata.normalize("NFKC", line).translate(DASHES).strip().strip("[]()").strip()
    if text.lower() in DISCARD:
        return term.read(None)
    quantities = _quantities(text, term)
    with_unit = [bool(unit) for _, unit in quantities]
    values = [_number(number) * _factor(unit, term.unit) for number, unit in quantities]
    if not all(with_unit) and any(_factor(unit, term.unit) != 1 for _, unit in quantities):
        raise ValueError("give each number its unit")
    return term.read(values)


def receipt(term: Awaited, outcome: Array) -> str:
    """So that a slip shows at once."""
    if np.isnan(outcome).any():
        return "Discarded: that try will be made again."
    return f"Taken as {' '.join(f'{value:g}' for value in outcome)} {term.unit}".strip() + "."


def _quantities(text: str, term: Awaited) -> list[tuple[str, str]]:
    labels = [label[:-1].strip().lower() for label in LABEL.findall(text)]
    if set(labels) <= set("xyz") and labels != sorted(labels):
        raise ValueError("give the numbers in the order of the target")
    text, found, position = LABEL.sub(" ", text).strip(), list[tuple[str, str]](), 0
    if re.search(r"\d,\d+,\d", text) and "." not in text and len(text.split(",")) != term.size:
        raise ValueError("put a space between the numbers")
    if "." in text or re.search(r"\d,\d+,\d", text):  # then no comma is a decimal one
        if re.search(r"(?<![\d.])\d+,\d+(?![\d.])|\d,\d{3}\.", text) and "." in text:
            raise ValueError("use either decimal points or decimal commas, and spaces between")
        text = text.replace(",", ", ")
    while position < len(text) or not found:
        if not (match := QUANTITY.match(text, position)):
            raise ValueError("expected numbers with spaces between them, or d to discard")
        found.append((match["number"], match["unit"] or ""))
        position = match.end()
    return found


def _number(text: str) -> float:
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        point, whole = text.replace(",", "."), text.replace(",", "")
        raise ValueError(f"{text} may mean {point} or {whole}; type one of those")
    return float(text.replace(",", "."))


def _factor(unit: str, own: str) -> float:
    """From a typed unit to the term's own."""
    if unit in ("", own):
        return 1.0
    kind, size = UNITS.get(unit.lower(), (None, 1.0))
    if own not in UNITS or kind != UNITS[own][0]:
        raise ValueError(f"expected numbers in {own or 'no unit'}, found {unit!r}")
    return size / UNITS[own][1]
