"""What a study file says: its variants, its seeds and its figures."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from ..config import Config
from ..config.error_list import ErrorList, nearest, shown
from ..config.loading import flatten, read_settings
from ..config.schema import Kind, choice, integer, names, number, text
from ..config.unused import changed_settings, unused_settings, warn_of_unused
from ..errors import ConfigError
from ..session import Session
from ..share import bundled

MAX_VARIANTS, MAX_SEEDS = 200, 1000


def _entries(value: Any) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(v, dict) and "name" in v for v in value):
        raise ValueError("a list whose every entry has a name")
    if len({str(entry["name"]) for entry in value}) < len(value):
        raise ValueError("each name once")
    return [dict(flatten(entry)) for entry in value]


def _values(value: Any) -> list[Any]:
    if not isinstance(value, list) or not value or len(set(map(str, value))) < len(value):
        raise ValueError("a list of different values in brackets")
    return value


def _file_name(value: Any) -> str:
    if not re.fullmatch(r"\w[\w-]{0,60}", str(value)):
        raise ValueError("letters, digits, - and _")
    return str(value)


STUDY_KEYS: dict[str, Kind] = {
    "config": text,
    "seeds": integer(1, MAX_SEEDS),
    "optimum": number(0, above=True),
    "target": number(),
    "variants": _entries,
    "figures": _entries,
}
FIGURE_KEYS: dict[str, Kind] = {
    "name": _file_name,
    "kind": choice("curves", "halves", "poses", "snapshots", "motion"),
    "title": text,
    "y": choice("cost", "best_cost", "kept_cost", "lambda_exp", "kl_step", "sigma"),
    "variants": names,
}


@dataclass(frozen=True)
class Variant:
    name: str
    changes: dict[str, Any]  # what sets it apart from the others
    config: Config


@dataclass(frozen=True)
class Figure:
    name: str
    kind: str = "curves"
    title: str = ""
    y: str = "best_cost"
    variants: tuple[str, ...] = ()  # default: all


@dataclass(frozen=True)
class Study:
    name: str
    variants: list[Variant]
    seeds: int  # counted up from each variant's learner.seed
    optimum: float | None  # J*; if given, summaries and figures show multiples of it
    target: float | None  # summaries count the rollouts until the cost, as shown, is this low
    figures: list[Figure]

    @classmethod
    def load(cls, name: str | Path, overrides: Mapping[str, Any] | None = None) -> Study:
        """Read a study file or a bundled study, with overrides such as `set.learner.beta`."""
        studies = bundled("config/studies", ".yaml")
        path = Path(name) if Path(name).is_file() else studies.get(str(name))
        if path is None:
            listed = ", ".join(studies)
            raise ConfigError(f"no such file; the bundled studies are {listed}", source=str(name))
        return cls.from_settings(read_settings(path) | dict(overrides or {}), path)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], path: Path) -> Study:
        """Check all of a study before any of it runs. Its config is looked for beside `path`."""
        errors = ErrorList()
        common, grid = _below("set.", settings), _below("grid.", settings)
        own = {k: v for k, v in settings.items() if not k.startswith(("set.", "grid."))}
        given = _read(own, STUDY_KEYS, "", errors)
        grid = _read(grid, dict.fromkeys(grid, _values), "grid.", errors)
        figures = [
            _read(entry, FIGURE_KEYS, "figures: ", errors)
            for entry in given.get("figures", [{"name": "curves"}])
        ]
        listed = given.get("variants") or [{"name": ""}]
        if (count := len(listed) * prod(map(len, grid.values()))) > MAX_VARIANTS:
            errors.add("grid", f"expected at most {MAX_VARIANTS} variants, found {count}")
        errors.raise_any(str(path))

        config, seeds = given.get("config", "paper"), given.get("seeds", 10)
        beside = path.parent / config
        config = beside if beside != path and beside.is_file() else config
        variants = []
        for entry, values in product(listed, product(*grid.values())):
            point = dict(zip(grid, values, strict=True))
            words = [str(entry["name"]), *(_label(*item) for item in point.items())]
            name = " ".join(words).strip() or "default"
            changes = {key: value for key, value in entry.items() if key != "name"} | point
            with errors.caught():
                variants.append(Variant(name, changes, _runnable(config, common | changes, seeds)))
        errors.raise_any(str(path))

        warn_of_unused(_unused_by_all(variants))
        known = [variant.name for variant in variants]
        for figure in figures:
            # With a grid, a figure's variant stands for all of its points.
            wanted = figure.get("variants", ())
            points = len(known) // len(listed)
            families = {
                str(entry["name"]): known[i * points : (i + 1) * points]
                for i, entry in enumerate(listed)
            } | {name: [name] for name in known}
            for name in set(wanted) - set(families):
                meant = nearest(name, known)
                errors.add("figures", f"no variant is named {name}; did you mean {meant}?")
            figure["variants"] = tuple(n for name in wanted for n in families.get(name, ()))
        errors.raise_any(str(path))
        optimum, target = given.get("optimum"), given.get("target")
        return cls(path.stem, variants, seeds, optimum, target, [Figure(**f) for f in figures])


def _unused_by_all(variants: list[Variant]) -> dict[str, str]:
    """The settings that apply to none of the variants that have them."""
    unused: dict[str, str] = {}
    used: set[str] = set()
    for variant in variants:
        own = unused_settings(variant.config)
        used |= changed_settings(variant.config) - own.keys()
        unused |= own
    return {name: why for name, why in unused.items() if name not in used}


def _below(prefix: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    return {k.removeprefix(prefix): v for k, v in settings.items() if k.startswith(prefix)}


def _label(setting: str, value: Any) -> str:
    return f"{setting.removeprefix('learner.')}={f'{value:g}' if type(value) is float else value}"


def _read(
    given: Mapping[str, Any], kinds: Mapping[str, Kind], prefix: str, errors: ErrorList
) -> dict[str, Any]:
    values = {}
    for key, value in given.items():
        if key not in kinds:
            keys = ", ".join(kinds if prefix else [*kinds, "set", "grid"])
            errors.add(f"{prefix}{key}", f"expected one of the keys {keys}")
            continue
        try:
            values[key] = kinds[key](value)
        except ValueError as expected:
            errors.add(f"{prefix}{key}", f"expected {expected}, found {shown(value)}")
    return values


def _runnable(name: str | Path, changes: Mapping[str, Any], seeds: int) -> Config:
    config = Config.load(name, changes)
    learner = config.learner
    config.override({"learner.seed": learner.seed + seeds - 1})
    if Session(config, simulated=True).problem.measured or config.own_clock or config.sim.scene:
        raise ConfigError(
            "a study runs on the built-in simulator alone, so it cannot use control.driver, "
            "sim.real_time, sim.scene, an outcome or a measured cost"
        )
    if config.task.is_skill:
        raise ConfigError(
            "a study compares the costs of one motion, so it cannot use task.goal_region or "
            "task.sequence"
        )
    return config
