"""Telling a push or a blockage from what the URDF merely gets wrong."""

from collections import deque

import numpy as np

from ...policy import Array
from .interlock import Blocked
from .sensing import Sensors
from .torque_model import TorqueModel, friction_features

WINDOW = 0.04  # s over which an acceleration is measured, to average out noise
SIGMAS = 3.0  # standard deviations of the model's torque that are no surprise
TORQUE_NOISE = 0.02  # of the effort limit, in a window's mean
TIMING_ERROR = 0.1  # of a window, by which a change of torque within it may be mistimed
LATENCY_ERROR = 0.25  # of the latency: a rate limit delays large changes more than small ones
STICTION_SPEED = 0.03  # rad/s, below which static friction may balance any small torque
STICTION_WINDOWS = 25  # a second's worth, for which a stuck joint hides the same torque
UNMISTAKABLE = 0.4  # of the effort limit: a change of torque that moves any arm
RINGING_DECAY = 0.95  # in a window: a lightly damped spring rings for about a second
RINGING_GROWTH = 2.0  # by which a swing may exceed those before it
SPRINGY = 0.5  # the flexibility from which ringing may still pass for a push; about 11 Hz
RECENT_COMMANDS = 8  # the quickest of which shows how late the others were


class DisturbanceObserver:
    """Compares the torque that acted with the torque that the motion needed, window by window."""

    def __init__(
        self, model: TorqueModel, threshold: float, latency: float, *, timed: bool
    ) -> None:
        """`threshold` is in effort limits. The latency is a guess, unless it has been `timed`."""
        self.latency_error = LATENCY_ERROR * latency if timed else WINDOW
        self.model, self.robot, self.latency = model, model.robot, latency
        self.threshold = threshold * self.robot.limits.effort
        self.ages: deque[float] = deque(maxlen=RECENT_COMMANDS)
        self.last_sent = self.sent_when_changed = np.zeros(self.robot.n)
        self.earlier_torques = np.zeros((0, self.robot.n))  # of the last window
        self.peaks = np.zeros((2, self.robot.n))  # of recent innovations, upwards and downwards
        self.largest_swing = np.zeros(self.robot.n)  # of recent torques
        self.flexibility = 0.0
        self.restart()

    def allow_for(self, resonance: float) -> None:
        """Springs with this resonance (rad/s) ring by a share of each change of torque."""
        self.flexibility = max(self.flexibility, min((2 / (WINDOW * resonance)) ** 2, 1.0))

    def restart(self) -> None:
        """After a gap in the states or the commands. What the model has learned stays."""
        self.in_flight: deque[tuple[float, Array]] = deque()
        self.acting: Array | None = None
        self.window: list[tuple[float, Array, Array, Array]] = []
        self.lateness = self.earlier_lateness = 0.0  # s, in this window and in the last

    def sent(self, time: float, torque: Array) -> None:
        """`torque` is on top of the URDF's gravity."""
        self.in_flight.append((time, torque))
        self.last_sent = torque

    def answered(self, age: float) -> None:
        """A command left when its state was this old, but for the offset of two clocks."""
        self.ages.append(age)
        self.lateness = max(self.lateness, age - min(self.ages))

    def observe(self, sensors: Sensors) -> None:
        """Take a new state. Raise Blocked if the window that it closes shows a disturbance."""
        if sensors.changed == sensors.time:
            self.sent_when_changed = self.last_sent
        elif sensors.unchanging and self._must_have_moved():
            raise Blocked("a large torque changes nothing")
        if self.ages:  # this state's own command cannot leave any sooner than now
            self.lateness = max(self.lateness, sensors.arrival - sensors.stamp - min(self.ages))
        self.add(sensors.time, sensors.step, sensors.q.copy(), sensors.dq)

    def add(self, time: float, step: float, q: Array, dq: Array) -> None:
        while self.in_flight and self.in_flight[0][0] + self.latency <= time - step / 2:
            self.acting = self.in_flight.popleft()[1]
        if self.acting is None:
            return
        self.window.append((time, q, dq, self.acting))
        if time - self.window[0][0] >= WINDOW:
            window, self.window = self.window, self.window[-1:]
            self._judge(*map(np.array, zip(*window, strict=True)))

    def _must_have_moved(self) -> bool:
        """A joint that turns round must first undo the torque that overcame its friction."""
        if self.acting is None:
            return False
        coulomb, _ = self.model.coulomb_friction()
        change = np.abs(self.acting - self.sent_when_changed)
        return bool((change > UNMISTAKABLE * self.robot.limits.effort + coulomb).any())

    def _judge(self, times: Array, q: Array, dq: Array, torques: Array) -> None:
        duration = times[-1] - times[0]
        timing_error = self._timing_error(torques, duration)
        if duration > 2 * WINDOW:  # states are missing
            return
        weights = np.diff(times) / duration
        velocities = (dq[1:] + dq[:-1]) / 2
        ddq = (dq[-1] - dq[0]) / duration
        friction = weights @ friction_features(velocities)
        regressor = self.model.regressor(q.mean(axis=0), weights @ velocities, ddq, friction)
        predicted, std = self.model.predict(regressor)
        innovation = weights @ torques[1:] - predicted

        coulomb, coulomb_std = self.model.coulomb_friction()
        stuck_share = weights @ (np.abs(velocities) < STICTION_SPEED)
        stiction = stuck_share * (coulomb + coulomb_std)
        expected = SIGMAS * std + timing_error
        ringing = self._ringing(innovation - np.clip(innovation, -expected, expected))
        unexplained = np.abs(innovation) - expected - stiction - ringing
        if (unexplained > self.threshold).any():
            joint = int((unexplained / self.threshold).argmax())
            springy = self.flexibility > SPRINGY
            raise Blocked(
                f"the arm was pushed or blocked: {abs(innovation[joint]):.3g} N·m unexplained "
                f"at {self.robot.joint_names[joint]}"
                + (", unless that is its springy joints ringing" if springy else "")
            )
        # Stiction does not average out, so each window counts for only its share of it.
        model_error = np.sqrt(STICTION_WINDOWS) * stiction + timing_error + ringing
        noise = TORQUE_NOISE * self.robot.limits.effort
        self.model.update(regressor, innovation, noise**2 + model_error**2)

    def _ringing(self, innovation: Array) -> Array:
        """Springs and play surprise a rigid model in both directions in turn; a push in one."""
        ringing = np.maximum(
            RINGING_GROWTH * self.peaks.min(axis=0), self.flexibility * self.largest_swing
        )
        self.peaks = np.maximum(RINGING_DECAY * self.peaks, [innovation, -innovation])
        return ringing

    def _timing_error(self, torques: Array, duration: float) -> Array:
        """How far a window's mean torque may be off, since its changes act early or late."""
        late_share = min(
            max(self.lateness, self.earlier_lateness, self.latency_error) / duration, 1
        )
        swing = np.ptp(np.vstack([self.earlier_torques, torques]), axis=0)
        self.earlier_torques = torques
        self.largest_swing = np.maximum(RINGING_DECAY * self.largest_swing, swing)
        self.lateness, self.earlier_lateness = 0.0, self.lateness
        return TIMING_ERROR * np.ptp(torques, axis=0) + late_share * swing
