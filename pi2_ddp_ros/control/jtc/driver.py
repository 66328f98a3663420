"""What is needed of the other side: a JTC with its joint states, or the simulator in its place."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from ...policy import Array
from ..realtime.sources import Reading
from .parameters import JtcParameters
from .points import Points


class Message(NamedTuple):
    """A JointTrajectory."""

    joints: Sequence[str]
    stamp: float  # s on the driver's clock
    times: Array  # of the points, s after the stamp
    points: Points


class Report(NamedTuple):
    """What a JTC tells of itself on `controller_state`."""

    stamp: float
    set_points: Array  # (n,) positions
    errors: Array  # (n,) by how much they are ahead of the arm
    efforts: Array | None  # (n,) that it commands, if it commands any


class Driver(Protocol):
    name: str
    states_topic: str
    parameters: JtcParameters | None  # once it has told them
    rivals: str  # who else commands it, if anyone
    discovery_time: float  # s for which another commander may stay unseen

    def look(self, now: float) -> bool:
        """Bring all this up to date; return whether the driver has restarted or gone."""

    def objection(self) -> str:
        """Why it cannot be sent anything yet."""

    def is_active(self) -> bool | None:
        """None if no controller manager tells."""

    def time_scale(self) -> float:
        """The share of their speed at which it runs trajectories; 1 unless it tells otherwise."""

    def readings(self) -> Iterable[tuple[float, Reading]]:
        """The joint states since the last call, each with the steady clock's time of reading."""

    def report(self, joints: Sequence[str]) -> Report | None:
        """The latest; there are none without control_msgs."""

    def send(self, message: Message, deadline: float) -> bool:
        """Return whether it left by this time of the steady clock; later it must not leave."""
