"""From joint state messages of any order and health to a state that can be trusted."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...policy import Array
from .interlock import Fault

CLOCK_JUMP = 0.1  # s
DIFFERENCE_SPAN = 0.01  # s over which missing velocities are estimated
ACQUAINTANCE = 50  # states that show the rate and the noise, before anything moves
MOVING = 0.05  # rad/s or m/s
MOST_PUBLISHERS = 64
LEAP, FASTEST = 0.2, 30.0  # rad, and rad/s: no joint moves further between two messages


@dataclass
class Source:
    """One publisher of joint states, known by the names that it sends."""

    ours: Array  # the rows of the state that it fills
    theirs: Array  # from these rows of its messages
    stamp: float = -math.inf
    lead: float = -math.inf  # the most that a stamp was ahead of the steady clock


class Sensors:
    """Keeps `q`, `dq` and `time`, which follows the driver's stamps but only ever moves forward."""

    def __init__(self, names: Sequence[str], pacing: int, least_period: float = 0.0) -> None:
        """A state is complete when each of the first `pacing` joints has been heard anew.

        States that come faster than `least_period` are thinned out evenly, rather than queue up.
        """
        self.names, self.pacing, self.least_period = list(names), pacing, least_period
        self.too_soon = 0.0  # s after the last state
        self.sources: dict[tuple[str, ...], Source] = {}
        self.q, self.dq, self.reported = np.full((3, len(names)), np.nan)
        self.heard = np.full(len(names), -np.inf)  # on the steady clock
        self.completed = self.useful = -math.inf  # when the last state, and usable state, came
        self.time = self.step = self.stamp = self.changed = 0.0
        # Of this state and of the one before, when answered; but for the offset of two clocks.
        self.age = self.answered = 0.0
        self.period = 0.0  # known after the acquaintance
        self.steps: list[float] = []
        self.past: deque[tuple[float, Array]] = deque()
        self.last = b""
        self.noisy = True  # no two states were the same during the acquaintance
        self.velocity_lag = 0.0  # not 0 where velocities are estimated
        self.leapt = False  # a leap was taken for true, since there had been time for it
        self.flaw = ""  # why messages that do arrive are of no use

    def read(
        self,
        now: float,
        stamp: float,
        names: Sequence[str],
        positions: Sequence[float],
        velocities: Sequence[float],
    ) -> bool:
        """Take in a message; return whether it completes a new state that can be used."""
        source = self.sources.get(tuple(names)) or self._meet(names)
        if not len(source.ours):
            return False
        stamp = stamp or now  # not every driver stamps its messages
        given = len(positions) == len(names)
        q = np.array(positions)[source.theirs] if given else np.full(len(source.ours), np.nan)
        self._check_leap(source, now, stamp, q)
        self._check_clock(source, now, stamp)
        if stamp == source.stamp:
            self.flaw = "froze: their stamp no longer advances"
            return False
        source.stamp = stamp
        if not np.isfinite(q).all():
            self.flaw = "have positions that are NaN or missing"
            if self.period:
                raise Fault(f"the joint states {self.flaw}")
            return False
        self.q[source.ours], self.heard[source.ours] = q, now
        given = len(velocities) == len(names)
        self.reported[source.ours] = np.array(velocities)[source.theirs] if given else np.nan
        if self.heard[: self.pacing].min() <= self.completed or self.heard.min() == -np.inf:
            return False
        self.completed = now
        return self._complete(stamp)

    def stale(self, timeout: float) -> list[str]:
        """The joints that have fallen silent while others go on."""
        overdue = ~(self.heard >= self.heard.max() - timeout) | (self.heard == -np.inf)
        return [name for name, late in zip(self.names, overdue, strict=True) if late]

    @staticmethod
    def longest_gap(timeout: float) -> float:
        """The time without a state after which a motion is given up, though not the session."""
        return timeout / 3

    def failure(self, timeout: float) -> str:
        """Why no usable state arrives."""
        stale = self.stale(timeout / 2)
        if not self.flaw and 0 < len(stale) < len(self.names):
            return f"the joint states lack {', '.join(stale)}"
        otherwise = "have stopped" if self.past else "have not arrived"
        return f"the joint states {self.flaw or otherwise}"

    def objection(self, silence: float, timeout: float, dt: float) -> str:
        """Why an arm cannot be controlled by these states, if it cannot."""
        if not self.period or silence > timeout:
            return self.failure(timeout)
        if self.period > min(1.01 * dt, self.longest_gap(timeout) / 2):
            return (
                f"the joint states come every {self.period:.3g} s, which must be at most "
                "task.dt and a sixth of control.state_timeout"
            )
        return ""

    def _meet(self, names: Sequence[str]) -> Source:
        if len(self.sources) >= MOST_PUBLISHERS:
            self.sources.clear()
        pairs = [(self.names.index(name), i) for i, name in enumerate(names) if name in self.names]
        source = self.sources[tuple(names)] = Source(*np.array(pairs, int).reshape(-1, 2).T)
        return source

    def _check_leap(self, source: Source, now: float, stamp: float, q: Array) -> None:
        """Answering a position at which the arm cannot be would throw it about."""
        leaps = np.abs(q - self.q[source.ours])
        if not LEAP < leaps.max() < np.inf:
            return
        stamped = stamp - source.stamp if source.stamp == self.stamp else 0.0
        too_far = leaps > LEAP + FASTEST * np.maximum(now - self.heard[source.ours], stamped)
        if too_far.any():
            i = too_far.argmax()
            raise Fault(
                f"the position of {self.names[source.ours[i]]} leapt by {leaps[i]:.3g} in the "
                "joint states; does a second node, such as joint_state_publisher, publish them?"
            )
        self.leapt = True

    def _check_clock(self, source: Source, now: float, stamp: float) -> None:
        """Delays only make a stamp look older, so one that is newer than ever is a jump."""
        back, ahead = source.stamp - stamp, stamp - now - source.lead
        source.lead = max(source.lead, stamp - now)
        if back > 0 or (ahead > CLOCK_JUMP and self.period and -math.inf < back < -CLOCK_JUMP):
            source.stamp, source.lead, self.stamp = -math.inf, stamp - now, math.nan
            way = f"back by {back:.3g}" if back > 0 else f"ahead by {ahead:.3g}"
            raise Fault(f"the clock of the joint states jumped {way} s")

    def _complete(self, stamp: float) -> bool:
        step = stamp - self.stamp if self.past else math.nan
        if 0 < step < self.too_soon:
            return False
        values = self.q.tobytes() + self.reported.tobytes()
        repeated = values == self.last
        if not self.period:
            self._get_acquainted(step, repeated)
        elif repeated and self._should_have_changed():
            self.flaw = "froze: their values no longer change"
            return False
        self.step = step if step > 0 else self.period or 1e-3
        self.time, self.stamp, self.last, self.flaw = self.time + self.step, stamp, values, ""
        self.useful, self.answered, self.age = self.completed, self.age, self.completed - stamp
        self.changed = self.changed if repeated else self.time
        self.past.append((self.time, self.q.copy()))
        while len(self.past) > 2 and self.past[1][0] <= self.time - DIFFERENCE_SPAN + 1e-6:
            self.past.popleft()
        self._set_velocities()
        return bool(self.period)

    def _should_have_changed(self) -> bool:
        """Exact sensors repeat themselves at rest; noisy ones never do."""
        if self.velocity_lag and not self.noisy:
            return False
        return bool(np.abs(self.dq).max() > (1e-6 if self.noisy else MOVING))

    def _get_acquainted(self, step: float, repeated: bool) -> None:
        self.noisy &= not repeated
        if step > 0:
            self.steps.append(step)
        if len(self.steps) == ACQUAINTANCE:
            period = float(np.median(self.steps))
            stride = max(1, math.ceil(self.least_period / period))
            self.period, self.too_soon = stride * period, (stride - 0.5) * period * (stride > 1)

    def _set_velocities(self) -> None:
        known = np.isfinite(self.reported)
        if known.all():
            self.dq = self.reported.copy()
            return
        then, q = self.past[0]
        span = max(self.time - then, 1e-6)
        self.dq = np.where(known, self.reported, (self.q - q) / span)
        if not known[: self.pacing].all():
            lost, self.velocity_lag = self.period and not self.velocity_lag, span / 2
            if lost:
                raise Fault("the velocities in the joint states turned NaN")
