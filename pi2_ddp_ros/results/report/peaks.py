"""How near each joint, and the tool's force, came to its limits."""

from collections.abc import Iterator

import numpy as np

from ...policy import Array
from ...robot.limits import ACCELERATION_WINDOW
from ..journal import Batch
from ..peak import Peak, Signal
from .recorded_arm import RecordedArm

LEAST_SPEED_LIMIT = 1e-3  # rad/s; at a stop the limit falls to zero, which nothing is a share of


class Peaks:
    """Those of one batch."""

    def __init__(self, arm: RecordedArm, first: int, batch: Batch) -> None:
        self.first, self.signals = first, list(_signals(arm, batch))

    def of_all(self) -> list[Peak]:
        return self._of(slice(None))

    def of_rollout(self, k: int) -> list[Peak]:
        return self._of(slice(k, k + 1))

    def _of(self, rows: slice) -> list[Peak]:
        return [peak for signal in self.signals for peak in signal.peaks(self.first, rows)]


def _signals(arm: RecordedArm, batch: Batch) -> Iterator[Signal]:
    limits, rollouts = arm.limits, batch.rollouts
    q, dq = np.split(rollouts.x, 2, axis=-1)
    yield _position(arm, q)

    upwards, downwards = limits.top_speeds(np.nan_to_num(q))
    top_speed = np.maximum(np.where(dq > 0, upwards, downwards), LEAST_SPEED_LIMIT)
    per_second = [f"{unit}/s" for unit in arm.units]
    yield Signal.of_magnitude("speed", arm.joints, per_second, dq, top_speed)

    window = max(1, round(ACCELERATION_WINDOW / arm.dt))
    if np.isfinite(limits.acceleration).any() and dq.shape[1] > window:
        ddq = (dq[:, window:] - dq[:, :-window]) / (window * arm.dt)
        units = [f"{unit}/s²" for unit in arm.units]
        yield Signal.of_magnitude("acceleration", arm.joints, units, ddq, limits.acceleration)

    torques = arm.whole_torques(batch)
    yield Signal.of_magnitude("torque", arm.motors, arm.torque_units, torques, limits.effort)

    if rollouts.force is not None:
        force = np.linalg.norm(rollouts.force, axis=-1, keepdims=True)
        limit = np.array(arm.settings["robot.force_limit"])
        yield Signal.of_magnitude("force", ["the tool"], ["N"], force, limit)


def _position(arm: RecordedArm, q: Array) -> Signal:
    bounded = np.isfinite(arm.limits.upper - arm.limits.lower)
    lower = np.where(bounded, arm.limits.lower, -1)
    upper = np.where(bounded, arm.limits.upper, 1)
    middle, half_range = (upper + lower) / 2, (upper - lower) / 2
    shares = bounded * np.nan_to_num(np.abs(q - middle) / half_range)
    nearer = np.where(q > middle, arm.limits.upper, arm.limits.lower)
    return Signal("position", arm.joints, arm.units, q, nearer, shares)
