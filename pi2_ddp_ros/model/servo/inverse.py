"""The set-points and torques under which a servo's equation gives a wanted motion."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...interpolation import resampled
from ...policy import Array, SetPoints, cubic
from ..signals import Signals
from .means import CommandMeans, MotionMeans
from .servo_model import ServoModel

# An arm hardly shows a command that alternates from step to step. So second differences of the
# commands are priced as position errors are: over this time, or this share of a step.
SMOOTHING_TIME, LEAST_SMOOTHING = 0.002, 0.1  # s, steps
# An arm that is quick enough to show one is spared it all the more: by this share of what it shows.
SAWTOOTH_PRICE = 0.3
# The weights of position errors where the goal is judged, and after it, as the motion goes on.
AT_THE_END, AFTERWARDS = 5.0, 0.1
SPARE_STEPS = 3  # after the end, beyond the delay


class Inverse:
    """For motions of so many steps, near a posture (n,).

    The set-points are the motion itself, a delay earlier, and the torques are the model's. What
    the equation still lacks goes into the torques, or on a position arm into the set-points.
    """

    def __init__(self, model: ServoModel, steps: int, dt: float, posture: Array) -> None:
        from scipy.sparse import block_diag  # slow to import
        from scipy.sparse.linalg import splu

        self.model, self.steps, self.dt = model, steps, dt
        self.spare = SPARE_STEPS + int(max(model.delay, 0) / dt)
        pulse = np.zeros((2 * self.spare + SPARE_STEPS, len(posture)))
        pulse[SPARE_STEPS] = 1
        nothing = SetPoints(np.zeros((len(pulse) + 1, 2 * len(posture))), 0 * pulse)
        kernels = model.drive(CommandMeans(self._changed(nothing, pulse), dt))
        pairs = zip(kernels.T, self._time_constants(posture), strict=True)
        self.factors = splu(block_diag([self._conditions(*pair) for pair in pairs], "csc"))

    def commands(self, x: Array, residual: Array | None = None) -> SetPoints:
        """For a motion (N+1, 2n) that needs a `residual` (N, n) beyond its demand."""
        model, steps, n = self.model, self.steps, x.shape[1] // 2
        going_on = np.outer(self.dt * np.arange(1, self.spare + 1), np.r_[x[-1, n:], np.zeros(n)])
        longer = np.r_[x, x[-1] + going_on]
        demand = model.demand(MotionMeans.of(longer[:, :n], self.dt))
        if residual is not None:
            # Its own rows are as a rollout's would be, so that their residual fits them exactly.
            demand[:steps] = model.demand(MotionMeans.of(x[:, :n], self.dt))
            demand += np.pad(residual, ((0, self.spare), (0, 0)), "edge")
        commands, holding = self._early(longer)
        # A motion that ends at rest is sent as one. A second pass makes up for that.
        for _ in range(1 if model.takes_torque else 2):
            commands.x[steps, n:] = x[-1, n:]
            lacking = demand - model.drive(CommandMeans(commands, self.dt, holding))
            sides = np.stack([0 * lacking.T, 0 * lacking.T, lacking.T], axis=1)
            change = self.factors.solve(sides.ravel()).reshape(sides.shape)[:, 0].T
            commands = self._changed(commands, change)
        commands.x[steps, n:] = x[-1, n:]
        return SetPoints(commands.x[: steps + 1], commands.u[:steps])

    def _early(self, x: Array) -> tuple[SetPoints, Array]:
        """The motion and its torques a delay earlier, and the torque that holds its start."""
        model, dt, q = self.model, self.dt, x[:, : x.shape[1] // 2]
        times = dt * np.arange(len(x))
        ahead = (times + model.delay).clip(0, times[-1])
        step = np.minimum((ahead / dt).astype(int), len(x) - 2)
        first, holding = model.holding(q[0])
        set_points = cubic(x[step], x[step + 1], dt, (ahead / dt - step)[:, None]) + first - x[0]
        set_points[0], torques = first, 0 * q[1:]
        if model.takes_torque:
            signals = Signals.of_steps(x[:-1], x[1:], torques, dt, model.arm.sensors.lean)
            needed = model.arm.required(signals)
            torques = resampled(times[:-1], needed, ahead[:-1])
        return SetPoints(set_points, torques), holding

    def _changed(self, commands: SetPoints, change: Array) -> SetPoints:
        """With more drive (rad) in each step."""
        if self.model.takes_torque:
            return SetPoints(commands.x, commands.u + change / self.model.joints.compliance)
        offsets = np.pad(change, ((1, 0), (0, 0)))
        rates = np.pad(np.gradient(offsets, self.dt, axis=0)[1:], ((1, 0), (0, 0)))
        return SetPoints(commands.x + np.hstack([offsets, rates]), commands.u)

    def _time_constants(self, posture: Array) -> Array:
        """Two time constants (n, 2), s, with which each joint roughly follows its drive."""
        joints, inertia = self.model.joints, self.model.arm.mass_matrix(posture).diagonal()
        product = np.maximum(joints.filtering + joints.compliance * inertia, 0)
        # A position arm's lead may cancel as much of its lag.
        lag = joints.lag + (joints.lead if self.model.takes_torque else 0)
        slower = np.maximum(lag, np.sqrt(product)) + 1e-6
        return np.c_[slower, product / slower + 1e-6]

    def _conditions(self, kernel: Array, time_constants: Array) -> Any:
        """Those of one joint's least |W e|² + |B c|², where A e = H c - lacking.

        The change c acts through the kernel H, and the position's error e follows through the lags
        A. So what the first steps cannot supply, the next make up for. The unknowns are c, e and
        the multipliers.
        """
        from scipy.sparse import bmat, diags  # slow to import

        size = self.steps + self.spare

        def convolution(weights: Array, lead: int = 0) -> Any:
            offsets = lead - np.arange(len(weights))
            used = (np.abs(weights) > 1e-9) & (np.abs(offsets) < size)
            return diags(weights[used], offsets[used], (size, size))

        poles = np.exp(-self.dt / time_constants)
        lags, drive = (
            convolution(np.poly(poles) / np.prod(1 - poles)),
            convolution(kernel, SPARE_STEPS),
        )
        smoothing = max(SMOOTHING_TIME / self.dt, LEAST_SMOOTHING) ** 2
        shown = np.prod((1 - poles) / (1 + poles))  # of a drive that alternates
        smoothing = max(smoothing, SAWTOOTH_PRICE * shown)
        bends = convolution(smoothing * np.array([1.0, -2.0, 1.0]))
        weights = diags(np.r_[np.ones(self.steps - 1), AT_THE_END, [AFTERWARDS] * self.spare] ** 2)
        return bmat(
            [[bends.T @ bends, None, drive.T], [None, weights, -lags.T], [drive, -lags, None]]
        )
