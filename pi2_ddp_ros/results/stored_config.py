"""The config that a result folder holds, for playing or resuming without naming one."""

import logging
import os
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ..config import Config
from ..config.loading import flatten
from ..errors import ConfigError
from ..robot.description import is_xacro
from .compatibility import ADJUSTABLE, ADVICE, changes, names_files
from .journal import Journal
from .setup_record import file_settings


def stored_config(
    folder: str | Path, overrides: Mapping[str, Any] | None = None, *, resuming: bool = False
) -> Config:
    """The config with which the session in this folder last ran, unless that would run code."""
    setup = Journal(folder).read().setup
    relocate = partial(_relocated, folder=Path(folder).resolve(), former=setup.get("folder"))
    path = Path(relocate(setup["config_path"]))
    settings = dict(flatten(setup["settings"]))
    for name in filter(names_files, settings):
        value = settings[name]
        settings[name] = list(map(relocate, value)) if isinstance(value, list) else relocate(value)

    then, now = setup["config_file"] or {}, file_settings(path)
    if now is None:
        now = then
    # Whoever made the folder chose this file too, so it is trusted no more than the folder.
    if code := sorted({*code_settings(settings, path.parent), *code_settings(now, path.parent)}):
        raise ConfigError(
            f"its session's config runs code ({', '.join(code)}), and code runs only from a config "
            f"that you name. If you trust {path}, name it as well as the folder, with the "
            "overrides that the session had",
            source=str(folder),
        )

    edits = {name: now[name] for name in ADJUSTABLE & now.keys() if now[name] != then.get(name)}
    config = Config.from_settings(settings | edits, path).override(overrides or {})
    # Going on in silence would ignore the edit, which may have been a tighter limit.
    if changed := changes(then, now):
        news = f"{path} has changed since the session ({'; '.join(changed)})"
        if resuming or config.control.driver:
            raise ConfigError(f"{news}. {ADVICE if resuming else 'Undo that, or name the config'}")
        logging.getLogger(__name__).warning("%s. The session's own settings are used.", news)
    return config


def code_settings(settings: Mapping[str, Any], folder: Path) -> Iterator[str]:
    """The settings that make a config run code; `folder` is where its relative paths start."""
    for name, value in settings.items():
        python = name.startswith("terms.") and name.endswith(".function")
        program = name.startswith("control.") and name.endswith("_command") and value
        if python or program or (name == "robot.urdf" and is_xacro(str(value), folder)):
            yield name


def _relocated(name: Any, folder: Path, former: str | None) -> Any:
    """Where an absolute path leads now that the result folder, once `former`, may have moved."""
    if not isinstance(name, str) or not os.path.isabs(name):
        return name
    if former is None:
        # Journals that do not say where they were: look for the path's end round the folder.
        parts = Path(name).parts
        tails = (Path(*parts[first:]) for first in range(1, len(parts)))
        nearby = (str(above / tail) for tail in tails for above in (folder, *folder.parents))
        return name if os.path.exists(name) else next(filter(os.path.exists, nearby), name)
    moved_along = os.path.normpath(folder / os.path.relpath(os.path.realpath(name), former))
    if str(folder) == former or (os.path.exists(name) and not os.path.exists(moved_along)):
        return name
    return moved_along if os.path.exists(os.path.dirname(moved_along)) else name
