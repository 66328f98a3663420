"""Prints docs/settings.md: `python -m pi2_ddp_ros.config.manual > docs/settings.md`."""

import json
from dataclasses import fields
from typing import Any

from . import SECTIONS
from .schema import REQUIRED
from .terms import TERMS, term_class

INTRODUCTION = """\
# Settings

<!-- Generated from the schema: python -m pi2_ddp_ros.config.manual > docs/settings.md -->

Each setting can stand in a config, follow `--set NAME=VALUE`, or be a ROS parameter. Units are SI
and angles are radians. A per-joint list follows `robot.joints`, and one number stands for all.
`--set NAME=null` removes a setting, or a whole term. [Describing a task](tasks.md) shows the
settings in use, and the limits on their size.
"""
TERMS_INTRODUCTION = """\
## terms

A [cost term](costs.md) has its settings under `terms.<name>`, for a name of your choice.
`terms.<name>.type` is one of the types below; it may be left out if the name is the type.
"""
HEADING = "| setting | default | meaning |\n| --- | --- | --- |\n"


def manual() -> str:
    parts = [INTRODUCTION]
    for name, section in SECTIONS.items():
        parts.append(f"## {name}\n\n{_table(section, f'{name}.')}")
    parts.append(TERMS_INTRODUCTION)
    for name in TERMS:
        term = term_class(name)
        summary = " ".join((term.__doc__ or "").split())
        parts.append(f"### {name}\n\n{summary}\n\n{_table(term, '')}".rstrip() + "\n")
    return "\n".join(parts)


def _table(section: Any, prefix: str) -> str:
    rows = []
    for item in fields(section):
        if not prefix and item.name == "type":
            continue
        name, default = prefix + item.name, ""
        if "table" in item.metadata:
            name += ".<name>"
        elif item.default is REQUIRED:
            default = "required"
        elif item.default not in (None, ()):
            default = "`" + json.dumps(item.default).replace('"', "") + "`"
        meaning = item.metadata["doc"].replace("|", "\\|")
        if options := getattr(item.metadata["kind"], "options", ()):
            meaning += " One of " + ", ".join(f"`{option}`" for option in options) + "."
        rows.append(f"| `{name}` | {default} | {meaning} |\n")
    return HEADING + "".join(rows) if rows else ""


if __name__ == "__main__":
    print(manual(), end="")
