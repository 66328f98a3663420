"""From joint state messages of any health to a state that can be trusted."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from ...policy import Array
from .angles import Angles
from .interlock import Fault
from .silence import POLL, Silence
from .sources import Reading, Source
from .whole_arm import WholeArm

CLOCK_JUMP = 0.1  # s ahead; more than a clock drifts or a transport's delay varies
DIFFERENCE_SPAN = 0.01  # s over which missing velocities are estimated, to average out noise
WARM_UP = 50  # states that show the rate and the noise, before anything moves
MOVING = 0.05  # rad/s or m/s, at which even a coarse encoder's reading changes
MOST_PUBLISHERS = 64  # bounds the memory if a publisher's names keep changing
LEAP = 0.2  # rad or m between two messages, beyond any noise
FASTEST_JOINT = 30.0  # rad/s or m/s, beyond any arm


class ClockJump(Fault):
    """The stamps of the joint states have left their course."""


class Sensors:
    """Keeps `q`, `dq` and `time`, which follows the driver's stamps but only ever moves forward."""

    def __init__(
        self, whole: WholeArm, pacing: int, timeout: float, least_period: float = 0.0
    ) -> None:
        """A state is complete when each of the first `pacing` joints has been heard anew.

        States that come faster than `least_period` are thinned out evenly, rather than queue up.
        """
        names, joints = whole.robot.joint_names, whole.arm.description.joints
        self.names, self.pacing, self.timeout = list(names), pacing, timeout
        self.angles = Angles(np.isinf([joints[name].lower for name in names]), whole.home)
        self.longest_gap = timeout / 3  # after which a rollout is given up, but not the session
        self.least_period = least_period
        self.sources: dict[tuple[str, ...], Source] = {}
        self.silence = Silence(POLL)
        self.flaw = ""  # why messages that do arrive are of no use

        # Joint by joint, as last heard. Arrivals are on the steady clock.
        self.q, self.reported_dq = np.full((2, len(names)), np.nan)
        self.arrivals = np.full(len(names), -np.inf)
        self.completed = -math.inf  # when the last complete state arrived, usable or not

        # The last usable state.
        self.dq = np.full(len(names), np.nan)
        self.values = b""  # all of it, to compare with the next
        self.time = self.stamp = 0.0
        self.arrival = -math.inf
        self.step = 0.0  # s since the one before, by the stamps
        self.gap = 0.0  # the same by the stamps or the steady clock, whichever is longer
        self.changed = 0.0  # the time of the last state that differed from the one before
        self.leapt = False  # it lies far from the one before, but there was time for that
        self.history: deque[tuple[float, Array]] = deque()  # times and positions

        # What the warm-up shows.
        self.warm_up_steps: list[float] = []
        self.period = 0.0  # of the states that are used; 0 until it is known
        self.least_step = 0.0  # s after a state, before which the next is passed over
        self.noisy = True  # no two states were the same
        self.velocity_lag = 0.0  # s; not 0 where velocities are estimated

        self.frozen = b""  # values that did not respond to a torque
        self.backlog_since: float | None = None
        self.skip_until = -math.inf  # on the steady clock

    def read(self, now: float, reading: Reading) -> bool:
        """Take in a message; return whether it completes a new state that can be used."""
        source = self._source(reading.names)
        if not len(source.joints):
            return False
        stamp, q = reading.stamp or now, source.pick(reading.positions)
        q = self.angles.unwrapped(source.joints, q, self.q[source.joints])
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
        self.q[source.joints] = q
        self.reported_dq[source.joints] = source.pick(reading.velocities)
        self.arrivals[source.joints] = now
        all_known = self.arrivals.min() > -np.inf
        if not all_known or self.arrivals[: self.pacing].min() <= self.completed:
            return False
        self.completed = now
        return self._accept(now, stamp)

    def answered(self, now: float) -> None:
        """After an overrun, skip the states that have queued up, as any control loop does.

        Answering them all would keep a slow computer behind for good, and with it its heartbeat.
        """
        if now - self.arrival > self.period:
            self.skip_until = now + self.period

    def state(self, n: int) -> Array:
        """Of the first n joints."""
        return np.concatenate([self.q[:n], self.dq[:n]])

    @property
    def unchanging(self) -> bool:
        """Whether the state has been the very same for long, as exact sensors' is at rest."""
        return self.time - self.changed > self.timeout

    def lost(self) -> bool:
        """Whether the state of any joint is overdue."""
        silent = self.silence.seconds
        return silent > self.timeout or bool(self._overdue(self.timeout + silent))

    def failure(self) -> str:
        """Why no usable state arrives."""
        overdue = self._overdue(self.timeout / 2)
        if not self.flaw and 0 < len(overdue) < len(self.names):
            return f"the joint states lack {', '.join(overdue)}"
        otherwise = "have stopped" if self.history else "have not arrived"
        return f"the joint states {self.flaw or otherwise}"

    def objection(self, dt: float) -> str:
        """Why an arm cannot be controlled by these states, if it cannot."""
        if not self.period or self.silence.seconds > self.timeout:
            return self.failure()
        if self.period > min(1.01 * dt, self.longest_gap / 2):  # with 1% for jitter
            return (
                f"the joint states come every {self.period:.3g} s, which must be at most "
                "task.dt and a sixth of control.state_timeout"
            )
        return ""

    def _overdue(self, timeout: float) -> list[str]:
        """The joints that have fallen silent while others go on."""
        overdue = (self.arrivals < self.arrivals.max() - timeout) | (self.arrivals == -np.inf)
        return [self.names[i] for i in np.flatnonzero(overdue)]

    def _source(self, names: Sequence[str]) -> Source:
        if (key := tuple(names)) not in self.sources:
            if len(self.sources) >= MOST_PUBLISHERS:
                self.sources.clear()
            self.sources[key] = Source(names, self.names)
        return self.sources[key]

    def _check_leap(self, source: Source, now: float, stamp: float, q: Array) -> None:
        """Answering a position at which the arm cannot be would throw it about."""
        leaps = np.abs(q - self.q[source.joints])
        if not LEAP < leaps.max() < np.inf:
            return
        by_stamps = stamp - source.stamp if source.stamp == self.stamp else 0.0
        elapsed = np.maximum(now - self.arrivals[source.joints], by_stamps)
        too_far = leaps > LEAP + FASTEST_JOINT * elapsed
        if too_far.any():
            i = too_far.argmax()
            raise Fault(
                f"the position of {self.names[source.joints[i]]} leapt by {leaps[i]:.3g} in the "
                "joint states; does a second node, such as joint_state_publisher, publish them?"
            )
        self.leapt = True

    def _check_clock(self, source: Source, now: float, stamp: float) -> None:
        """Delays only make a stamp look older, so one that is newer than ever is a jump."""
        advance, lead = stamp - source.stamp, stamp - now
        ahead = lead - source.lead
        source.lead = max(source.lead, lead)
        if advance < 0:
            jump = f"back by {-advance:.3g}"
        elif self.period and ahead > CLOCK_JUMP and CLOCK_JUMP < advance < math.inf:
            jump = f"ahead by {ahead:.3g}"
        else:
            return
        source.stamp, source.lead, self.stamp = -math.inf, lead, math.nan
        raise ClockJump(f"the clock of the joint states jumped {jump} s")

    def _accept(self, now: float, stamp: float) -> bool:
        step = stamp - self.stamp if self.history else math.nan
        if 0 < step < self.least_step or self._in_backlog(now, step):
            return False
        values = self.q.tobytes() + self.reported_dq.tobytes()
        repeated = values == self.values
        if not self.period:
            self._warm_up(step, repeated)
        elif values == self.frozen or (repeated and self._should_have_changed()):
            self.flaw = "froze: their values no longer change"
            return False
        self.step = step if step > 0 else self.period or POLL
        self.gap = max(self.step, now - self.arrival)
        self.time += self.step
        self.stamp, self.arrival, self.values, self.flaw = stamp, now, values, ""
        if not repeated:
            self.changed = self.time
        self.silence.hear()
        self._update_velocities()
        return bool(self.period)

    def _in_backlog(self, now: float, step: float) -> bool:
        """After a stall of this process, old states come out of the queues before the new ones.

        If the driver's clock stalled too, no newer state will come, so the wait is bounded.
        """
        if not (self.period and now - self.arrival - step > self.timeout):
            self.backlog_since = None
            return False
        if self.backlog_since is None:
            self.backlog_since = now
        return now - self.backlog_since < self.longest_gap

    def _should_have_changed(self) -> bool:
        """Exact sensors repeat themselves at rest; noisy ones never do."""
        speed = np.abs(self.dq).max()
        if self.noisy:
            return bool(speed > 1e-6)  # but for rounding
        return bool(speed > MOVING and not self.velocity_lag)

    def _warm_up(self, step: float, repeated: bool) -> None:
        self.noisy &= not repeated
        if step > 0:
            self.warm_up_steps.append(step)
        if len(self.warm_up_steps) == WARM_UP:
            period = float(np.median(self.warm_up_steps))
            stride = max(1, math.ceil(self.least_period / period))
            self.period = stride * period
            if stride > 1:
                self.least_step = self.period - period / 2

    def _update_velocities(self) -> None:
        """Those reported, and differences of positions for the others."""
        history = self.history
        history.append((self.time, self.q.copy()))
        while len(history) > 2 and self.time - history[1][0] > DIFFERENCE_SPAN - 1e-6:
            history.popleft()
        reported = np.isfinite(self.reported_dq)
        if reported.all():
            self.dq = self.reported_dq.copy()
            return
        then, earlier_q = history[0]
        span = max(self.time - then, 1e-6)
        self.dq = np.where(reported, self.reported_dq, (self.q - earlier_q) / span)
        if not reported[: self.pacing].all():
            were_reported = self.period and not self.velocity_lag
            self.velocity_lag = span / 2
            if were_reported:
                raise Fault("the velocities in the joint states turned NaN")
