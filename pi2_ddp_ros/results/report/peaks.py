"""How near each joint, and the tool's force, came to its limits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ...policy import Array
from ...robot.limits import ACCELERATION_WINDOW
from ..journal import Batch
from .recorded_arm import RecordedArm

LEAST_SPEED_LIMIT = 1e-3  # rad/s; at a stop the limit falls to zero, which nothing is a share of
# A saturated torque is recorded with the gravity of one instant, so it may seem this much higher.
SATURATION = 1.005


@dataclass(frozen=True)
class Peak:
    quantity: str  # position, speed, acceleration, torque or force
    subject: str  # a joint, or the tool
    unit: str
    value: float
    limit: float  # on the side of the value; infinite if there is none
    share: float  # of the limit, or 0 without one. A position's counts from the middle of its range
    rollout: int
    step: int

    @property
    def is_over(self) -> bool:
        return self.share > (SATURATION if self.quantity == "torque" else 1)

    @property
    def severity(self) -> tuple[float, float]:
        return self.share, abs(self.value)

    def fields(self) -> dict[str, Any]:
        return asdict(self) | {"is_over": self.is_over}

    def words(self, dt: float) -> str:
        value, limit = (f"{each:.4g} {self.unit}" for each in (self.value, self.limit))
        return (
            f"the {self.quantity} of {self.subject} reached {value} at {self.step * dt:.4g} s, "
            f"and its limit is {limit}"
        )


@dataclass(frozen=True)
class Signal:
    """One quantity in a batch of rollouts. Each array is (K, steps, subjects)."""

    quantity: str
    subjects: list[str]
    units: list[str]
    values: Array
    limits: Array
    shares: Array

    @classmethod
    def of_magnitude(
        cls, quantity: str, subjects: list[str], units: list[str], values: Array, limits: Array
    ) -> Signal:
        sizes = np.nan_to_num(np.abs(values))  # a spoiled rollout may have gaps
        limits = np.broadcast_to(limits, sizes.shape)
        return cls(quantity, subjects, units, sizes, limits, sizes / limits)

    def peaks(self, first: int, rows: slice) -> Iterator[Peak]:
        """One for each subject, over these rows of a batch that begins with rollout `first`."""
        values, limits, shares = self.values[rows], self.limits[rows], self.shares[rows]
        heights = np.where(np.isfinite(limits), shares, np.nan_to_num(np.abs(values)))
        highest = heights.reshape(-1, len(self.subjects)).argmax(axis=0).tolist()
        for i, (subject, unit) in enumerate(zip(self.subjects, self.units, strict=True)):
            k, step = divmod(highest[i], values.shape[1])
            value, limit, share = (float(each[k, step, i]) for each in (values, limits, shares))
            rollout = first + (rows.start or 0) + k
            yield Peak(self.quantity, subject, unit, value, limit, share, rollout, step)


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


def highest(peaks: Iterable[Peak]) -> list[Peak]:
    """Of each quantity and subject. Among equals, the first."""
    found: dict[tuple[str, str], Peak] = {}
    for peak in peaks:
        key = peak.quantity, peak.subject
        if key not in found or peak.severity > found[key].severity:
            found[key] = peak
    return list(found.values())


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
