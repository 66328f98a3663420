"""A wrist sensor's readings, as the force that the tool exerts in the base's frame."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ...config.error_list import nearest
from ...policy import Array
from ...robot.kinematics import Kinematics

MOST_READINGS = 20_000  # 20 s at 1 kHz, as long as the joint states are kept
TARE_TIME = 0.2  # s at rest, whose mean is the sensor's bias
DRIFT = 2.0  # N between two rollouts. A greater change is no drift: the tool holds something
SAME_CLOCK = 1.0  # s by which the newest reading may differ from the newest joint state


class Wrench(NamedTuple):
    stamp: float  # s
    frame: str  # a link of the URDF
    force: Array  # (3,) N


class ForceSensor:
    def __init__(
        self,
        kinematics: Kinematics,
        topic: str,
        source: Callable[[], Iterable[Wrench]],
        *,
        on_tool: bool,
    ) -> None:
        """`source` gives what has come since its last call. `on_tool` is the readings' sign."""
        self.kinematics, self.topic, self.source = kinematics, topic, source
        self.sign = -1.0 if on_tool else 1.0
        self.readings: deque[Wrench] = deque(maxlen=MOST_READINGS)
        self.flaw = "nothing has come"  # why the last message was of no use
        self.bias: Array | None = None  # in the sensor's frame

    def poll(self) -> None:
        for reading in self.source():
            frame, links = reading.frame.lstrip("/"), self.kinematics.links
            if frame not in links:
                guess = f"; did you mean {nearest(frame, links)}?" if frame else ""
                self.flaw = f"its frame_id {frame!r} is no link of the URDF{guess}"
            elif not np.isfinite(reading.force).all():
                self.flaw = "its forces are not finite"
            else:
                self.readings.append(reading._replace(frame=frame))
                self.flaw = ""

    def objection(self, now: float, timeout: float = SAME_CLOCK) -> str:
        """Why the force is not known at this stamp of the joint states, if it is not."""
        age = now - self.readings[-1].stamp if self.readings else np.inf
        if -SAME_CLOCK < age < timeout:
            return ""
        why = self.flaw or f"its last stamp is {abs(age):.3g} s from that of the joint states"
        return f"no usable force on {self.topic} (control.wrench_topic): {why}"

    def tare(self, now: float) -> None:
        """Call with the tool at rest at its start. The bias includes the tool's weight there."""
        mean = self._mean(now - TARE_TIME, now)
        if self.bias is None or np.linalg.norm(mean - self.bias) < DRIFT:
            self.bias = mean

    def force(self, q: Array, begin: float, end: float) -> Array:
        """The mean (3,) between two stamps, at positions q. It is zero until a tare."""
        if self.bias is None:
            return np.zeros(3)
        frame = self.kinematics.links[self.readings[-1].frame]
        rotation = self.kinematics.pose(q, frame)[:3, :3]
        return self.sign * rotation @ (self._mean(begin, end) - self.bias)

    def _mean(self, begin: float, end: float) -> Array:
        """Of the readings between two stamps, or else the last before them."""
        within = []
        for reading in reversed(self.readings):
            if reading.stamp < begin:
                break
            if reading.stamp <= end:
                within.append(reading.force)
        return np.mean(within, axis=0) if within else reading.force
