"""`pi2-ddp init`: write a first config for a URDF, or for the robot that is running."""

import os
import re
import shlex
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from ..config.robot import RobotSettings
from ..control.jtc.introduction import running_arm
from ..errors import ConfigError
from ..robot.description import Description
from ..ros.process.network import require_rclpy
from ..task.starter import starter_config

LONGEST_WAIT = 3600.0  # s


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("urdf", nargs="?", help="a URDF or xacro file, or package://; default: the running robot")
    add("xacro", nargs="*", metavar="NAME:=VALUE", help="a xacro file's arguments")
    add("--tool", metavar="LINK", help="the tool's link, which also picks the arm")
    add("--controller", metavar="NAME", help="of a running robot: a controller, or its namespace")
    add("--timeout", type=float, default=10.0, metavar="SECONDS", help="to wait for it (10)")
    add("-o", "--out", type=Path, metavar="FILE", help="the config (default: ./ROBOT.yaml)")


def run(arguments: Namespace) -> None:
    if arguments.urdf is None:
        _from_robot(arguments)
    elif arguments.controller:
        raise ConfigError("--controller is for a running robot, which needs no URDF file")
    else:
        _from_file(arguments)


def _from_file(arguments: Namespace) -> None:
    settings = RobotSettings(arguments.urdf, tuple(arguments.xacro), tool=arguments.tool)
    description = Description.read(settings, Path())
    out = arguments.out or Path(description.path.name.partition(".")[0] + ".yaml")
    if not os.path.isabs(arguments.urdf) and os.path.isfile(arguments.urdf):
        relative = os.path.relpath(description.path.parent.resolve(), out.parent.resolve())
        settings = replace(settings, urdf=str(Path(relative, description.path.name)))
    text = starter_config(description, settings)
    _write_new({out: text})
    print(f"Wrote {out}:\n\n{text}\nNext: pi2-ddp learn {shlex.quote(str(out))}")


def _from_robot(arguments: Namespace) -> None:
    if not 0 < arguments.timeout <= LONGEST_WAIT:
        raise ConfigError(f"--timeout: expected 0 to {LONGEST_WAIT:g} s, found {arguments.timeout}")
    require_rclpy(otherwise="a URDF file needs none")
    from ..ros.driver.survey import survey

    print("Listening for a robot. Nothing is commanded.", flush=True)
    found, heard = survey(arguments.controller, arguments.timeout)
    description = found.description
    name = re.sub(r"[^\w-]+", "_", description.root.get("name") or "robot")[:64]
    out = arguments.out or Path(f"{name}.yaml")
    urdf = out.with_name(f"{out.name.removesuffix('.yaml')}.urdf")
    settings = RobotSettings(urdf.name, tool=arguments.tool)
    text = starter_config(description, settings, running_arm(found, heard, arguments.tool))
    _write_new({out: text, urdf: description.xml()})
    print(f"Wrote {urdf} and {out}:\n\n{text}\nNext: pi2-ddp check {shlex.quote(str(out))}")


def _write_new(files: dict[Path, str]) -> None:
    """All of them or none, and over nothing."""
    written: list[Path] = []
    try:
        for path, text in files.items():
            with path.open("x", encoding="utf-8") as file:
                written.append(path)
                file.write(text)
    except OSError as error:
        for each in written:
            each.unlink()
        if isinstance(error, FileExistsError):
            raise ConfigError(f"{path} exists already; name another file with --out") from None
        raise ConfigError(f"{path} cannot be written: {error.strerror}") from None
