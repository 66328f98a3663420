"""`pi2-ddp learn`: one learning session, over ROS or without."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..config import Config
from ..config.loading import parse_assignment
from ..results.output import Output
from ..results.stored_config import stored_config
from ..ros.process.network import require_rclpy
from ..session import OnBatch, Result, learn, narrate
from . import add_config_arguments


def add_arguments(parser: ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.set_defaults(config=None)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="where to save (a new folder under results/)"
    )
    parser.add_argument("--no-ros", action="store_true", help="learn in this process, without ROS")
    earlier = parser.add_mutually_exclusive_group()
    earlier.add_argument("--resume", type=Path, metavar="DIR", help="go on with the session there")
    earlier.add_argument("--overwrite", action="store_true", help="replace the results in --out")


def run(arguments: Namespace) -> None:
    config = _config(arguments)
    output = Output.chosen(config, arguments.out, arguments.resume, arguments.overwrite)
    narrate(config, output, learn if arguments.no_ros else learn_over_ros, arguments.set)


def _config(arguments: Namespace) -> Config:
    overrides = dict(map(parse_assignment, arguments.set))
    if arguments.resume and arguments.config is None:
        return stored_config(arguments.resume, overrides, resuming=True)
    return Config.load(arguments.config or "paper", overrides)


def learn_over_ros(config: Config, out: Output, on_batch: OnBatch) -> Result:
    require_rclpy()
    from ..ros import local

    return local.learn(config, out, on_batch=on_batch)
