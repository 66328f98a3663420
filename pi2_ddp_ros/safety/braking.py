"""The model that decides whether an arm can stop: rough dynamics, with a bound on their error."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..policy import Array
from ..robot.arm import Arm

# Wrong inertias scale what a change of torque does to each joint, by up to this share,
SCALE_ERROR = 0.6
# and pass on this share of it to joints on which it should cancel.
COUPLING_ERROR = 0.2
# Of the spare torque, what braking counts on: the arm may be 1/0.6 times as heavy as its model.
BRAKING_SHARE = 0.55
# Of a motor's range, what is taken to be spare however large the Coriolis torque. That torque
# falls with the square of the speed, so it does not last.
LEAST_SPARE = 0.025
PEAK_NORM = 8  # a smooth upper bound on the slowest joint's stopping time; 28% high at worst


class RigidBodyModel(Protocol):
    """Dynamics on top of gravity compensation. A Robot gives its URDF's."""

    def mass_matrix(self, q: Array) -> Array: ...

    def inverse_dynamics(self, q: Array, dq: Array, ddq: Array) -> Array: ...


@dataclass(frozen=True)
class BrakingModel:
    """torque = inertia @ ddq + bias, frozen at R states. Arguments may have more axes in front."""

    inertia: Array  # (R, m, n) the motors' rows of M
    bias: Array  # (R, m) Coriolis torques
    mobility: Array  # (R, n, m) the motors' columns of M⁻¹
    drift: Array  # (R, n) the acceleration with no torque
    lightness: Array  # (R, n) the diagonal of M⁻¹
    motor_mobility: Array  # (R, m, m) the motors' rows of the mobility
    low: Array  # (R, m) the least torque
    high: Array  # (R, m) the greatest
    acceleration_limit: Array  # (R, n)
    torque_rate: Array  # (R, m) the hardware's limit

    @classmethod
    def at(cls, arm: Arm, model: RigidBodyModel, x: Array) -> BrakingModel:
        motors, (q, dq) = arm.robot.motors, np.split(x, 2, axis=-1)
        inertia = model.mass_matrix(q)
        inverse = np.linalg.inv(inertia)
        bias = model.inverse_dynamics(q, dq, np.zeros_like(q))
        low, high = (np.broadcast_to(u, (len(x), len(motors))) for u in arm.torque_bounds(q))
        return cls(
            inertia=inertia[:, motors],
            bias=bias[:, motors],
            mobility=inverse[:, :, motors],
            drift=-_times(inverse, bias),
            lightness=np.einsum("rnn->rn", inverse),
            motor_mobility=inverse[:, motors[:, None], motors],
            low=low,
            high=high,
            acceleration_limit=np.broadcast_to(arm.robot.limits.acceleration, q.shape),
            torque_rate=np.broadcast_to(enforced_torque_rate(arm), low.shape),
        )

    def __getitem__(self, rows: Array | slice) -> BrakingModel:
        return BrakingModel(*(array[rows] for array in vars(self).values()))

    def acceleration(self, torque: Array) -> Array:
        return _times(self.mobility, torque) + self.drift

    def momentum(self, dq: Array) -> Array:
        return _times(self.inertia, dq)

    def torque(self, ddq: Array) -> Array:
        """The torque nearest to what these accelerations need."""
        return np.clip(_times(self.inertia, ddq) + self.bias, self.low, self.high)

    def acceleration_error(self, change: Array) -> Array:
        """How far each joint's answer (..., n) to a change of torque may be from the model's."""
        scaled = SCALE_ERROR * _times(self.mobility, change)
        return np.hypot(scaled, self.coupling_error(change))

    def coupling_error(self, torque: Array) -> Array:
        """A share of the most that a torque of this energy could accelerate each joint."""
        energy = (torque * _times(self.motor_mobility, torque)).sum(axis=-1, keepdims=True)
        return COUPLING_ERROR * np.sqrt(self.lightness * np.abs(energy))

    def stopping_time(self, dq: Array) -> Array:
        """The time (..., 1) in which all joints can stop together. The bias never helps."""
        momentum = self.momentum(dq)
        available = np.where(momentum > 0, -self.low, self.high)
        hindrance = np.maximum(-np.sign(momentum) * self.bias, 0)
        spare = np.maximum(available - hindrance, LEAST_SPARE * (self.high - self.low))
        times = momentum / (BRAKING_SHARE * spare)
        by_torques = np.linalg.norm(times, PEAK_NORM, axis=-1, keepdims=True)
        by_limit = (np.abs(dq) / self.acceleration_limit).max(axis=-1, keepdims=True)
        # A torque that ramps up and down again within a time T takes a momentum of rate · T² / 4.
        by_rate = 2 * np.sqrt(self.ramp_time(momentum) / BRAKING_SHARE)
        return np.maximum(np.maximum(by_torques, by_limit), by_rate)

    def ramp_time(self, torque: Array) -> Array:
        """The time (..., 1) in which the motors can take up this torque, or let go of it."""
        return (np.abs(torque) / self.torque_rate).max(axis=-1, keepdims=True)


def enforced_torque_rate(arm: Arm) -> Array:
    """N·m/s (m,) that the hardware allows, to braking too; inf for a motor that states none."""
    stated, rate = arm.settings.torque_rate_limit, np.full(arm.robot.m, np.inf)
    if stated is not None:
        rate[: len(stated) if isinstance(stated, tuple) else None] = stated
    return rate


def _times(matrices: Array, vectors: Array) -> Array:
    """A product whose rounding does not depend on the size of the batch."""
    return np.einsum("...ij,...j->...i", matrices, vectors)
