"""One typed schema, behind YAML files, --set, ROS parameters and the table in the docs."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from .control import ControlSettings
from .error_list import MAX_LISTED, ErrorList, nearest, shown
from .learner import LearnerSettings
from .loading import find_config, flatten, read_settings
from .robot import RobotSettings
from .schema import REQUIRED
from .sim import SimSettings
from .task import CostSettings, TaskSettings
from .terms import MAX_TERMS, TERMS, TermSettings, term_class

SECTIONS: dict[str, Any] = {
    "robot": RobotSettings,
    "task": TaskSettings,
    "cost": CostSettings,
    "sim": SimSettings,
    "control": ControlSettings,
    "learner": LearnerSettings,
}
SCHEMA: dict[str, Field[Any]] = {
    f"{name}.{item.name}": item for name, section in SECTIONS.items() for item in fields(section)
}
FILES = {"robot.urdf", "task.demonstration", "task.policy"}
# Two ways to say one thing: overriding either drops the other.
RIVALS = {"task.steps": "task.duration", "task.goal": "task.tool_goal"}


@dataclass(frozen=True)
class Config:
    robot: RobotSettings
    task: TaskSettings
    cost: CostSettings
    sim: SimSettings
    control: ControlSettings
    learner: LearnerSettings
    terms: dict[str, TermSettings] = field(hash=False)
    path: Path = field(compare=False)  # relative paths in the settings start at its folder

    @classmethod
    def load(cls, name: str | Path = "paper", overrides: Mapping[str, Any] | None = None) -> Config:
        """Read a ROS 2 parameter file or a bundled config, then apply overrides by dotted name."""
        path = find_config(name)
        changes = dict(flatten(overrides or {}))
        for setting in FILES & set(changes):
            # Whoever types a path on the command line may well mean the current folder.
            file = str(changes[setting])
            if os.path.exists(file) and not os.path.exists(path.parent / file):
                changes[setting] = os.path.abspath(file)
        return cls.from_settings(_overridden(read_settings(path), changes), path)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], path: Path) -> Config:
        errors = ErrorList()
        groups: dict[str, dict[str, Any]] = {section: {} for section in SECTIONS}
        listed: dict[str, dict[str, Any]] = {}
        doubtful = set()  # settings that the user meant to give, but that could not be read
        for name, value in settings.items():
            section, _, key = name.partition(".")
            if name in SCHEMA:
                groups[section][key] = value
            elif section == "terms" and key:
                term, _, key = key.partition(".")
                listed.setdefault(term, {}).update({key: value} if key or value else {})
            elif name in (*SECTIONS, "terms"):
                if value is not None:
                    errors.add(f"{name}", f"expected its settings below it, found {shown(value)}")
            elif len(errors) < MAX_LISTED:
                doubtful.add(meant := _meant(name))
                errors.add(f"{name}", f"no such setting; did you mean {meant}?")
        sections = {
            name: section(**_read(section, groups[name], name, errors))
            for name, section in SECTIONS.items()
        }
        config = cls(**sections, terms=_read_terms(listed, errors), path=path.absolute())
        if errors:
            doubtful.update(error.setting for error in errors)
            # The one call upwards: the user should hear now what else will not fit the robot.
            errors += resolve_name("pi2_ddp_ros.problem:misfits")(config, doubtful)
        errors.raise_any(str(path))
        return config

    @property
    def own_clock(self) -> bool:
        """Whether the arm runs in real time, as a driver does, rather than in lockstep."""
        return self.control.driver or self.sim.real_time

    def settings(self) -> dict[str, Any]:
        """Return every setting that has a value, by dotted name: the inverse of from_settings."""
        tree = {section: vars(getattr(self, section)) for section in SECTIONS}
        tree["terms"] = {name: vars(term) for name, term in self.terms.items()}
        return {name: value for name, value in flatten(tree) if value is not None}

    def override(self, overrides: Mapping[str, Any]) -> Config:
        """Return a changed copy. A value of None removes a setting, or a whole term."""
        return self.from_settings(_overridden(self.settings(), overrides), self.path)


def _overridden(settings: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    changes, result = dict(flatten(overrides)), dict(settings)
    for name, value in changes.items():
        for pair in RIVALS.items():
            if name in pair and value is not None:
                result = {key: kept for key, kept in result.items() if key not in pair}
    for name, value in changes.items():
        if value is None and (name in SCHEMA or name.startswith("terms.")):
            result = {k: kept for k, kept in result.items() if not f"{k}.".startswith(f"{name}.")}
        else:
            result[name] = value
    return result


def _meant(name: str) -> str:
    """The setting that a misplaced or misspelt name most likely stands for."""
    misplaced = [known for known in SCHEMA if known.partition(".")[2] == name.rpartition(".")[2]]
    return nearest(name, misplaced or SCHEMA)


def _read(section: Any, given: Mapping[str, Any], prefix: str, errors: ErrorList) -> dict[str, Any]:
    """The typed values of one section or term."""
    known = {item.name: item for item in fields(section)}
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


def _read_terms(listed: dict[str, dict[str, Any]], errors: ErrorList) -> dict[str, TermSettings]:
    if len(listed) > MAX_TERMS:
        errors.add("terms", f"expected at most {MAX_TERMS}, found {len(listed)}")
        return {}
    terms = {}
    for name, given in listed.items():
        kind, before = given.setdefault("type", name), len(errors)
        if "" in given:
            errors.add(f"terms.{name}", f"expected its settings below it, found {shown(given[''])}")
        elif not isinstance(kind, str) or kind not in TERMS:
            errors.add(
                f"terms.{name}.type", f"expected one of {', '.join(TERMS)}, found {shown(kind)}"
            )
        else:
            values = _read(term_class(kind), given, f"terms.{name}", errors)
            if len(errors) == before:
                terms[name] = term_class(kind)(**values)
    return terms
