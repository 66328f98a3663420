"""A log of joint states and torques, checked and turned into the records of a fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import ConfigError
from ..interpolation import resampled
from ..model import Motion, Record
from ..model.signals import rms
from ..policy import Array
from ..robot.kinematics import Kinematics
from ..task.recording import Size, read_recording

LARGEST = Size(samples=2_000_000, csv_bytes=600_000_000)
STEP = 0.02  # s, of the records
FINE = 10  # samples a step, on the even grid on which a log is filtered
CUTOFF = 20.0  # Hz; below half the rate of the steps, so that noise is not aliased
LONGEST_INTERVAL = 0.1  # s; a longer one is a gap, and the log is cut there
SHORTEST_PIECE = 0.3  # s
MOVING = 0.01  # rad/s or m/s; while every joint is slower, friction hides the torques
LEAST_TRAVEL = 0.05  # rad or m, of the joint that moves most
PAST_STOPS = 0.5  # rad or m; a real arm's stops may be wider than its URDF's, but not by more
PAST_RATING = 4.0  # times a limit of speed or effort, which only another unit explains
SAME_SPEED = 1.5  # the most by which velocities and the positions' slopes may differ, as a factor


@dataclass(frozen=True)
class Log:
    times: Array  # (T,) s
    q: Array  # (T, n)
    dq: Array  # (T, n), NaN where the log has none; it only serves to check the units
    effort: Array  # (T, m) the whole torque

    @classmethod
    def read(
        cls,
        path: Path,
        kinematics: Kinematics,
        topic: str | None = None,
        names: Sequence[str] | None = None,
    ) -> Log:
        """Where a column is missing for long, the log has a gap."""
        read = read_recording(path, kinematics, LARGEST, topic=topic, names=names, efforts=True)
        whole = np.isfinite(read.positions).all(axis=1) & np.isfinite(read.efforts).all(axis=1)
        if whole.sum() < 2:
            raise ConfigError("never has the positions and the efforts of all joints at once")
        columns = read.times, read.positions, read.velocities, read.efforts
        return cls(*(column[whole] for column in columns))

    def records(self, kinematics: Kinematics) -> list[Record]:
        """The stretches in which the arm moves, without gaps, in steps of STEP."""
        self._check_ranges(kinematics)
        gaps = np.flatnonzero(np.diff(self.times) > LONGEST_INTERVAL) + 1
        pieces = [
            self._resampled(rows)
            for rows in np.split(np.arange(len(self.times)), gaps)
            if self.times[rows[-1]] - self.times[rows[0]] >= SHORTEST_PIECE
        ]
        if not pieces:
            raise ConfigError(
                f"has no {SHORTEST_PIECE:g} s without a gap of over {LONGEST_INTERVAL:g} s"
            )
        motions, logged_dq = zip(*pieces, strict=True)
        dq = np.concatenate([motion.x[:, kinematics.n :] for motion in motions])
        _check_speeds(dq, np.concatenate(logged_dq), kinematics)
        return [Record(part, STEP) for motion in motions for part in _while_moving(motion)]

    def _resampled(self, rows: Array) -> tuple[Motion, Array]:
        """The motion, with velocities from its positions, and the log's own velocities.

        Positions and torques pass through the same filter, which shifts neither in time.
        """
        from scipy.signal import butter, sosfiltfilt  # slow to import

        times, q = self.times[rows], self.q[rows]
        steps = int((times[-1] - times[0]) / STEP)
        fine = times[0] + STEP / FINE * np.arange(FINE * steps + 1)
        low_pass = butter(4, CUTOFF, fs=FINE / STEP, output="sos")

        def smoothed(values: Array) -> Array:
            even = resampled(times, values, fine)
            return sosfiltfilt(low_pass, even, axis=0, padlen=5 * FINE)

        q, effort = smoothed(q), smoothed(self.effort[rows])
        x = np.hstack([q, np.gradient(q, STEP / FINE, axis=0)])[::FINE]
        u = (effort[:-1] + effort[1:]).reshape(steps, FINE, -1).mean(axis=1) / 2
        edge = slice(2, -2)  # where the filter has too little to go on
        return Motion(x[edge], u[edge]), smoothed(self.dq[rows])[::FINE][edge]

    def _check_ranges(self, kinematics: Kinematics) -> None:
        robot, limits = kinematics.robot, kinematics.robot.limits
        if (interval := np.median(np.diff(self.times))) > LONGEST_INTERVAL:
            raise ConfigError(
                f"expected at least {1 / LONGEST_INTERVAL:g} samples a second, found one every "
                f"{interval:g} s; times are in seconds, not milliseconds"
            )
        outside = (self.q < limits.lower - PAST_STOPS) | (self.q > limits.upper + PAST_STOPS)
        for row, joint in np.argwhere(outside)[:1]:
            raise ConfigError(
                f"{robot.joint_names[joint]} is far outside its limits at {self.times[row]:g} s, "
                f"with {self.q[row, joint]:g}; positions are in radians or metres, not degrees"
            )
        if self.times[-1] < SHORTEST_PIECE:
            raise ConfigError(f"is too short: it lasts {self.times[-1]:.2g} s")
        if (travel := np.ptp(self.q, axis=0).max()) < LEAST_TRAVEL:
            raise ConfigError(
                f"is too still: no joint moves by more than {travel:.2g} rad or m; record the arm "
                "while every joint moves back and forth"
            )
        usual = rms(self.effort)
        for motor in np.flatnonzero(usual > limits.effort)[:1]:
            raise ConfigError(
                f"the effort of {robot.joint_names[robot.motors[motor]]} is {usual[motor]:.3g} "
                f"as a rule, and its limit is {limits.effort[motor]:g}; efforts are in N·m or N, "
                "not mN·m, mA or percent"
            )


def _check_speeds(dq: Array, logged: Array, kinematics: Kinematics) -> None:
    """`dq` (T, n) is the slope of the positions, and `logged` what the log gives as velocity."""
    robot, speed = kinematics.robot, rms(dq)
    fastest = int(speed.argmax())
    name = robot.joint_names[fastest]
    ratio = logged[:, fastest] @ dq[:, fastest] / np.sum(dq[:, fastest] ** 2)
    # Some drivers publish velocities of zero, which is as good as none.
    if rms(logged[:, fastest]) > 0 and not 1 / SAME_SPEED < ratio < SAME_SPEED:
        raise ConfigError(
            f"the velocity of {name} is {ratio:.3g} times the slope of its position; expected "
            "seconds, radians and radians a second, not degrees or turns a minute"
        )
    if speed[fastest] > PAST_RATING * robot.limits.velocity[fastest]:
        raise ConfigError(
            f"{name} moves at {speed[fastest]:.3g} rad/s or m/s as a rule, far beyond its limit; "
            "positions are in radians or metres, not degrees"
        )


def _while_moving(motion: Motion) -> list[Motion]:
    """The motion without the stretches, longer than a piece, in which all joints rest."""
    dq = np.split(motion.x, 2, axis=1)[1]
    moving = np.flatnonzero(np.abs(dq[:-1]).max(axis=1) > MOVING)
    shortest = round(SHORTEST_PIECE / STEP)
    stretches = np.split(moving, np.flatnonzero(np.diff(moving) > shortest) + 1)
    spans = [(steps[0], steps[-1] + 1) for steps in stretches if len(steps) >= shortest // 2]
    return [Motion(motion.x[first : end + 1], motion.u[first:end]) for first, end in spans]
