"""A motion that was recorded or planned elsewhere, checked against the arm."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import ConfigError
from ..interpolation import resampled, smoothstep
from ..policy import Array
from ..robot.kinematics import Kinematics
from ..robot.urdf import MAX_ANGLE
from .recording import Size, read_recording

PAST_STOP = 0.01  # rad or m by which the sensor of a joint that rests on its stop may read past it
LONGEST = 1e5  # s; a longer recording counts its time in another unit
LARGEST = Size(samples=200_000, csv_bytes=200_000_000)


@dataclass(frozen=True)
class Demonstration:
    times: Array  # (T,) s, strictly rising from 0
    positions: Array  # (T, n)
    velocities: Array | None = None  # (T, n), of a planned trajectory that has them

    @classmethod
    def read(
        cls,
        path: Path,
        kinematics: Kinematics,
        topic: str | None,
        names: Sequence[str] | None = None,
        duration: float | None = None,
    ) -> Demonstration:
        """`names` are what the file calls the joints. One without times is to last `duration`."""
        recording = read_recording(
            path, kinematics, LARGEST, topic=topic, names=names, duration=duration
        )
        times, q, limits = recording.times, recording.positions, kinematics.robot.limits
        if times[-1] > LONGEST:
            raise ConfigError(
                f"lasts {times[-1]:.3g} s; if its times are not seconds, say so in the heading, "
                "as `time (ms)` or `time (ns)`"
            )
        _check_positions(times, q, kinematics)
        planned = recording.planned and np.isfinite(recording.velocities).all()
        velocities = recording.velocities if planned else None
        return cls(times, np.clip(q, limits.lower, limits.upper), velocities)

    def path(self, steps: int, start: Array, goal: Array) -> Array:
        """The motion in N steps, smoothed, and shifted gradually to meet the start and the goal."""
        fine = np.linspace(0, self.times[-1], 8 * steps + 1)
        q = resampled(self.times, self.positions, fine).T
        # Mirroring through the ends keeps them in place.
        width = max(8, len(fine) // 25)
        padded = np.pad(q, [(0, 0), (width, width)], "reflect", reflect_type="odd")
        window = np.hanning(2 * width + 1)
        path = np.array([np.convolve(row, window / window.sum(), "valid")[::8] for row in padded]).T
        share = smoothstep(np.linspace(0, 1, steps + 1))[:, None]
        return path + (1 - share) * (start - path[0]) + share * (goal - path[-1])


def _check_positions(times: Array, q: Array, kinematics: Kinematics) -> None:
    names, limits = kinematics.robot.joint_names, kinematics.robot.limits
    advice = "positions are in radians or metres, not degrees"
    for row, joint in np.argwhere(np.isnan(q))[:1]:
        raise ConfigError(f"has no position of {names[joint]} at or near {times[row]:g} s")
    outside = (q < limits.lower - PAST_STOP) | (q > limits.upper + PAST_STOP)
    for row, joint in np.argwhere(outside)[:1]:
        raise ConfigError(
            f"{names[joint]} is outside its limits of {limits.lower[joint]:.4g} to "
            f"{limits.upper[joint]:.4g} at {times[row]:g} s, with {q[row, joint]:g}; {advice}"
        )
    # A joint without stops may have wound up to any angle, but at no more than its own speed.
    speeds = np.ptp(q, axis=0) / times[-1]
    wound = np.isinf(limits.upper) & (np.abs(q).max(axis=0) > MAX_ANGLE)
    for joint in np.flatnonzero(wound & (speeds > limits.velocity))[:1]:
        raise ConfigError(
            f"{names[joint]} moves at {speeds[joint]:.3g} rad/s, beyond its limit; {advice}"
        )
