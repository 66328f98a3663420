"""The identified model on real robots' logs, beside a careful least squares.

The error is that of the torque on held-out motion, as root mean square, in % of the torque's.
"""

import tempfile
from pathlib import Path

import numpy as np
import pinocchio as pin
from scipy.signal import butter, filtfilt

import pi2_ddp_ros as product

STEP = 0.02
ALL = (0, np.inf)
PENDULUM, KUKA, TX40 = "dfki_double_pendulum", "kuka_lwr4", "staubli_tx40"


def whole(kind, *numbers):
    return [(f"{kind}_{number:02}", ALL) for number in numbers]


# The folder, training and test pieces, and the joints whose motor turns with both.
MAIN = {
    "acrobot, same motion": (PENDULUM, whole("acrobot", 1, 2), whole("acrobot", 3, 4, 5), ()),
    "acrobot to pendubot": (PENDULUM, whole("acrobot", 1, 2), whole("pendubot", 3, 4, 5), ()),
    "KUKA, same motion": (KUKA, [("run_1", (2.5, 24.5))], [("run_2", (2.5, 24.5))], ()),
    "KUKA, new motion": (KUKA, [("run_1", (0, 24.5))], [("run_3", (0, 24.5))], ()),
    "TX40, new motion": (TX40, [("run", (0, 5))], [("run", (5, 7.4))], (4, 5)),
}
FURTHER = {
    "sines to other sines": (
        PENDULUM,
        whole("sine", 143339, 143601, 143747, 144003),
        whole("sine", 143524, 143704, 143906, 144115),
        (),
    ),
    "sines to acrobot": (PENDULUM, whole("sine", 143339, 143747), whole("acrobot", 3), ()),
    "pendubot to acrobot": (PENDULUM, whole("pendubot", 1, 2), whole("acrobot", 3), ()),
    "pendubot to sines": (PENDULUM, whole("pendubot", 1), whole("sine", 143524, 143906), ()),
    "KUKA, the other way": (KUKA, [("run_3", (0, 24.5))], [("run_1", (2.5, 24.5))], ()),
    "KUKA, from 6 s": (KUKA, [("run_2", (3, 9))], [("run_3", (2, 24.5))], ()),
    "KUKA, half a run": (KUKA, [("run_3", (0, 12))], [("run_3", (12, 24.5))], ()),
    "TX40, the other way": (TX40, [("run", (2.5, 7.4))], [("run", (0, 2.5))], (4, 5)),
    "TX40, from 3 s": (TX40, [("run", (0, 3))], [("run", (3, 7.4))], (4, 5)),
}


def piece(folder, name, span):
    table = np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1)
    return table[(span[0] <= table[:, 0]) & (table[:, 0] <= span[1])]


def smoothed(table):
    """Positions, velocities, accelerations and torques, low-passed at 12 Hz, one row a STEP."""
    times = np.arange(table[0, 0], table[-1, 0], 0.002)
    even = np.stack([np.interp(times, table[:, 0], column) for column in table.T[1:]], axis=1)
    q, dq, torque = np.split(filtfilt(*butter(4, 12 / 250), even, axis=0, padlen=150), 3, axis=1)
    return [signal[50:-50:10] for signal in (q, dq, np.gradient(dq, 0.002, axis=0), torque)]


class LeastSquares:
    """Links, rotors, friction and offsets; filtered, weighted by joint, and weakly regularised."""

    def __init__(self, urdf, tables, coupled):
        self.model = pin.buildModelFromUrdf(str(urdf))
        self.data, self.axes = self.model.createData(), np.eye(self.model.nv)
        if coupled:
            self.axes = np.r_[self.axes, [self.axes[list(coupled)].sum(axis=0)]]
        pieces = [smoothed(table) for table in tables]
        columns, torque = (
            np.concatenate(
                [filtfilt(*butter(4, 10 * STEP), each, axis=0)[5:-5] for each in signals]
            )
            for signals in ([self.columns(*p[:3]) for p in pieces], [p[3] for p in pieces])
        )
        links, count = list(self.model.inertias)[1:], columns.shape[-1]
        mean, spread = np.zeros(count), np.full(count, 30.0)
        mean[: 10 * len(links)] = np.concatenate([link.toDynamicParameters() for link in links])
        spread[: 10 * len(links)] = np.outer(
            [max(link.mass, 0.3) / 2 for link in links], 0.15 ** np.r_[0, [1] * 3, [2] * 6]
        ).ravel()
        plain = np.linalg.lstsq(columns.reshape(-1, count), torque.ravel(), rcond=1e-8)[0]
        noise = np.sqrt(np.mean((columns @ plain - torque) ** 2, axis=0) * 0.2 / STEP)
        rows, left = (
            (columns / noise[:, None]).reshape(-1, count) * spread,
            ((torque - columns @ mean) / noise).ravel(),
        )
        self.weights = mean + spread * np.linalg.solve(rows.T @ rows + np.eye(count), rows.T @ left)

    def columns(self, q, dq, ddq):
        links = [
            pin.computeJointTorqueRegressor(self.model, self.data, *each).copy()
            for each in zip(q, dq, ddq, strict=True)
        ]
        speed = dq @ self.axes.T
        motors = [
            each[:, None] * self.axes.T
            for each in (ddq @ self.axes.T, speed, np.tanh(speed / 0.02), 1 + 0 * speed)
        ]
        return np.concatenate([links, *motors], axis=-1)

    def torque(self, q, dq, ddq):
        return self.columns(q, dq, ddq) @ self.weights


def error(model, tables):
    *motion, torque = (
        np.concatenate(signal) for signal in zip(*map(smoothed, tables), strict=True)
    )
    return 100 * np.sqrt(np.mean((model.torque(*motion) - torque) ** 2) / np.mean(torque**2))


def identified(folder, tables):
    heading = next(folder.glob("*.csv")).read_text().partition("\n")[0]
    with tempfile.TemporaryDirectory() as work:
        files = [Path(work, f"{i}.csv") for i in range(len(tables))]
        for file, table in zip(files, tables, strict=True):
            np.savetxt(file, table, delimiter=",", header=heading, comments="")
        return product.identify(folder / "robot.urdf", files)


def rows(logs):
    for splits in (MAIN, FURTHER):
        ratios = []
        for name, (robot, training, test, coupled) in splits.items():
            folder = logs / robot
            training, test = ([piece(folder, *each) for each in part] for part in (training, test))
            model, peer = (
                identified(folder, training),
                LeastSquares(folder / "robot.urdf", training, coupled),
            )
            ours, theirs = error(model, test), error(peer, test)
            ratios.append(ours / theirs)
            *motion, torque = smoothed(test[0])
            deviations = (model.torque(*motion) - torque) / model.torque_std(*motion)
            yield (
                name,
                f"{ours:.3g}",
                f"{theirs:.3g}",
                f"{ratios[-1]:.2f}",
                f"{deviations.std():.1f}",
            )
        yield "**geometric mean**", "", "", f"{np.exp(np.log(ratios).mean()):.2f}", ""
