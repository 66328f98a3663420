"""Settings as ROS parameters."""

import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.context import Context
from rclpy.node import Node

from ...config import FILES, Config
from ...config.node_parameters import settings_among
from ...results.stored_config import stored_config

# Parameters that name a robot or a start are a task of their own, not changes to the default one.
OWN_TASK = {*FILES, "task.start"}


def given_parameters(name: str, context: Context) -> dict[str, Any]:
    """What --ros-args gives a node of this name, read before its namespace is decided."""
    probe = Node(
        name,
        context=context,
        enable_rosout=False,
        start_parameter_services=False,
        automatically_declare_parameters_from_overrides=True,
    )
    values = {key: item.value for key, item in probe.get_parameters_by_prefix("").items()}
    probe.destroy_node()
    return values


def load_config(parameters: dict[str, Any]) -> Config:
    overrides = settings_among(parameters)
    if parameters.get("result"):  # a server's nodes
        overrides["control.any_start"] = True
        if not parameters.get("config"):
            return stored_config(Path(parameters["result"]), overrides)
    if parameters.get("resume") and not parameters.get("config"):
        return stored_config(Path(parameters["resume"]), overrides, resuming=True)
    files = [Path(path) for option, path in pairwise(sys.argv) if option == "--params-file"]
    if files and OWN_TASK & overrides.keys() and not parameters.get("config"):
        return Config.from_settings(overrides, files[0])
    return Config.load(parameters.get("config") or "paper", overrides)


def declare_settings(node: Node, config: Config) -> None:
    """Show the settings in force to `ros2 param`, but for those that no parameter can hold."""
    _declare(node, "config", str(config.path), "The parameter file that the settings came from.")
    schema = config.schema()
    for name, value in config.settings().items():
        items = value if isinstance(value, tuple) else (value,)
        kinds = {type(item) for item in items}
        if name in schema and len(kinds) == 1 and kinds <= {bool, int, float, str}:
            _declare(node, name, value, schema[name].metadata["doc"])


def _declare(node: Node, name: str, value: Any, doc: str) -> None:
    descriptor = ParameterDescriptor(description=doc, read_only=True)
    node.declare_parameter(name, value, descriptor, ignore_override=True)
