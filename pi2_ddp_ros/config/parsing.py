"""From the values that a user gave to typed sections, with every error noted on the way."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import Field
from typing import Any

from .error_list import MAX_LISTED, ErrorList, nearest, shown
from .learner import LearnerSettings
from .moves import MoveSettings
from .registry import Registry
from .schema import REQUIRED, declared
from .terms import MAX_TERMS, TermSettings


def read_values(
    known: Mapping[str, Field[Any]], given: Mapping[str, Any], prefix: str, errors: ErrorList
) -> dict[str, Any]:
    """The typed values of one section or term."""
    values: dict[str, Any] = {}
    for key, value in given.items():
        name, _, entry = key.partition(".")
        if name not in known or bool(entry) != ("table" in known[name].metadata):
            meant = nearest(key, known) if len(errors) < MAX_LISTED else ""
            meant += ".<name>" if meant and "table" in known[meant].metadata else ""
            errors.add(f"{prefix}.{key}", f"no such setting; did you mean {prefix}.{meant}?")
            continue
        try:
            typed = known[name].metadata["kind"](value)
            values[name] = values.get(name, {}) | {entry: typed} if entry else typed
        except ValueError as expected:
            comma = isinstance(value, str) and re.search(r"\d, ?-?\d", value)
            hint = " (write decimal points, and lists in brackets)" if comma else ""
            errors.add(f"{prefix}.{key}", f"expected {expected}, found {shown(value)}{hint}")
    for name, item in known.items():
        if item.default is REQUIRED and name not in given:
            errors.add(f"{prefix}.{name}", f"is required. {item.metadata['doc']}")
    return values


def read_learner(
    given: Mapping[str, Any], registry: Registry, errors: ErrorList
) -> tuple[LearnerSettings, dict[str, Any]]:
    """The chosen learner's settings, and those of other learners that are not at their default."""
    algorithm = given.get("algorithm", LearnerSettings.algorithm)
    if not _is_one_of(algorithm, registry.learners, "learner.algorithm", errors):
        algorithm = LearnerSettings.algorithm
    section = registry.learner_settings(algorithm)
    known = declared(section)
    own = {key: value for key, value in given.items() if key in known} | {"algorithm": algorithm}
    settings = section(**read_values(known, own, "learner", errors))
    foreign = {}
    for key in [key for key in given if key not in known]:
        item = _accepting(registry.learner_fields()[key].values(), given[key])
        for value in read_values({key: item}, {key: given[key]}, "learner", errors).values():
            if value != item.default:
                foreign[key] = value
    return settings, foreign


def _accepting(declarations: Iterable[Field[Any]], value: Any) -> Field[Any]:
    """Of several learners' declarations of one name, one that takes the value, else the last."""
    for item in declarations:
        with suppress(ValueError):
            item.metadata["kind"](value)
            break
    return item


def read_terms(
    listed: dict[str, dict[str, Any]], registry: Registry, errors: ErrorList
) -> dict[str, TermSettings]:
    """The terms whose settings could all be read."""
    if len(listed) > MAX_TERMS:
        errors.add("terms", f"expected at most {MAX_TERMS}, found {len(listed)}")
        return {}
    terms = {}
    for name, given in listed.items():
        kind, before = given.setdefault("type", name), len(errors)
        if "" in given:
            errors.add(f"terms.{name}", f"expected its settings below it, found {shown(given[''])}")
        elif _is_one_of(kind, registry.terms, f"terms.{name}.type", errors):
            section = registry.term_settings(kind)
            values = read_values(declared(section), given, f"terms.{name}", errors)
            if len(errors) == before:
                terms[name] = section(**values)
    return terms


def read_moves(listed: dict[str, dict[str, Any]], errors: ErrorList) -> dict[str, MoveSettings]:
    moves = {}
    for name, given in listed.items():
        if "" in given:
            errors.add(f"moves.{name}", f"expected its settings below it, found {shown(given[''])}")
            given = {}
        values = read_values(declared(MoveSettings), given, f"moves.{name}", errors)
        moves[name] = MoveSettings(**values)
    return moves


def _is_one_of(value: Any, options: Iterable[str], setting: str, errors: ErrorList) -> bool:
    if isinstance(value, str) and value in options:
        return True
    errors.add(setting, f"expected one of {', '.join(options)}, found {shown(value)}")
    return False
