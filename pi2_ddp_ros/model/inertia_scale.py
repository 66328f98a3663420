"""Why a fit cannot explain a joint by making its links vanish.

Least squares on torques treats the accelerations as given. Where a joint swings more or less
freely, it is the torque that is given, and the acceleration that follows. Less inertia then means
smaller errors in the torque, down to none for no inertia, while the acceleration is predicted no
better. The likelihood of the accelerations has one more factor for each row, the joint's inertia,
which cancels that gain.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..policy import Array
from .rigid_body import RigidBody, regressor
from .signals import Signals, rms

POSES = 5  # over which the inertia is averaged
MOST_SHRINKING = 3.0  # of a scale, in one pass


@dataclass(frozen=True)
class InertiaScale:
    """Each joint's inertia over the URDF's: 1 + by_weight @ (the links' deviations)."""

    by_weight: Array  # (n, b)
    free: Array  # (n,) from 0 where a servo dictates the motion, to 1 where the torque does
    value: Array  # (n,) in the fit so far

    @classmethod
    def of(cls, urdf: RigidBody, basis: Array, signals: Signals, misfit: Array) -> InertiaScale:
        """`misfit` (rows, n) is what the URDF's torques leave unexplained."""
        n = urdf.robot.n
        q = signals.q[np.linspace(0, len(signals) - 1, POSES).astype(int)]
        inertia = urdf.mass_matrix(q)
        # At each pose, the accelerations that a unit torque at each joint causes.
        ddq = np.linalg.inv(inertia).reshape(-1, n)
        at_rest = Signals.of_instants(np.repeat(q, n, axis=0), 0 * ddq, 0 * ddq)
        columns = regressor(urdf.robot, replace(at_rest, ddq=ddq)) - regressor(urdf.robot, at_rest)
        by_parameter = np.einsum("piik->ik", columns.reshape(POSES, n, n, -1)) / POSES

        inertial = np.diagonal(inertia.mean(axis=0)) * rms(signals.ddq)
        free = inertial**2 / (inertial**2 + rms(misfit) ** 2 + 1e-300)
        return cls(by_parameter @ basis, free, np.ones(n))

    def rows(self, count: Array) -> tuple[Array, Array]:
        """The factor's logarithm, for `count` (n,) independent rows, to second order round `value`.

        That is one more observation for each joint: its columns (n, b) and its target (n,).
        """
        weight = np.sqrt(self.free * count) / self.value
        return weight[:, None] * self.by_weight, weight * (2 * self.value - 1)

    def revised(self, deviations: Array) -> InertiaScale:
        value = np.maximum(1 + self.by_weight @ deviations, self.value / MOST_SHRINKING)
        return replace(self, value=value)
