"""A recorded motion: a CSV of joint positions over time, or a rosbag of joint states."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import ConfigError
from ..policy import Array
from ..robot.kinematics import Kinematics
from .recording import Column, Size, read_recording

PAST_STOP = 0.01  # rad or m by which the sensor of a joint that rests on its stop may read past it
LARGEST = Size(samples=200_000, csv_bytes=20_000_000)


@dataclass(frozen=True)
class Demonstration:
    times: Array  # (T,) s, rising from 0
    positions: Array  # (T, n)

    @classmethod
    def read(cls, path: Path, kinematics: Kinematics, topic: str | None) -> Demonstration:
        robot = kinematics.robot
        joints = zip(robot.joint_names, kinematics.units, strict=True)
        columns = [Column(name, "position", unit) for name, unit in joints]
        (times, q), limits = read_recording(path, columns, LARGEST, topic), robot.limits
        # Sensors overshoot a little at a stop.
        outside = (q < limits.lower - 0.01) | (q > limits.upper + 0.01)
        unbounded = np.isinf(limits.upper) & kinematics.turns
        outside |= unbounded & (np.abs(q) > 4 * np.pi)
        for row, joint in np.argwhere(outside)[:1]:
            raise ConfigError(
                f"{robot.joint_names[joint]} is outside its limits at {times[row]:g} s, with "
                f"{q[row, joint]:g}; positions are in radians or metres, not degrees"
            )
        return cls(times, np.clip(q, limits.lower, limits.upper))

    def path(self, steps: int, start: Array, goal: Array) -> Array:
        """The motion in N steps, smoothed, and shifted gradually to meet the start and the goal."""
        fine = np.linspace(0, self.times[-1], 8 * steps + 1)
        q = np.array([np.interp(fine, self.times, column) for column in self.positions.T])
        # Mirroring through the ends keeps them in place.
        width = max(8, len(fine) // 25)
        padded = np.pad(q, [(0, 0), (width, width)], "reflect", reflect_type="odd")
        window = np.hanning(2 * width + 1)
        path = np.array([np.convolve(row, window / window.sum(), "valid")[::8] for row in padded]).T
        s = np.linspace(0, 1, steps + 1)[:, None]
        share = s**2 * (3 - 2 * s)
        return path + (1 - share) * (start - path[0]) + share * (goal - path[-1])
