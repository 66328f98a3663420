"""What comes before ROS starts: keeping a simulated session away from real arms."""

import os
import secrets
from collections.abc import Mapping
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from ...errors import ConfigError

# Of simulated nodes that are started one by one, and so cannot agree on a fresh name.
SIMULATION_NAMESPACE = "/pi2_ddp_sim"
PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
DISCOVERY_VARIABLES = (
    *PROFILE_VARIABLES,
    "CYCLONEDDS_URI",
    "ROS_AUTOMATIC_DISCOVERY_RANGE",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
)


def require_rclpy() -> None:
    if find_spec("rclpy") is None:
        raise ConfigError(
            "ROS 2 was not found (there is no rclpy). Source your ROS installation, or run "
            "`pip install '.[ros]'` in the checkout; a simulation also runs with --no-ros"
        )


def fresh_namespace() -> str:
    return f"{SIMULATION_NAMESPACE}_{secrets.token_hex(3)}"


def local_discovery(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that keep ROS on this machine; none where the user has made a choice."""
    if any(environment.get(name) for name in DISCOVERY_VARIABLES):
        return {}
    if "fastrtps" not in environment.get("RMW_IMPLEMENTATION", "rmw_fastrtps_cpp"):
        return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    profile = str(Path(__file__).parent.with_name("loopback.xml"))
    # Kilted renamed the variable, and warns of the old name.
    variables = PROFILE_VARIABLES[:1] if _kilted_or_later() else PROFILE_VARIABLES
    return dict.fromkeys(variables, profile) | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT"}


def _kilted_or_later() -> bool:
    try:
        return int(metadata.version("rclpy").partition(".")[0]) >= 9
    except metadata.PackageNotFoundError:
        return False


def stay_local() -> None:
    """Call before ROS starts; child processes inherit the effect."""
    os.environ.update(local_discovery(os.environ))
