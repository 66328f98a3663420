"""From a ROS 2 parameter file to a flat table of dotted names."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from ..errors import ConfigError
from ..share import bundled


def find_config(name: str | Path) -> Path:
    """Return the file that a path or a bundled name stands for."""
    configs = bundled("config", ".yaml")
    if Path(name).is_file():
        return Path(name)
    if str(name) in configs:
        return configs[str(name)]
    raise ConfigError(
        f"no such file; the bundled configs are {', '.join(configs)}", source=str(name)
    )


def read_settings(path: Path) -> dict[str, Any]:
    try:
        tree = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise ConfigError(f"cannot be read: {error}", source=str(path)) from None
    if not isinstance(tree, dict):
        raise ConfigError("expected a mapping of settings", source=str(path))
    return dict(flatten(tree))


def parse_assignment(assignment: str) -> tuple[str, Any]:
    """Read the NAME=VALUE of a --set option."""
    name, equals, value = assignment.partition("=")
    try:
        if equals:
            return name.strip(), yaml.safe_load(value)
    except yaml.YAMLError:
        pass
    raise ConfigError(f"--set: expected NAME=VALUE with a YAML value, found {assignment!r}")


def flatten(tree: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield dotted names, without the node names above `ros__parameters`."""
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from flatten(value, "" if key == "ros__parameters" else f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value.tolist() if hasattr(value, "tolist") else value
