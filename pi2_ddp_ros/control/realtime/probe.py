"""Torques that make an arm show how it answers, and the record of that answer.

Stamps cannot show a delay, since a command has none and a driver's filters hide behind its own.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...interpolation import resampled
from ...policy import Array
from ...robot.arm import Arm
from ...safety.measurement import measure
from ...safety.response import Response
from .calibration import Calibration
from .disturbance import DisturbanceObserver
from .timing import lateness, mean_torques
from .torque_model import TorqueModel
from .whole_arm import WholeArm

DURATION = 0.4  # s of each leg, which is fast enough for friction to be level
CYCLES = 2  # out and back, which nearly fills the time that the fit looks at
DISTANCE = 0.06  # rad or m, enough for every joint to slide rather than stick
PULSE = 0.04  # s of each pulse of the dither, two samples of the fit
PULSES = 32  # pairs, after which the dither repeats; longer than a probe
DITHER_TORQUE = 0.08  # of the effort limits
DITHER_ACCELERATION = 4.0  # rad/s², for light joints; thrice the gain stays under 0.5 rad/s
DITHER_RATE = 0.008  # s in which the torque-rate limit must let a pulse rise
BREAKAWAY_RATE = 0.5  # effort limits a second, and
BREAKAWAY_JERK = 15.0  # rad/s³: a joint that breaks free is caught before it gains 0.2 rad/s
MOST_BREAKAWAY = 0.6  # of the effort limit, which leaves the servo room
SLIDING = 0.03  # rad/s of lag, from which a joint is pushed at the full rate


class Probe:
    """A dither whose edges show the delay, and a push that grows until friction gives way."""

    def __init__(self, arm: Arm, inertia: Array, torque_rate: Array | None) -> None:
        """`inertia` is the command per acceleration, and `torque_rate` of the first joints."""
        self.arm, effort = arm, arm.robot.limits.effort
        mobility = np.abs(np.linalg.inv(inertia)).sum(axis=0)
        size = np.minimum(DITHER_TORQUE * effort, DITHER_ACCELERATION / mobility)
        if torque_rate is not None:
            size[: len(torque_rate)] = np.minimum(
                size[: len(torque_rate)], DITHER_RATE * torque_rate
            )
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (PULSES, 1, len(effort)))
        self.pulses = size * np.concatenate([signs, -signs], axis=1).reshape(-1, len(effort))
        self.growth = np.minimum(BREAKAWAY_RATE * effort, BREAKAWAY_JERK * np.diag(inertia))
        # A load may be what held a joint, so each direction has a push of its own.
        self.breakaway = np.zeros((2, len(effort)))  # upwards, downwards

    def dither(self, time: float) -> Array:
        return self.pulses[int(time / PULSE) % len(self.pulses)]

    def friction(self, wanted_dq: Array, dq: Array, step: float) -> Array:
        """Grows while a joint lags, and shrinks while it leads."""
        direction = np.tanh(wanted_dq / SLIDING)
        lagging = np.tanh(direction * (wanted_dq - dq) / SLIDING)
        heading = np.array([direction > 0, direction < 0])
        grown = self.breakaway + heading * step * self.growth * lagging
        self.breakaway = np.clip(grown, 0, MOST_BREAKAWAY * self.arm.robot.limits.effort)
        return (self.breakaway * heading).sum(axis=0) * direction


class Sample(NamedTuple):
    time: float
    x: Array
    torque: Array
    age: float  # of the state when this torque left


def measure_samples(arm: Arm, period: float, samples: list[Sample], at_rest: Array) -> Response:
    """`at_rest` is the torque that held the arm before the first sample."""
    times, x, torques, ages = map(np.array, zip(*samples, strict=True))
    grid = np.arange(times[0], times[-1], period)
    u = mean_torques(times + lateness(times, ages), torques - at_rest, grid)
    return measure(arm, period, resampled(times, x, grid), u)


def trained_model(whole: WholeArm, calibration: Calibration, samples: list[Sample]) -> TorqueModel:
    """A model that knew nothing yet would take the first push for a part of the arm."""
    model = TorqueModel(whole.robot, whole.home, calibration)
    observer = DisturbanceObserver(model, np.inf, calibration.lag, timed=True)
    for last, sample in pairwise(samples):
        observer.sent(last.time, last.torque)
        observer.answered(last.age)
        observer.add(sample.time, sample.time - last.time, *np.split(sample.x, 2))
    model.checkpoint()
    return model
