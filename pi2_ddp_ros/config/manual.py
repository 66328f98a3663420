"""Prints docs/settings.md: `python -m pi2_ddp_ros.config.manual > docs/settings.md`."""

import json
from collections.abc import Iterable
from dataclasses import Field
from typing import Any

from . import SECTIONS, Config
from .moves import MoveSettings
from .schema import REQUIRED, choice, declared, some_of

INTRODUCTION = """\
# Settings

<!-- Generated from the schema: python -m pi2_ddp_ros.config.manual > docs/settings.md -->

Each setting can stand in a config, follow `--set NAME=VALUE`, or be a ROS parameter. Units are SI
and angles are radians. A per-joint list follows `robot.joints`, and one number stands for all.
`--set NAME=null` removes a setting, or a whole term. [Describing a task](tasks.md) shows the
settings in use, and the limits on their size. A setting that you change, but that cannot apply,
gets [a warning](tasks.md#settings-that-do-not-apply).
"""
LEARNERS_INTRODUCTION = """\
### Each learner's own

`learner.algorithm` is one of {}.
"""
LEARNERS_HEADING = "| setting | default | meaning | serves |\n| --- | --- | --- | --- |\n"
TERMS_INTRODUCTION = """\
## terms

A [cost term](costs.md) has its settings under `terms.<name>`, for a name of your choice.
`terms.<name>.type` is one of the types below; it may be left out if the name is the type.
"""
MOVES_INTRODUCTION = """\
## moves

Each move of a [sequence](skills.md#a-sequence) has its settings under `moves.<name>`.
"""
HEADING = "| setting | default | meaning |\n| --- | --- | --- |\n"


def manual() -> str:
    parts = [INTRODUCTION]
    for name, section in SECTIONS.items():
        rows = [_row(f"{name}.{key}", item) for key, item in declared(section).items()]
        parts.append(f"## {name}\n\n{HEADING}{''.join(rows)}")
    rows = [_row(key, item) for key, item in declared(MoveSettings).items()]
    parts += [_learners(), MOVES_INTRODUCTION, HEADING + "".join(rows), TERMS_INTRODUCTION]
    for name in Config.registry.terms:
        term = Config.registry.term_settings(name)
        summary = " ".join((term.__doc__ or "").split())
        rows = [_row(key, item) for key, item in declared(term).items() if key != "type"]
        table = f"\n{HEADING}{''.join(rows)}" if rows else ""
        parts.append(f"### {name}\n\n{summary}\n{table}")
    return "\n".join(parts)


def _learners() -> str:
    """The settings that only some learners have; a row for each meaning of a name."""
    rows, common = [], declared(SECTIONS["learner"])
    for key, by_learner in Config.registry.learner_fields().items():
        if key in common:
            continue
        for item in dict.fromkeys(by_learner.values()):
            served = _listed(learner for learner, own in by_learner.items() if own is item)
            rows.append(_row(f"learner.{key}", item, served))
    introduction = LEARNERS_INTRODUCTION.format(_listed(Config.registry.learners))
    return f"{introduction}\n{LEARNERS_HEADING}{''.join(rows)}"


def _row(name: str, item: Field[Any], *more: str) -> str:
    default, kind = "", item.metadata["kind"]
    if "table" in item.metadata:
        name += ".<name>"
    elif item.default is REQUIRED:
        default = "required"
    elif item.default not in (None, ()):
        default = "`" + json.dumps(item.default).replace('"', "") + "`"
    meaning = item.metadata["doc"].replace("|", "\\|")
    if isinstance(kind, choice):
        meaning += f" One of {_listed(kind.options)}."
    if isinstance(kind, some_of):
        meaning += f" Any of {_listed(kind.allowed)}."
    return "| " + " | ".join([f"`{name}`", default, meaning, *more]) + " |\n"


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


if __name__ == "__main__":
    print(manual(), end="")
