"""The subcommands of `pi2-ddp`, and the arguments that they share."""

from argparse import ArgumentParser, Namespace

from ..config import Config
from ..config.loading import parse_assignment


def add_config_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "config", nargs="?", default="paper", help="a parameter file or a bundled name (paper)"
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="override a setting"
    )


def load_config(arguments: Namespace) -> Config:
    return Config.load(arguments.config, dict(map(parse_assignment, arguments.set)))
