"""From a ROS 2 parameter file to a flat table of dotted names."""

import os
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import ConfigError
from ..share import bundled
from .error_list import ErrorList, shown
from .files import read_bytes
from .yaml_text import MAX_VALUES, Loader, XacroLoader, documents

MAX_BYTES = 100_000
# YAML that users have for other programs, by a name at its top.
OTHER_FILES = {
    "joint_limits": "is a file of joint limits, not a config; name it in a config's "
    "robot.joint_limits, or give robot.velocity_limit and the other robot.*_limit settings",
    **dict.fromkeys(
        ("joint_trajectory", "trajectory", "points"),
        "is a trajectory, not a config; name it in a config's task.track or task.demonstration",
    ),
    "update_rate": "holds the parameters of ros2_control, and is not a config of this program; "
    "`pi2-ddp init` writes one",
}
OWN_SECTIONS = {"robot", "task"}


def find_config(name: str | Path) -> Path:
    """Return the file that a path or a bundled name stands for."""
    configs = bundled("config", ".yaml") | bundled("examples", ".yaml")
    if os.path.isfile(name):
        return Path(name)
    if str(name) in configs:
        return configs[str(name)]
    raise ConfigError(
        f"no such file; the bundled configs are {', '.join(configs)}", source=str(name)
    )


def read_settings(path: Path, *, of_another_program: bool = False) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    errors = ErrorList()
    with errors.caught():
        content = read_bytes(path, MAX_BYTES)
        tree = _parse(content, XacroLoader if of_another_program else Loader)
        if not isinstance(tree, dict):
            raise ConfigError(f"expected settings such as `task: ...`, found {shown(tree)}")
        named = list(flatten(tree))
        if not of_another_program:
            _refuse_other_files({name.partition(".")[0] for name, _ in named})
        for name, value in named:
            if settings.setdefault(name, value) is not value and settings[name] != value:
                both = f"{shown(settings[name])} and {shown(value)}"
                errors.add(name, f"expected one value, found both {both}")
    errors.raise_any(str(path))
    return settings


def _parse(content: bytes | str, loader: type[Loader] = Loader) -> Any:
    first, *others = list(islice(documents(content, MAX_VALUES, loader), 2)) or [None]
    if others:
        raise ConfigError("expected one YAML document, found another after a line of ---")
    return first


def _refuse_other_files(sections: set[str]) -> None:
    for name, what in OTHER_FILES.items():
        if name in sections and sections.isdisjoint(OWN_SECTIONS):
            raise ConfigError(what)


def parse_assignment(assignment: str) -> tuple[str, Any]:
    """Read the NAME=VALUE of a --set option."""
    name, equals, value = assignment.partition("=")
    try:
        if equals and value.strip():
            return name.strip(), _parse(value)
    except ConfigError:
        pass
    raise ConfigError(f"--set: expected NAME=VALUE with a YAML value, found {shown(assignment)}")


def flatten(tree: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield dotted names, without the node names above `ros__parameters`."""
    for key, value in tree.items():
        name = f"{prefix}{key}"
        # A term may have no settings at all.
        if isinstance(value, Mapping) and (value or name.split(".")[-2:-1] != ["terms"]):
            yield from flatten(value, f"{name}.")
        else:
            name = name.rpartition("ros__parameters.")[2]
            yield name, value.tolist() if hasattr(value, "tolist") else value
