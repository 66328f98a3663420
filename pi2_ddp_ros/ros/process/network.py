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
RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
# Each of these can lead to other machines, or belongs with a profile that does. A sourced ROS sets
# some by itself, and whoever has an arm has set others to reach it: none is meant for a simulation.
WAYS_OUT = (
    *PROFILE_VARIABLES,
    "FASTDDS_ENVIRONMENT_FILE",
    "RMW_FASTRTPS_USE_QOS_FROM_XML",
    "ROS2_EASY_MODE",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
    "ROS_SUPER_CLIENT",
    "ZENOH_SESSION_CONFIG_URI",
)
CYCLONE_LOOPBACK = (
    "<CycloneDDS><Domain><General><AllowMulticast>false</AllowMulticast>"
    '<Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces></General>'
    "<Discovery><ParticipantIndex>auto</ParticipantIndex>"
    "<MaxAutoParticipantIndex>40</MaxAutoParticipantIndex>"
    '<Peers><Peer address="127.0.0.1"/></Peers></Discovery></Domain></CycloneDDS>'
)
# A router may be linked to the arm's, so the nodes find each other without one, and on another
# port than the 7446 at which a router may scout.
ZENOH_LOOPBACK = (
    "connect/endpoints=[]",
    'listen/endpoints=["tcp/127.0.0.1:0"]',
    "scouting/multicast/enabled=true",
    'scouting/multicast/interface="lo"',
    'scouting/multicast/address="224.0.0.224:7456"',
)


def require_rclpy(otherwise: str = "a simulation also runs with --no-ros") -> None:
    if find_spec("rclpy") is None:
        raise ConfigError(
            "ROS 2 was not found (there is no rclpy). Source your ROS installation, or run "
            f"`pip install '.[ros]'` in the checkout; {otherwise}"
        )


def fresh_namespace() -> str:
    return f"{SIMULATION_NAMESPACE}_{secrets.token_hex(3)}"


def environment_in(namespace: str) -> dict[str, str]:
    """For a node that a launch file starts. A namespace of the user's is one that others join."""
    fresh = namespace.startswith(f"{SIMULATION_NAMESPACE}_")
    return local_environment(os.environ) if fresh else dict(os.environ)


def local_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """This environment, but one in which ROS stays on the loopback address with any middleware."""
    local = {name: value for name, value in environment.items() if name not in WAYS_OUT}
    # Kilted renamed the variable, and warns of the old name.
    for name in PROFILE_VARIABLES[:1] if _kilted_or_later() else PROFILE_VARIABLES:
        local[name] = str(Path(__file__).parent.with_name("loopback.xml"))
    local["SKIP_DEFAULT_XML_FILE"] = "1"  # Fast DDS's profiles in the current folder
    local["CYCLONEDDS_URI"] = CYCLONE_LOOPBACK
    local["ZENOH_CONFIG_OVERRIDE"] = ";".join(ZENOH_LOOPBACK)
    local["ZENOH_ROUTER_CHECK_ATTEMPTS"] = "-1"  # none
    middleware = local.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp"
    if middleware.startswith(("rmw_fastrtps", "rmw_cyclonedds", "rmw_zenoh")):
        local[RANGE] = "SYSTEM_DEFAULT"  # leaves it to the settings above, as Humble always does
    else:
        local |= {RANGE: "LOCALHOST", "ROS_LOCALHOST_ONLY": "1"}
    if environment.get(RANGE) == "OFF":
        local[RANGE] = "OFF"
    return local


def _kilted_or_later() -> bool:
    try:
        return int(metadata.version("rclpy").partition(".")[0]) >= 9
    except metadata.PackageNotFoundError:
        return False


def stay_local() -> None:
    """Call before ROS starts; child processes inherit the effect."""
    local = local_environment(os.environ)
    for name in os.environ.keys() - local.keys():
        del os.environ[name]
    os.environ.update(local)
