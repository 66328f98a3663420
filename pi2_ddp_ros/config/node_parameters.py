"""A node's parameters: settings laid over the file that `config` names, and some that are none."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import ConfigError
from .loading import find_config

NOT_SETTINGS = ("config", "out", "resume", "result", "overwrite", "use_sim_time", "joints")
ROS_PREFIXES = ("qos_overrides.", "start_type_description_service")


def settings_among(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in parameters.items()
        if name not in NOT_SETTINGS and not name.startswith(ROS_PREFIXES)
    }


def dumped_from(dump: Path, config: Any) -> Path:
    """The file that the output of `ros2 param dump` builds on.

    A dump is not whole: its paths start at that file, and no parameter can hold a nested list.
    """
    try:
        return find_config(str(config))
    except ConfigError:
        raise ConfigError(
            f"config: expected the file that these parameters are laid over, but {config} is gone",
            source=str(dump),
        ) from None
