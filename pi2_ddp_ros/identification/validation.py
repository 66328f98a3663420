"""How well a model predicts motion that it was not fitted to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..model import ArmModel, DataSet, LearnedDynamics, Motion, Record, identify
from ..model.link_prior import LinkPrior
from ..model.servo import identify_servo
from ..model.signals import Signals, rms
from ..policy import Array
from ..robot.arm import Arm

HELD_OUT = 0.25  # of the data, at their end
MOST_STEPS = 5000  # of those are judged
PLOTTED = 10.0  # s


@dataclass(frozen=True)
class Validation:
    """Torques (steps, m) on the held-out motion, each the mean of two steps."""

    motors: list[str]
    units: list[str]
    dt: float
    measured: Array
    predicted: Array
    by_urdf: Array

    @classmethod
    def of(cls, arm: Arm, data: DataSet) -> Validation | None:
        """None if there is just one rollout, which cannot be divided."""
        training, held_out = _split(data)
        if not training:
            return None
        model, signals = _trial_fit(arm, replace(data, records=training), held_out)
        robot, signals = arm.robot, signals[:MOST_STEPS]
        urdf = LinkPrior.of(arm, data.logged, firm=False).mean
        torques = signals.u, model.required(signals), urdf.torque(signals)
        # Over two steps, the noise of differenced velocities largely cancels.
        paired = ((each[:-1] + each[1:])[:, robot.motors] / 2 for each in torques)
        names = [robot.joint_names[motor] for motor in robot.motors]
        return cls(names, list(arm.kinematics.effort_units), held_out[-1].dt, *paired)

    @property
    def error(self) -> Array:
        """The root mean square (m,)."""
        return rms(self.predicted - self.measured)

    def table(self) -> str:
        width = max(map(len, [*self.motors, "joint"]))
        columns = rms(self.measured), rms(self.by_urdf - self.measured), self.error
        lines = [
            f"On {len(self.measured) * self.dt:.3g} s of motion that a trial fit had not seen, "
            "as root mean squares:",
            f"  {'joint':{width}}    torque  URDF's error  model's error",
        ]
        for name, unit, torque, of_urdf, of_model in zip(
            self.motors, self.units, *columns, strict=True
        ):
            lines.append(f"  {name:{width}} {torque:9.3f} {of_urdf:13.3f} {of_model:14.3f}  {unit}")
        return "\n".join(lines)

    def plot(self, path: Path) -> None:
        from matplotlib.figure import Figure  # slow to import

        shown = slice(round(PLOTTED / self.dt))
        time = self.dt * np.arange(len(self.measured))[shown]
        figure = Figure((10, 0.9 + 1.4 * len(self.motors)), layout="constrained")
        rows = figure.subplots(len(self.motors), sharex=True, squeeze=False)[:, 0]
        for motor, axes in enumerate(rows):
            axes.plot(time, self.measured[shown, motor], color="black", lw=2, label="measured")
            axes.plot(time, self.by_urdf[shown, motor], color="gray", ls="--", lw=1, label="URDF")
            axes.plot(time, self.predicted[shown, motor], color="tab:orange", lw=1.2, label="model")
            axes.set_ylabel(f"{self.motors[motor]}\n{self.units[motor]}")
            axes.margins(x=0)
        rows[0].set_title("Torque on held-out motion", loc="left")
        rows[0].legend(ncol=3, loc="lower right", bbox_to_anchor=(1, 1), frameon=False)
        rows[-1].set_xlabel("time, s")
        figure.savefig(path, dpi=100)


def _split(data: DataSet) -> tuple[tuple[Record, ...], tuple[Record, ...]]:
    """Rollouts stay whole. A log may be cut anywhere."""
    records = data.records
    if not data.logged:
        return records[:-1], records[-1:]
    ends = np.cumsum([len(record.motion.u) for record in records])
    cut = (1 - HELD_OUT) * ends[-1]
    number = int(np.searchsorted(ends, cut))
    record, x, u = records[number], records[number].motion.x, records[number].motion.u
    step = int(np.clip(len(u) - (ends[number] - cut), 2, len(u) - 2))
    before = replace(record, motion=Motion(x[: step + 1], u[:step]))
    after = replace(record, motion=Motion(x[step:], u[step:]))
    return (*records[:number], before), (after, *records[number + 1 :])


def _trial_fit(arm: Arm, training: DataSet, held_out: Sequence[Record]) -> tuple[ArmModel, Signals]:
    """The model of some data, and the other motions with the torques that they took."""
    if arm.interface.has_servo:
        servo = identify_servo(arm, training)
        return servo.arm, Signals.join([servo.signals(record) for record in held_out])
    model = identify(arm, training)
    return model, Signals.join([_signals(model, record) for record in held_out])


def _signals(model: ArmModel, record: Record) -> Signals:
    dynamics = LearnedDynamics(model, record.dt)
    return dynamics.signals(dynamics.true_motion(record.motion))
