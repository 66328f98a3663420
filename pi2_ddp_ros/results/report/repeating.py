"""What it takes to run a session again: its whole config as a file, and the commands."""

import os
import re
import shlex
from pathlib import Path
from typing import Any

import yaml

from ...config import NAMED
from ...share import bundled
from ..compatibility import names_files
from ..stored_config import code_settings

HEADING = "# Every setting that was in force, defaults included.\n"


def repeating(setup: dict[str, Any], folder: Path) -> dict[str, Any]:
    home = Path(setup["config_path"]).parent
    settings = {name: _anchored(name, value, home) for name, value in setup["settings"].items()}
    # A name that no browser changes when it saves the file, and no command takes for an option.
    stem = re.sub(r"[^\w-]+", "_", folder.name).strip("_-") or "session"
    file_name, out = f"{stem}-again.yaml", f"{stem}-again"
    code = list(code_settings(settings, home))

    if setup["simulated"] or settings.get("control.driver"):
        own_clock = settings.get("control.driver") or settings.get("sim.real_time")
        no_ros = [] if own_clock else ["--no-ros"]
        learn = ["pi2-ddp", "learn", file_name, "--out", out, *no_ros]
        play = ["pi2-ddp", "play", str(folder), *([file_name] if code else []), *no_ros]
        commands = {"Learn it again": shlex.join(learn), "Play its policy": shlex.join(play)}
    else:
        config = f"Config.load({file_name!r})"
        named = f", config={config}" if code else ""
        commands = {
            "Learn it again, in Python": f"learn({config}, plant=your_plant, out={out!r})",
            "Play its policy": f"play({str(folder)!r}, plant=your_plant{named})",
        }
    return {"file_name": file_name, "config": _yaml(settings), "commands": commands, "code": code}


def _anchored(name: str, value: Any, home: Path) -> Any:
    """With absolute paths, so that the config loads wherever it is saved."""
    if not names_files(name):
        return value
    if name == "learner.memory":  # a folder that is not beside the config is where the user was
        return [str(home / each) if os.path.exists(home / each) else each for each in value]
    is_module = name.endswith(".function") and not value.rpartition(":")[0].endswith(".py")
    is_bundled = name == "robot.urdf" and value in bundled("urdf", ".urdf")
    if not value or is_module or is_bundled or value.startswith(("package://", "~")):
        return value
    return str(home / value.removeprefix("file://"))


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.Node:
        """Quoted, unless it is one word: a config reads 1e3 as a number, which PyYAML does not."""
        style = None if text.isidentifier() or text == "/**" else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_row(self, values: list[Any]) -> yaml.Node:
        return self.represent_sequence("tag:yaml.org,2002:seq", values, flow_style=True)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_row)


def _yaml(settings: dict[str, Any]) -> str:
    tree: dict[str, Any] = {}
    for name, value in settings.items():
        section, _, key = name.partition(".")
        branch = tree.setdefault(section, {})
        if section in NAMED:
            entry, _, key = key.partition(".")
            branch = branch.setdefault(entry, {})
        branch[key] = value
    parameters = {"/**": {"ros__parameters": tree}}
    text = yaml.dump(parameters, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
    return HEADING + text
