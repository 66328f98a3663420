"""What a task can ask for: functions of the state (..., 2n), each with its Jacobian."""

from abc import ABC, abstractmethod

import numpy as np

from ..policy import Array
from ..robot.kinematics import Frame, Kinematics, cross


class Quantity(ABC):
    unit: str
    is_velocity = False

    @abstractmethod
    def value(self, x: Array) -> Array:
        """(..., k)."""

    @abstractmethod
    def jacobian(self, x: Array) -> Array:
        """(..., k, 2n)."""

    def size(self, error: Array) -> Array:
        """How large each error (..., k) is, in `unit`."""
        return np.linalg.norm(error, axis=-1)


class Joints(Quantity):
    """The joints' positions, or their velocities."""

    def __init__(self, kinematics: Kinematics, *, velocity: bool = False) -> None:
        n, self.is_velocity = kinematics.n, velocity
        self.columns = slice(n, None) if velocity else slice(n)
        self.rows = np.eye(2 * n)[self.columns]
        units = sorted(set(kinematics.units), reverse=True)
        self.unit = " or ".join(unit + "/s" * velocity for unit in units)

    def value(self, x: Array) -> Array:
        return x[..., self.columns]

    def jacobian(self, x: Array) -> Array:
        return np.broadcast_to(self.rows, (*x.shape[:-1], *self.rows.shape))

    def size(self, error: Array) -> Array:
        return np.abs(error).max(axis=-1)


class OfFrame(Quantity):
    def __init__(self, kinematics: Kinematics, frame: Frame) -> None:
        self.kinematics, self.frame, self.n = kinematics, frame, kinematics.n


class Position(OfFrame):
    unit = "m"

    def value(self, x: Array) -> Array:
        return self.kinematics.position(x[..., : self.n], self.frame)

    def jacobian(self, x: Array) -> Array:
        linear, _ = self.kinematics.jacobian(x[..., : self.n], self.frame)
        return np.concatenate([linear, np.zeros_like(linear)], axis=-1)


class Velocity(OfFrame):
    unit, is_velocity = "m/s", True

    def value(self, x: Array) -> Array:
        linear, _ = self.kinematics.jacobian(x[..., : self.n], self.frame)
        return (linear @ x[..., self.n :, None])[..., 0]

    def jacobian(self, x: Array) -> Array:
        # Second derivatives commute, so ∂(J dq)/∂q is J's rate of change along dq.
        q, nudge = x[..., : self.n], 1e-6 * x[..., self.n :]
        linear, _ = self.kinematics.jacobian(np.array([q - nudge, q, q + nudge]), self.frame)
        return np.concatenate([(linear[2] - linear[0]) / 2e-6, linear[1]], axis=-1)


class Directions(OfFrame):
    """Where one of a frame's axes points, or all three. A small error is the angle turned."""

    unit = "rad"

    def __init__(self, kinematics: Kinematics, frame: Frame, axis: Array | None = None) -> None:
        super().__init__(kinematics, frame)
        self.axes = np.eye(3) / np.sqrt(2) if axis is None else axis[None]  # one a row

    def of_rotation(self, rotation: Array) -> Array:
        return (self.axes @ rotation.swapaxes(-1, -2)).reshape(*rotation.shape[:-2], -1)

    def value(self, x: Array) -> Array:
        return self.of_rotation(self.kinematics.pose(x[..., : self.n], self.frame)[..., :3, :3])

    def jacobian(self, x: Array) -> Array:
        _, angular = self.kinematics.jacobian(x[..., : self.n], self.frame)
        batch = x.shape[:-1]
        turned = cross(
            angular.swapaxes(-1, -2)[..., None, :], self.value(x).reshape(*batch, 1, -1, 3)
        )
        by_q = turned.reshape(*batch, self.n, -1).swapaxes(-1, -2)
        return np.concatenate([by_q, np.zeros_like(by_q)], axis=-1)

    def size(self, error: Array) -> Array:
        return 2 * np.arcsin(np.minimum(super().size(error) / 2, 1))  # from the chord
