"""A motor that turns with two joints, as in a geared or differential wrist."""

from dataclasses import dataclass

import numpy as np

from ...policy import Array
from ..signals import Signals
from .coulomb import WIDTHS, mean_sign, mean_sign_slopes, smoothed
from .feature import Feature

WRIST = 3  # joints, the last of the arm
DRY = WIDTHS[1:2]


@dataclass(frozen=True)
class CoupledWrist(Feature):
    """The rotor's inertia, viscous friction and Coulomb friction act on the speed `axis @ dq`."""

    name = "coupled wrist"
    size = 0.2
    positive = True
    shared = True

    axis: Array  # (n,) the sum or the difference of two neighbouring joints

    @classmethod
    def candidates(cls, seen: Signals) -> list[Feature]:
        if seen.q.shape[1] <= WRIST:
            return []
        joints = np.eye(seen.q.shape[1])[-WRIST:]
        return [cls(axis) for axis in np.r_[joints[:-1] + joints[1:], joints[:-1] - joints[1:]]]

    def columns(self, signals: Signals) -> Array:
        speed, acceleration = self._motor(signals)
        sign = mean_sign(speed, acceleration, signals.span, smoothed(DRY, signals))[..., 0]
        return self.axis[:, None] * np.stack([acceleration, speed, sign], axis=-1)

    def jacobians(self, signals: Signals, weights: Array) -> dict[str, Array]:
        inertia, viscous, coulomb = weights[0]
        sign = mean_sign_slopes(*self._motor(signals), signals.span, smoothed(DRY, signals))
        coupling = np.outer(self.axis, self.axis)
        return {
            "dq": (viscous + coulomb * sign["dq"]) * coupling,
            "ddq": (inertia + coulomb * sign["ddq"]) * coupling,
        }

    def _motor(self, signals: Signals) -> tuple[Array, Array]:
        """Its speed and acceleration, (steps, 1) each."""
        return signals.dq @ self.axis[:, None], signals.ddq @ self.axis[:, None]
