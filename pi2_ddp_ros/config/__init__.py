"""One typed schema, behind YAML files, --set, ROS parameters and the table in the docs."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import Field, dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from .control import ControlSettings
from .error_list import MAX_LISTED, ErrorList, nearest, shown
from .learner import LearnerSettings
from .loading import find_config, flatten, read_settings
from .moves import MoveSettings, check_sequence
from .node_parameters import dumped_from, settings_among
from .parsing import read_learner, read_moves, read_terms, read_values
from .registry import Registry
from .robot import RobotSettings
from .schema import declared
from .sim import SimSettings
from .task import CostSettings, TaskSettings
from .terms import TermSettings

SECTIONS: dict[str, Any] = {
    "robot": RobotSettings,
    "task": TaskSettings,
    "cost": CostSettings,
    "sim": SimSettings,
    "control": ControlSettings,
    "learner": LearnerSettings,
}
# The settings that every config has, whatever its learner and its terms.
COMMON = [f"{name}.{key}" for name, section in SECTIONS.items() for key in declared(section)]
FILES = {
    "robot.urdf",
    "robot.joint_limits",
    "task.demonstration",
    "task.track",
    "task.policy",
    "sim.scene",
}
NAMED = ("terms", "moves")  # the sections whose entries have names of the user's choice
# Two ways to say one thing: overriding either drops the other.
RIVALS = {"task.steps": "task.duration", "task.goal": "task.tool_goal"}


@dataclass(frozen=True)
class Config:
    registry: ClassVar[Registry]

    robot: RobotSettings
    task: TaskSettings
    cost: CostSettings
    sim: SimSettings
    control: ControlSettings
    learner: LearnerSettings  # of the class that the chosen learner declares
    other_learners: dict[str, Any] = field(hash=False)  # kept, in case the algorithm is overridden
    terms: dict[str, TermSettings] = field(hash=False)
    path: Path = field(compare=False)  # relative paths in the settings start at its folder
    moves: dict[str, MoveSettings] = field(default_factory=dict, hash=False)

    @classmethod
    def load(cls, name: str | Path = "paper", overrides: Mapping[str, Any] | None = None) -> Config:
        """Read a ROS 2 parameter file or a bundled config, then apply overrides by dotted name."""
        path = find_config(name)
        settings = read_settings(path)
        if "config" in settings:
            path = dumped_from(path, settings["config"])
            settings = _overridden(settings_among(read_settings(path)), settings_among(settings))
        changes = dict(flatten(overrides or {}))
        for setting in FILES & set(changes):
            # Whoever types a path on the command line may well mean the current folder.
            file = str(changes[setting])
            if os.path.exists(file) and not os.path.exists(path.parent / file):
                changes[setting] = os.path.abspath(file)
        return cls.from_settings(_overridden(settings, changes), path)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], path: Path) -> Config:
        errors = ErrorList()
        groups: dict[str, dict[str, Any]] = {section: {} for section in SECTIONS}
        listed: dict[str, dict[str, dict[str, Any]]] = {section: {} for section in NAMED}
        unread = set()  # settings that the user meant to give, but that could not be read
        for name, value in settings.items():
            section, _, key = name.partition(".")
            if _is_setting(name):
                groups[section][key] = value
            elif section in NAMED and key:
                entry, _, key = key.partition(".")
                listed[section].setdefault(entry, {}).update({key: value} if key or value else {})
            elif name in (*SECTIONS, *NAMED):
                if value is not None:
                    errors.add(name, f"expected its settings below it, found {shown(value)}")
            elif len(errors) < MAX_LISTED:
                unread.add(meant := _meant(name))
                errors.add(name, f"no such setting; did you mean {meant}?")
        learner, foreign = read_learner(groups.pop("learner"), cls.registry, errors)
        sections = {
            name: SECTIONS[name](**read_values(declared(SECTIONS[name]), given, name, errors))
            for name, given in groups.items()
        }
        terms = read_terms(listed["terms"], cls.registry, errors)
        moves = read_moves(listed["moves"], errors)
        if not errors:
            check_sequence(sections["task"], moves, list(terms), errors)
        config = cls(
            **sections,
            learner=learner,
            other_learners=foreign,
            terms=terms,
            path=path.absolute(),
            moves=moves,
        )
        if errors and not (moves or config.task.sequence):
            # The user should hear now what else will not fit the robot.
            unread.update(error.setting for error in errors)
            errors += cls.registry.misfits(config, unread)
        errors.raise_any(str(path))
        return config

    @property
    def own_clock(self) -> bool:
        """Whether the arm runs in real time, as a driver does, rather than in lockstep."""
        return self.control.driver or self.sim.real_time

    def sections(self) -> dict[str, Any]:
        """Each section, term and move, by the prefix of its settings."""
        terms = {f"terms.{name}": term for name, term in self.terms.items()}
        moves = {f"moves.{name}": move for name, move in self.moves.items()}
        return {name: getattr(self, name) for name in SECTIONS} | terms | moves

    def schema(self) -> dict[str, Field[Any]]:
        """The declaration of each setting of this config's sections, learner and terms."""
        return {
            f"{prefix}.{key}": item
            for prefix, section in self.sections().items()
            for key, item in declared(section).items()
        }

    def settings(self) -> dict[str, Any]:
        """Return every setting that has a value, by dotted name: the inverse of from_settings."""
        tree = {
            prefix: {key: getattr(section, key) for key in declared(section)}
            for prefix, section in self.sections().items()
        }
        tree["learner"] |= self.other_learners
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
        if value is None and (_is_setting(name) or name.startswith(("terms.", "moves."))):
            result = {k: kept for k, kept in result.items() if not f"{k}.".startswith(f"{name}.")}
        else:
            result[name] = value
    return result


def _is_setting(name: str) -> bool:
    section, _, key = name.partition(".")
    return name in COMMON or (section == "learner" and key in Config.registry.learner_fields())


def _meant(name: str) -> str:
    """The setting that a misplaced or misspelt name most likely stands for."""
    known = [*COMMON, *(f"learner.{key}" for key in Config.registry.learner_fields())]
    misplaced = [each for each in known if each.partition(".")[2] == name.rpartition(".")[2]]
    return nearest(name, misplaced or known)
