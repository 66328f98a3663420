"""Signals as their means under a triangle round each sample, two steps wide.

The mean acceleration under that triangle is exactly the second difference of the positions. So an
equation of motion in these means needs no measured velocity, which is filtered and noisy.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...policy import Array, SetPoints
from ..features.coulomb import WIDTHS, mean_sign
from ..signals import Signals

DELAYS = (-0.01, 0.3)  # s. Below zero, a driver stamps its states early or looks a period ahead
SUBSTEPS = 4  # of a step, in each of which the speed is taken to change evenly
TRIANGLE = 1 - np.abs(np.arange(-SUBSTEPS, SUBSTEPS) + 0.5) / SUBSTEPS  # at their middles


@dataclass(frozen=True)
class MotionMeans:
    """Of a motion from rest, with one row (N, n) for each sample but the last."""

    q: Array
    dq: Array
    ddq: Array
    substep_dq: Array  # (N * SUBSTEPS + 1, n)

    @classmethod
    def of(cls, positions: Array, dt: float) -> MotionMeans:
        """From positions (N+1, n), joined by a spline."""
        from scipy.interpolate import CubicSpline  # slow to import

        steps, at_rest = len(positions) - 1, (1, np.zeros(positions.shape[1]))
        moved = positions - positions[0]
        spline = CubicSpline(dt * np.arange(steps + 1), moved, bc_type=(at_rest, "not-a-knot"))
        times = dt * np.arange(-1, steps + 1).clip(0)
        q, dq, ddq = (_second_difference(spline.antiderivative(k)(times), dt) for k in (2, 1, 0))
        substep_dq = spline(np.linspace(0, steps * dt, steps * SUBSTEPS + 1), 1)
        return cls(positions[0] + q, dq, ddq, substep_dq)

    @property
    def signals(self) -> Signals:
        return Signals.of_instants(self.q, self.dq, self.ddq)

    def friction(self, faster: float = 0.0) -> Array:
        """The columns (N, n, k) of Coulomb friction, were every speed `faster` by so much."""
        dq = np.pad(self.substep_dq, ((SUBSTEPS, 0), (0, 0))) + faster
        middles, changes = (dq[:-1] + dq[1:]) / 2, np.diff(dq, axis=0)
        signs = mean_sign(middles, changes, np.ones((len(middles), 1)), WIDTHS)
        by_step = signs.reshape(-1, SUBSTEPS, *signs.shape[1:])
        rising, falling = np.split(TRIANGLE / SUBSTEPS, 2)
        return np.tensordot(rising, by_step[:-1], (0, 1)) + np.tensordot(
            falling, by_step[1:], (0, 1)
        )


class CommandMeans:
    """Of set-points and torques, which rest before the first and keep the last."""

    def __init__(self, commands: SetPoints, dt: float, torque_before: Array | float = 0.0) -> None:
        from scipy.interpolate import CubicHermiteSpline, PPoly  # slow to import

        self.dt, self.steps = dt, len(commands.u)
        q, dq = np.split(commands.x, 2, axis=1)
        self.first_q, self.torque_before = q[0], torque_before
        after = 2 + int(-DELAYS[0] / dt)
        knots = dt * np.arange(self.steps + 1 + after)
        q, dq = np.pad(q - q[0], ((0, after), (0, 0)), "edge"), np.pad(dq, ((0, after), (0, 0)))
        torques = np.pad(commands.u - torque_before, ((0, after), (0, 0)), "edge")
        set_points, held = CubicHermiteSpline(knots, q, dq), PPoly(torques[None], knots)
        self.integrals = [*map(set_points.antiderivative, (2, 1)), held.antiderivative(2)]

    def delayed(self, delay: float, stride: int = 1) -> tuple[Array, Array, Array]:
        """The position, the velocity and the torque (N, n); or of every `stride`th sample."""
        width = stride * self.dt
        times = (width * np.arange(-1, self.steps // stride + 1) - delay).clip(0)
        q, dq, torque = (_second_difference(each(times), width) for each in self.integrals)
        return self.first_q + q, dq, self.torque_before + torque


def _second_difference(values: Array, dt: float) -> Array:
    """Of a signal's second integral, it is the signal's mean under the triangle."""
    return np.diff(values, 2, axis=0) / dt**2
