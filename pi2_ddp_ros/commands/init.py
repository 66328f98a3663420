"""`pi2-ddp init`: write a first config for a URDF."""

import os
import shlex
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from ..config.robot import RobotSettings
from ..errors import ConfigError
from ..robot.description import Description
from ..task.starter import starter_config


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("urdf", help="a URDF or xacro file, or a package:// URI")
    parser.add_argument("xacro", nargs="*", metavar="NAME:=VALUE", help="a xacro file's arguments")
    parser.add_argument("--tool", metavar="LINK", help="the tool's link, which also picks the arm")
    parser.add_argument(
        "-o", "--out", type=Path, metavar="FILE", help="the config (default: ./ROBOT.yaml)"
    )


def run(arguments: Namespace) -> None:
    settings = RobotSettings(arguments.urdf, tuple(arguments.xacro), tool=arguments.tool)
    description = Description.read(settings, Path())
    out = arguments.out or Path(description.path.name.partition(".")[0] + ".yaml")
    if not os.path.isabs(arguments.urdf) and os.path.isfile(arguments.urdf):
        relative = os.path.relpath(description.path.parent.resolve(), out.parent.resolve())
        settings = replace(settings, urdf=str(Path(relative, description.path.name)))
    text = starter_config(description, settings)
    try:
        with out.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise ConfigError(f"{out} exists already; name another file with --out") from None
    except OSError as error:
        raise ConfigError(f"{out} cannot be written: {error.strerror}") from None
    print(f"Wrote {out}:\n\n{text}\nNext: pi2-ddp learn {shlex.quote(str(out))}")
