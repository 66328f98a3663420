"""A data set as rows: one for each step that the fit uses."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..policy import Array
from ..robot import Robot
from .actuators import Actuators
from .data_set import DataSet
from .sensors import Sensors
from .signals import Signals

MOST_ENTRIES = 1.5e7  # in the table of all rows and columns, at 8 bytes each
WINDOW = 25  # steps that stay together when the data are thinned


@dataclass(frozen=True)
class Observations:
    robot: Robot
    data: DataSet
    sensors: Sensors
    signals: Signals  # of the rows; u is as commanded
    steps: Array  # (rows,) each row's place among the steps of all records
    record: Array  # (rows,) and its record

    @classmethod
    def of(cls, robot: Robot, data: DataSet) -> Observations:
        """If the table would be too large, the rows are windows spread evenly over the data."""
        records = data.records
        sensors = Sensors.estimate([r.motion.x for r in records], [r.dt for r in records])
        parts = []
        for record in records:
            x, u = sensors.true_states(record.motion.x, record.dt), record.motion.u
            parts.append(
                Signals.of_steps(x[:-1], x[1:], u @ robot.selection.T, record.dt, sensors.lean)
            )
        record_of_step = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        steps = _thinned(len(record_of_step), most_rows(robot.n))
        return cls(robot, data, sensors, Signals.join(parts)[steps], steps, record_of_step[steps])

    def of_records(self, field: str) -> Array:
        """A field of `Record`, for each row."""
        return np.array([getattr(record, field) for record in self.data.records])[self.record]

    @property
    def dt(self) -> float:
        """Of the latest record."""
        return self.data.records[-1].dt

    @property
    def continues(self) -> Array:
        """Whether each row is the step after the row before it."""
        return np.r_[False, (np.diff(self.steps) == 1) & (np.diff(self.record) == 0)]

    def delivered(self, actuators: Actuators) -> Signals:
        """The signals with the torques that these actuators deliver."""
        torques = [
            actuators.delivered(r.motion.u, r.dt, r.motion.u[0] if self.data.logged else 0.0)
            for r in self.data.records
        ]
        return replace(self.signals, u=np.concatenate(torques)[self.steps] @ self.robot.selection.T)


def most_rows(joints: int) -> int:
    columns = 130 + 16 * joints  # roughly: the features', and the links' deviations
    return int(MOST_ENTRIES / (joints * columns))


def _thinned(count: int, most: int) -> Array:
    if count <= most:
        return np.arange(count)
    starts = np.linspace(0, count - WINDOW, most // WINDOW).astype(int)
    return (starts[:, None] + np.arange(WINDOW)).ravel()
