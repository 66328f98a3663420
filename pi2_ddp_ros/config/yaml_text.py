"""YAML as people and ROS tools write it, within limits of depth and size."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import yaml
from yaml.composer import Composer

from ..errors import ConfigError

MAX_DEPTH = 16
MAX_VALUES = 20_000  # with every alias written out
# Characters that look like a space, and that YAML does not take for one.
UNSEEN = {"\t": "; indent with spaces, not tabs", "\xa0": "; retype the no-break space near there"}
_TAG = "tag:yaml.org,2002:"


class Loader(Composer, yaml.CSafeLoader):
    """libyaml's parser, for speed, under Python's composer, where the limits can be kept.

    It reads numbers as people mean them: YAML 1.1 has 1e9 as text, 010 as 8 and 1:30 as 90.
    """

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [entry for entry in entries if entry[0].endswith(("bool", "null", "merge"))]
        for first, entries in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, content: bytes | str, most_values: int) -> None:
        yaml.CSafeLoader.__init__(self, content)
        Composer.__init__(self)
        self.most_values, self.depth, self.values = most_values, 0, 0
        self.sizes: dict[int, int] = {}  # of each finished node that has an anchor

    def compose_document(self) -> Any:
        self.values, self.sizes = 0, {}
        return super().compose_document()

    def compose_node(self, parent: Any, index: Any) -> Any:
        event, before = self.peek_event(), self.values
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise ConfigError(f"is nested deeper than the limit of {MAX_DEPTH} levels")
        node = super().compose_node(parent, index)
        self.depth -= 1
        alias = isinstance(event, yaml.AliasEvent)
        # An alias to an unfinished node is endless.
        self.values += self.sizes.get(id(node), self.most_values) if alias else 1
        if self.values > self.most_values:
            raise ConfigError(
                f"has more than the limit of {self.most_values} values, aliases expanded"
            )
        if not alias and getattr(event, "anchor", None):
            self.sizes[id(node)] = self.values - before
        if not alias and isinstance(node, yaml.MappingNode):
            node.value = _merged(node.value)
        return node


Loader.add_implicit_resolver(_TAG + "int", re.compile(r"[-+]?\d{1,30}$"), "+-0123456789")
Loader.add_implicit_resolver(
    _TAG + "float",
    re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|\.inf)$|\.nan$", re.IGNORECASE),
    "+-.0123456789",
)
Loader.add_constructor(_TAG + "int", lambda _, node: int(node.value))


class XacroLoader(Loader):
    """With xacro's tags for angles. A config has none, since ROS would drop them unconverted."""


XacroLoader.add_constructor("!degrees", lambda _, node: math.radians(float(node.value)))
XacroLoader.add_constructor("!radians", lambda _, node: float(node.value))


def _merged(entries: list[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    """A mapping's keys and values, with blocks of one name joined, as ROS joins a node's."""
    by_name: dict[Any, list[tuple[Any, Any]]] = {}
    for key, value in entries:
        name = key.value if isinstance(key, yaml.ScalarNode) else key
        by_name.setdefault(name, []).append((key, value))
    if len(by_name) == len(entries):
        return entries
    return [same[0] if len(same) == 1 else _joined(same) for same in by_name.values()]


def _joined(same: list[tuple[Any, Any]]) -> tuple[Any, Any]:
    keys, blocks = zip(*same, strict=True)
    if not all(isinstance(block, yaml.MappingNode) for block in blocks):
        first, second = (key.start_mark.line + 1 for key in keys[:2])
        raise ConfigError(f"{keys[0].value} stands twice, in lines {first} and {second}")
    entries = [entry for block in blocks for entry in block.value]
    return keys[0], yaml.MappingNode(blocks[0].tag, _merged(entries), blocks[0].start_mark)


def documents(
    content: bytes | str, most_values: int = MAX_VALUES, loader: type[Loader] = Loader
) -> Iterator[Any]:
    """Each document that is not empty, of at most so many values."""
    with _explained(content):
        reader = loader(content, most_values)
        while reader.check_data():
            if (document := reader.get_data()) is not None:
                yield document


@contextmanager
def _explained(content: bytes | str) -> Iterator[None]:
    try:
        yield
    except ConfigError:
        raise
    except yaml.MarkedYAMLError as error:
        where = hint = ""
        if mark := error.problem_mark:
            where = f" in line {mark.line + 1}, column {mark.column + 1}"
            text = content if isinstance(content, str) else content.decode(errors="replace")
            nearby = "".join(text.splitlines()[max(mark.line - 1, 0) : mark.line + 1])
            hint = "".join(words for blank, words in UNSEEN.items() if blank in nearby)
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise ConfigError(f"is not valid YAML{where}: {cause}{hint}") from None
    except yaml.reader.ReaderError as error:
        raise ConfigError(f"is not UTF-8 text (byte {error.position}); save it as UTF-8") from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:  # from a !!tag
        raise ConfigError(f"is not valid YAML: {error}") from None
