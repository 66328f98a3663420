"""How near a quantity came to its limit, and when."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..policy import Array, Rollouts
from ..robot.kinematics import Kinematics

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


def highest(peaks: Iterable[Peak]) -> list[Peak]:
    """Of each quantity and subject. Among equals, the first."""
    found: dict[tuple[str, str], Peak] = {}
    for peak in peaks:
        key = peak.quantity, peak.subject
        if key not in found or peak.severity > found[key].severity:
            found[key] = peak
    return list(found.values())


def whole_torques(kinematics: Kinematics, rollouts: Rollouts) -> Array:
    """(K, N, m), with the URDF's gravity, whether or not the session's limits count it."""
    robot = kinematics.robot
    return rollouts.u + robot.gravity(rollouts.x[:, :-1, : robot.n])[..., robot.motors]


def torque_over_limit(kinematics: Kinematics, first: int, rollouts: Rollouts) -> Peak | None:
    """The whole torque that is furthest over its limit, in rollouts numbered from `first`."""
    robot = kinematics.robot
    motors = [robot.joint_names[joint] for joint in robot.motors]
    torques, units = whole_torques(kinematics, rollouts), list(kinematics.effort_units)
    signal = Signal.of_magnitude("torque", motors, units, torques, robot.limits.effort)
    return furthest_over(signal.peaks(first, slice(None)))


def furthest_over(peaks: Iterable[Peak | None]) -> Peak | None:
    """Among equals, the first. None if all are within their limits."""
    over = (peak for peak in peaks if peak and peak.is_over)
    return max(over, key=lambda peak: peak.share, default=None)
