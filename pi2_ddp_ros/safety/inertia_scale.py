"""What a motion so far shows of how the arm differs from its URDF."""

from collections import deque

import numpy as np

from ..policy import Array
from ..robot import Robot

HEAVIEST = 1 / 0.6  # the true inertia may be this many times the URDF's
WINDOW = 0.02  # s: accelerations are measured over at least this long, to average out noise
STILL = 0.1  # rad/s, below which friction has not yet its full strength
MOST_PENDING = 50  # windows; digesting more at once would stall a real-time loop


class InertiaScaleEstimator:
    """For K arms, fits torque = scale * (the URDF's torque) + disturbance, joint by joint.

    Recording is cheap. The fit is only made for an arm that comes near a limit.
    """

    def __init__(self, robot: Robot, x: Array, period: float, latency: float) -> None:
        self.robot = robot
        self.ticks = max(1, round(WINDOW / period))
        self.duration = self.ticks * period
        self.torque = np.zeros((len(x), robot.m))  # the last one sent
        self.in_flight = deque([self.torque] * round(latency / period))
        self.acting: list[Array] = []
        self.opening = x.copy()
        self.acceleration = np.zeros((len(x), robot.n))
        self.windows: deque[tuple[Array, Array, Array]] = deque(maxlen=MOST_PENDING)
        self.pending = np.zeros(len(x), int)
        # Sums of products of (the URDF's torque, the sign of velocity, the torque), and a count.
        self.moments = np.zeros((len(x), robot.n, 3, 3))
        self.count = np.zeros((len(x), 1))
        self.recent = np.zeros((len(x), robot.n, 3))

    def measured(self, x: Array) -> None:
        if len(self.acting) < self.ticks:
            return
        n, x = self.robot.n, x.copy()
        self.acceleration = (x[:, n:] - self.opening[:, n:]) / self.duration
        self.windows.append((self.opening, x, sum(self.acting[1:], self.acting[0]) / self.ticks))
        self.pending += 1
        self.opening, self.acting = x, []

    def sent(self, torque: Array) -> None:
        self.torque = torque.copy()
        self.in_flight.append(self.torque)
        self.acting.append(self.in_flight.popleft())

    def estimate(self, rows: Array, dq: Array) -> tuple[Array, Array, Array]:
        """For these arms, each (len(rows), n): the scale, its possible excess, the disturbance."""
        for age in range(min(self.pending[rows].max(), len(self.windows)), 0, -1):
            self._digest(rows[self.pending[rows] >= age], *self.windows[-age])
        self.pending[rows] = 0

        moments, count = self.moments[rows], self.count[rows]
        # Take friction out, then regress what is left of the torque on the URDF's.
        friction = moments[..., 1]
        moments = moments - friction[..., None] * friction[..., None, :] / (
            friction[..., 1, None, None] + 1e-3
        )
        model, cross, torque = moments[..., 0, 0] + 1e-12, moments[..., 0, 2], moments[..., 2, 2]
        fit = cross / model
        variance = np.maximum(torque - fit * cross, 0) / (model * np.maximum(count - 2, 1))
        # The errors of successive windows are far from independent, hence the generous factor.
        spread = np.sqrt(variance * np.sqrt(count)) + 1 / np.maximum(count, 1e-3) ** 2
        trust = 1 / (1 + (spread / 0.2) ** 2) * (fit > 0.1)
        scale = 1 + trust * (np.clip(fit, 0.2, 5) - 1)
        excess = np.minimum(np.where(fit > 0.1, 2 * spread / scale, np.inf), HEAVIEST - 1)
        coulomb = (friction[..., 2] - scale * friction[..., 0]) / (friction[..., 1] + 1)
        recent, turned = self.recent[rows], np.tanh(dq / STILL) - self.recent[rows, :, 1]
        return scale, excess, recent[..., 2] - scale * recent[..., 0] + coulomb * turned

    def _digest(self, rows: Array, opening: Array, closing: Array, torque: Array) -> None:
        robot, n = self.robot, self.robot.n
        middle = (opening[rows] + closing[rows]) / 2
        ddq = (closing[rows, n:] - opening[rows, n:]) / self.duration
        sample = np.zeros((len(rows), n, 3))
        sample[..., 0] = robot.inverse_dynamics(middle[:, :n], middle[:, n:], ddq)
        sample[..., 1] = np.tanh(middle[:, n:] / STILL)
        sample[:, robot.motors, 2] = torque[rows]
        self.moments[rows] += sample[..., None] * sample[..., None, :]
        self.count[rows] += 1
        # Believing each window in full would be unstable where the scale is still wrong.
        self.recent[rows] = (self.recent[rows] + sample) / 2
