"""One typed schema, behind YAML files, --set, ROS parameters and the table in the docs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ..errors import ConfigError
from .control import ControlSettings
from .learner import LearnerSettings
from .loading import find_config, flatten, read_settings
from .robot import RobotSettings
from .sim import SimSettings
from .task import CostSettings, TaskSettings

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


@dataclass(frozen=True)
class Config:
    robot: RobotSettings
    task: TaskSettings
    cost: CostSettings
    sim: SimSettings
    control: ControlSettings
    learner: LearnerSettings
    path: Path = field(compare=False)  # relative paths in the settings start at its folder

    @classmethod
    def load(cls, name: str | Path = "paper", overrides: Mapping[str, Any] | None = None) -> Config:
        """Read a ROS 2 parameter file or a bundled config, then apply overrides by dotted name."""
        path = find_config(name)
        return cls.from_settings(read_settings(path) | dict(flatten(overrides or {})), path)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], path: Path) -> Config:
        values: dict[str, dict[str, Any]] = {section: {} for section in SECTIONS}
        problems = []
        for name, value in settings.items():
            if name not in SCHEMA:
                nearest = get_close_matches(name, SCHEMA, n=1, cutoff=0)[0]
                problems.append(f"{name}: no such setting; did you mean {nearest}?")
                continue
            section, key = name.split(".", 1)
            try:
                values[section][key] = SCHEMA[name].metadata["kind"](value)
            except ValueError as expected:
                problems.append(f"{name}: expected {expected}, found {value!r}")
        if problems:
            raise ConfigError(*problems, source=str(path))
        sections = {name: section(**values[name]) for name, section in SECTIONS.items()}
        return cls(**sections, path=path.absolute())

    def settings(self) -> dict[str, Any]:
        """Return every setting that has a value, by dotted name: the inverse of from_settings."""
        values = {
            f"{section}.{name}": value
            for section in SECTIONS
            for name, value in vars(getattr(self, section)).items()
        }
        return {name: value for name, value in values.items() if value is not None}

    def override(self, overrides: Mapping[str, Any]) -> Config:
        return self.from_settings(self.settings() | dict(flatten(overrides)), self.path)
