"""A servo arm's rollouts as the rows of a regression, in frequency rather than in time.

What a model lacks is slow, and the encoders' noise, differenced twice, is fast. So each window of
rows is turned into its cosine spectrum, where errors are independent and can be weighted.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...policy import Array, SetPoints
from ...robot import Robot
from ..data_set import Record
from ..rigid_body import regressor
from .means import CommandMeans, MotionMeans

SHORTEST_PERIOD = 0.015  # s between rows; closer samples add only noise to a second difference
SETTLING = 0.06  # s after the start, which depend on how the arm was held before
WINDOW, MOST_WINDOWS = 60, 12  # rows, and windows spread over the data, which bounds the time
STANDSTILL = 0.005  # rad/s; at a lower speed, positions do not tell which way friction acts
TOLERATED_AMBIGUITY = 0.2  # of dry friction, at which a row counts half


class Rows:
    """Each array has one row (R, n, ...) a frequency of a window."""

    def __init__(self, robot: Robot, records: Sequence[Record]) -> None:
        from scipy.fft import dct  # slow to import

        self.strides = [_stride(record) for record in records]
        periods = [record.dt * k for record, k in zip(records, self.strides, strict=True)]
        self.commands = [CommandMeans(sent(record), record.dt) for record in records]
        motions = [
            MotionMeans.of(record.motion.x[::stride, : robot.n], period)
            for record, stride, period in zip(records, self.strides, periods, strict=True)
        ]
        counts = [len(motion.q) for motion in motions]
        record_of_row = np.repeat(np.arange(len(records)), counts)
        windows = _windows(counts, periods)
        self.kept, lengths = np.concatenate(windows), [len(window) for window in windows]
        self.bases = [dct(np.eye(length), axis=0, norm="ortho") for length in lengths]
        self.ends = np.cumsum(lengths)[:-1]
        record = record_of_row[self.kept]
        self.period, self.session = (
            np.array(periods)[record],
            np.array([r.session for r in records])[record],
        )
        phases = np.concatenate([np.pi * np.arange(length) / length for length in lengths])
        self.frequency = phases / self.period  # rad/s

        def kept(parts: list[Array]) -> Array:
            return np.concatenate(parts)[self.kept]

        ambiguity = (
            kept([m.friction(STANDSTILL) - m.friction(-STANDSTILL) for m in motions])[..., 0] / 2
        )
        self.trust = 1 / np.hypot(1, ambiguity / TOLERATED_AMBIGUITY)
        q, dq, ddq = (kept([getattr(m, name) for m in motions]) for name in ("q", "dq", "ddq"))
        self.signals = MotionMeans(q, dq, ddq, dq).signals  # in time
        self.q, self.dq, self.ddq = map(self.spectra, (q, dq, ddq))
        self.friction = self.spectra(kept([motion.friction() for motion in motions]))
        self.constant = self.spectra(np.ones_like(q))
        self.gravity = self.spectra(robot.gravity(q))
        self.regressor = self.spectra(regressor(robot, self.signals))

    def delayed_commands(self, delay: float) -> Array:
        """The set-point, its velocity and the torque, (3, R, n)."""
        pairs = zip(self.commands, self.strides, strict=True)
        means = np.concatenate([commands.delayed(delay, stride) for commands, stride in pairs], 1)
        return np.moveaxis(self.spectra(np.moveaxis(means, 0, -1)[self.kept]), -1, 0)

    def spectra(self, values: Array) -> Array:
        trusted = (self.trust.T * values.T).T
        pairs = zip(self.bases, np.split(trusted, self.ends), strict=True)
        return np.concatenate([np.tensordot(basis, window, 1) for basis, window in pairs])


def sent(record: Record) -> SetPoints:
    """What a record's servo was sent, from a set-point at rest where the arm began."""
    x, n = record.motion.x, record.motion.x.shape[1] // 2
    set_points, torques = np.split(record.motion.u, [2 * n], axis=1)
    return SetPoints(np.vstack([np.r_[x[0, :n], np.zeros(n)], set_points]), torques)


def _stride(record: Record) -> int:
    return int(np.clip(np.ceil(SHORTEST_PERIOD / record.dt), 1, max(len(record.motion.u) // 4, 1)))


def _windows(counts: list[int], periods: list[float]) -> list[Array]:
    """Their rows, among those of all records."""
    windows = []
    for end, count, period in zip(np.cumsum(counts), counts, periods, strict=True):
        rows = np.arange(end - count + min(1 + round(SETTLING / period), count // 2), end)
        windows += np.array_split(rows, -(-len(rows) // WINDOW))
    chosen = np.linspace(0, len(windows) - 1, min(len(windows), MOST_WINDOWS))
    return [windows[index] for index in chosen.round().astype(int)]
