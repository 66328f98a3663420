"""The joint states of the last seconds, on the driver's clock.

A JTC needs no answer to a state, so none is skipped, and one that is read late is as good as any.
"""

import math
from bisect import bisect_left
from collections import deque

import numpy as np

from ...policy import Array, cubic
from ..realtime.sensing import ClockJump, Sensors
from ..realtime.sources import Reading
from ..realtime.whole_arm import WholeArm

MEMORY = 20.0  # s; longer than any stall that a session survives, and any stop
MISSED = 3.5  # periods; a longer gap leaves too little to interpolate, however slow the states are
SLOWEST = 0.05  # s between states, so that a quick motion still has a dozen
FRESH = 0.05  # s beyond a period, in which even a fast arm is still near its last state
# The polls over which the driver's clock is compared with ours. They outlast a backlog of states,
# but a simulated clock may run at any pace, and so is judged by its latest stamps alone.
CLOCK_POLLS, SIMULATED_CLOCK_POLLS = 200, 5


class StateLog(Sensors):
    def __init__(self, whole: WholeArm, pacing: int, timeout: float, *, simulated: bool) -> None:
        super().__init__(whole, pacing, timeout)
        self.stamps: list[float] = []
        self.states: list[Array] = []
        # For each poll that found states, the most that a stamp was ahead of the steady clock.
        self.leads: deque[float] = deque(maxlen=SIMULATED_CLOCK_POLLS if simulated else CLOCK_POLLS)
        self.lead = -math.inf  # the same since the last poll
        self.polled = 0.0

    def read(self, now: float, reading: Reading) -> bool:
        if not reading.stamp and self._source(reading.names).joints.size:
            self.flaw = "have no stamps, by which a trajectory could be timed"
            return False
        try:
            usable = super().read(now, reading)
        except ClockJump:
            self.stamps, self.states, self.lead = [], [], -math.inf
            self.leads.clear()
            raise
        if not usable or (self.stamps and self.stamp <= self.stamps[-1]):
            return False
        self.stamps.append(self.stamp)
        self.states.append(self.state(len(self.names)))
        self.lead = max(self.lead, self.stamp - now)
        return True

    def poll(self, now: float) -> None:
        """Call every POLL seconds, after reading all that has come."""
        self.polled = now
        self.silence.poll(now)
        self.timeout = max(self.timeout, MISSED * self.period)
        if self.lead > -math.inf:
            self.leads.append(self.lead)
            self.lead = -math.inf
        if self.stamps and self.stamps[-1] - self.stamps[0] > 2 * MEMORY:
            old = bisect_left(self.stamps, self.stamps[-1] - MEMORY)
            del self.stamps[:old], self.states[:old]

    @property
    def clock_lead(self) -> float:
        """By how much the driver's clock is ahead of the steady one. Delays only lessen that."""
        return max(self.leads, default=math.nan)

    @property
    def now(self) -> float:
        """The driver's time at the last poll, whether or not states still come."""
        return self.polled + self.clock_lead

    @property
    def fresh(self) -> bool:
        """Whether the last state shows where the arm is now."""
        return bool(self.stamps) and self.now - self.stamps[-1] < self.period + FRESH

    def at(self, time: float) -> Array:
        """The state (2n,) at this stamp, or at the nearer end of the log."""
        before, after = self._around(time)
        first, last = self.states[before], self.states[after]
        if not (span := self.stamps[after] - self.stamps[before]):
            return last.copy()
        phase, n = np.array((time - self.stamps[before]) / span), len(self.names)
        # The cubic's own slope would be the positions' noise over a short span.
        return np.r_[cubic(first, last, span, phase)[:n], (first + phase * (last - first))[n:]]

    def gap_at(self, time: float) -> float:
        """The time between the states on either side of this stamp."""
        before, after = self._around(time)
        return self.stamps[after] - self.stamps[before]

    def mean_positions(self, begin: float, end: float) -> Array:
        first = min(bisect_left(self.stamps, begin), len(self.stamps) - 1)
        last = max(bisect_left(self.stamps, end), first + 1)
        return np.mean(self.states[first:last], axis=0)[: len(self.names)]

    def objection(self, dt: float) -> str:
        if not self.stamps or self.lost():
            return self.failure()
        if self.period > SLOWEST:
            return (
                f"the joint states come at {1 / self.period:.0f} Hz, but at least "
                f"{1 / SLOWEST:.0f} Hz are needed; name a faster topic in control.joint_states"
            )
        return ""

    def _around(self, time: float) -> tuple[int, int]:
        after = bisect_left(self.stamps, time)
        return max(after - 1, 0), min(after, len(self.stamps) - 1)

    def _in_backlog(self, now: float, step: float) -> bool:
        return False
