"""Expanding a xacro file. Macros can expand without end, so xacro runs in a process of its own."""

import re
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree.ElementTree import Element

from ..config.error_list import shown
from ..errors import ConfigError

SECONDS = 2  # of processor time
LONGEST_CAUSE = 400  # characters of xacro's own message
MOST_ARGUMENTS = 12  # that a message lists
HOW_TO_PASS = "add {}:=VALUE to `pi2-ddp init`, or to robot.xacro_arguments in a config"
SCRIPT = Path(__file__).with_name("run_xacro.py")


def has_macros(path: Path, root: Element) -> bool:
    return path.suffix == ".xacro" or any("xacro}" in item.tag for item in root.iter())


def expand(path: Path, root: Element, arguments: tuple[str, ...]) -> bytes:
    """The URDF that a file with this `root` stands for."""
    if wrong := [argument for argument in arguments if ":=" not in argument]:
        raise ConfigError.at("robot.xacro_arguments", f"expected name:=value, found {shown(wrong)}")
    python = [sys.executable, "-X", "utf8", str(SCRIPT)]
    command = [*python, str(SECONDS), str(path.absolute()), *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode == -signal.SIGPROF:
        raise ConfigError(f"its macros take more than the limit of {SECONDS} s; run xacro yourself")
    if done.returncode:
        raise ConfigError(_explained(" ".join(done.stderr.decode(errors="replace").split()), root))
    return done.stdout


def _explained(cause: str, root: Element) -> str:
    """What to do about xacro's message."""
    if argument := re.search(r"Undefined substitution argument (\S+)", cause):
        return f"needs the xacro argument {argument[1]}: {HOW_TO_PASS.format(argument[1])}"
    if package := re.search(r"No such file or directory.*?package:/+([\w-]+)", cause):
        return (
            f"needs the package {package[1]}: clone it beside this one, "
            "or install it and source its workspace"
        )
    message = f"xacro failed: {cause[:LONGEST_CAUSE]}"
    declared = [item.get("name", "") for item in root if item.tag.endswith("xacro}arg")]
    if declared:
        more = " and more" if len(declared) > MOST_ARGUMENTS else ""
        names = ", ".join(declared[:MOST_ARGUMENTS])
        message += (
            f". It takes the arguments {names}{more}; to set one, {HOW_TO_PASS.format('NAME')}"
        )
    return message
