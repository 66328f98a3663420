"""From a ROS 2 parameter file to a flat table of dotted names."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import yaml

from ..errors import ConfigError
from ..share import bundled
from .error_list import ErrorList, shown
from .files import read_bytes

MAX_BYTES = 100_000
MAX_DEPTH = 16
MAX_VALUES = 20_000  # with every alias written out
_TAG = "tag:yaml.org,2002:"


class _Loader(yaml.SafeLoader):
    """Reads numbers as people mean them: YAML 1.1 has 1e9 as text, 010 as 8 and 1:30 as 90."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [entry for entry in entries if entry[0].endswith(("bool", "null", "merge"))]
        for first, entries in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, stream: Any) -> None:
        super().__init__(stream)
        self.depth = self.values = 0
        self.sizes: dict[int, int] = {}  # of each finished node

    def compose_node(self, parent: Any, index: Any) -> Any:
        alias, before = self.check_event(yaml.AliasEvent), self.values
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise ConfigError(f"is nested deeper than the limit of {MAX_DEPTH} levels")
        node = super().compose_node(parent, index)
        self.depth -= 1
        # An alias to an unfinished node is endless.
        self.values += self.sizes.get(id(node), MAX_VALUES) if alias else 1
        if self.values > MAX_VALUES:
            raise ConfigError(f"has more than the limit of {MAX_VALUES} values, aliases expanded")
        if not alias:
            self.sizes[id(node)] = self.values - before
            if isinstance(node, yaml.MappingNode):
                _refuse_repeated_keys(node)
        return node


_Loader.add_implicit_resolver(_TAG + "int", re.compile(r"[-+]?\d{1,30}$"), "+-0123456789")
_Loader.add_implicit_resolver(
    _TAG + "float",
    re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|\.inf)$|\.nan$", re.IGNORECASE),
    "+-.0123456789",
)
_Loader.add_constructor(_TAG + "int", lambda _, node: int(node.value))


def _refuse_repeated_keys(node: yaml.MappingNode) -> None:
    lines: dict[str, int] = {}
    for key, _ in node.value:
        if isinstance(key, yaml.ScalarNode):
            line = key.start_mark.line + 1
            if key.value in lines:
                raise ConfigError(
                    f"{key.value} stands twice, in lines {lines[key.value]} and {line}"
                )
            lines[key.value] = line


def _parse(content: bytes | str) -> Any:
    stream = io.BytesIO(content) if isinstance(content, bytes) else content
    try:
        return yaml.load(stream, _Loader)
    except ConfigError:
        raise
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        where = f" in line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        hint = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise ConfigError(f"is not valid YAML{where}: {cause}{hint}") from None
    except yaml.reader.ReaderError as error:
        raise ConfigError(f"is not UTF-8 text (byte {error.position}); save it as UTF-8") from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:  # from a !!tag
        raise ConfigError(f"is not valid YAML: {error}") from None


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


def read_settings(path: Path) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    errors = ErrorList()
    with errors.caught():
        tree = _parse(read_bytes(path, MAX_BYTES))
        if not isinstance(tree, dict):
            raise ConfigError(f"expected settings such as `task: ...`, found {shown(tree)}")
        for name, value in flatten(tree):
            if settings.setdefault(name, value) is not value and settings[name] != value:
                both = f"{shown(settings[name])} and {shown(value)}"
                errors.add(name, f"expected one value, found both {both}")
    errors.raise_any(str(path))
    return settings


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
