"""Telling a push or a blockage from what the URDF merely gets wrong."""

from collections import deque

import numpy as np

from ...policy import Array
from .whole_arm import WholeArm

WINDOW = 0.04  # s
DOUBT = 0.6  # of each of the URDF's inertial parameters
PAYLOAD = 0.03  # of the arm's mass, that any link may carry besides
FRICTION = 0.15  # of the effort limit
NOISE = 0.02  # of the effort limit
CHANGE = 0.15  # of the first doubt, that returns after a pause
SIGMAS = 3.0
REPEATS = 5.0  # the root of the number of windows in a second
STUCK = 0.03  # rad/s, below which static friction may balance any small torque


class Monitor:
    """Learns the arm's torque from its motion, by a Kalman filter, and reports what surprises it.

    The model is linear in the links' inertias, their uncompensated weights, and each joint's
    rotor inertia, friction and offset. It serves safety alone: no learner sees it.
    """

    def __init__(self, body: WholeArm, threshold: float, latency: float) -> None:
        robot = self.robot = body.robot
        effort, order = robot.limits.effort, robot.to_model
        self.threshold, self.noise = threshold * effort, NOISE * effort
        links = np.array([inertia.toDynamicParameters() for inertia in robot.model.inertias[1:]])
        payload = PAYLOAD * links[:, 0].sum() * np.repeat([1, 0.1, 0.01], [1, 3, 6])
        doubt = DOUBT * np.abs(links) + payload
        rotors = robot.model.armature[robot.from_model]
        inertia = np.diag(robot.mass_matrix(body.start[: robot.n]))
        by_joint = [inertia + 0.01 * effort, *[FRICTION * effort] * 3, 0.05 * effort]
        spread = np.concatenate([doubt.ravel(), doubt[:, :4].ravel(), *by_joint])
        self.mean = np.r_[links.ravel(), np.zeros(4 * len(order)), rotors, np.zeros(4 * len(order))]
        self.covariance = self.prior = np.diag(spread**2)
        self.keep()
        self.coulomb = np.zeros((robot.n, len(spread)))  # sums each joint's two Coulomb terms
        self.coulomb[:, -3 * robot.n : -robot.n] = np.tile(np.eye(robot.n), 2)
        self.latency = latency
        self.late = [0.0, 0.0]  # s, in the last window and in this one
        self.before = np.zeros((0, robot.n))  # the last window's torques
        self.under_way: deque[tuple[float, Array]] = deque()
        self.acting: Array | None = None
        self.window: list[tuple[float, Array, Array, Array]] = []

    def sent(self, time: float, torque: Array) -> None:
        """`torque` is on top of the URDF's gravity."""
        self.under_way.append((time, torque))

    def held_up(self, seconds: float) -> None:
        """A command leaves this late, so the torque that acts is not quite the one meant."""
        self.late[-1] = max(self.late[-1], seconds)

    def keep(self) -> None:
        """Take all that was learned so far for sound."""
        self.kept = self.mean, self.covariance

    def recant(self) -> None:
        """After a disturbance, whose beginning may have been learned as part of the arm."""
        self.mean, self.covariance = self.kept

    def relent(self) -> None:
        """The operator says that all is well, so the arm itself may have changed."""
        self.covariance = self.covariance + CHANGE**2 * self.prior
        self.keep()
        self.forget()

    def forget(self) -> None:
        """After a gap in the states or the commands."""
        self.under_way.clear()
        self.acting, self.window, self.late = None, [], [0.0, 0.0]

    @property
    def grip(self) -> Array:
        """Each joint's Coulomb friction, as far as the arm has shown it."""
        return np.abs(self.coulomb @ self.mean)

    def friction(self, dq: Array) -> Array:
        """The friction torques at these speeds, as far as the arm has shown them."""
        viscous, wide, sharp = self.mean[-4 * len(dq) : -len(dq)].reshape(3, -1)
        torque = viscous * dq + wide * np.tanh(dq / 0.1) + sharp * np.tanh(dq / 0.02)
        return torque * (torque * dq > 0)

    def measured(self, time: float, step: float, q: Array, dq: Array) -> str:
        """Describe the disturbance, if the window that this state closes shows one."""
        while self.under_way and self.under_way[0][0] + self.latency <= time - step / 2:
            self.acting = self.under_way.popleft()[1]
        if self.acting is None:
            return ""
        self.window.append((time, q.copy(), dq, self.acting))
        if time - self.window[0][0] < WINDOW:
            return ""
        window, self.window = self.window, self.window[-1:]
        return self._judge(*map(np.array, zip(*window, strict=True)))

    def _judge(self, times: Array, q: Array, dq: Array, torques: Array) -> str:
        duration = times[-1] - times[0]
        weights = np.diff(times) / duration
        swing = np.ptp(np.vstack([self.before, torques]), axis=0)
        mistimed = 0.1 * np.ptp(torques, axis=0) + min(max(self.late) / duration, 1) * swing
        self.late, self.before = [self.late[-1], 0.0], torques
        if duration > 2 * WINDOW:
            return ""
        speeds = (dq[1:] + dq[:-1]) / 2
        columns = self._columns(weights, q.mean(axis=0), speeds, (dq[-1] - dq[0]) / duration)
        surprise = weights @ torques[1:] - columns @ self.mean
        shared = columns @ self.covariance
        doubt = shared @ columns.T
        coulomb_doubt = np.sqrt(np.abs(((self.coulomb @ self.covariance) * self.coulomb).sum(1)))
        coulomb = self.grip + coulomb_doubt
        # Static friction, and the timing of a torque that changes, are beyond the model.
        stuck = coulomb * (weights @ (np.abs(speeds) < STUCK))
        slack = stuck + mistimed
        excess = np.abs(surprise) - SIGMAS * np.sqrt(np.abs(np.diag(doubt))) - slack
        if (excess > self.threshold).any():
            joint = int((excess / self.threshold).argmax())
            return (
                f"the arm was pushed or blocked: {abs(surprise[joint]):.3g} N·m unexplained "
                f"at {self.robot.joint_names[joint]}"
            )
        # A stuck joint hides the same torque window after window, so that does not average out.
        errors = self.noise**2 + (REPEATS * stuck + mistimed) ** 2
        gain = np.linalg.solve(doubt + np.diag(errors), shared).T
        self.mean = self.mean + gain @ surprise
        covariance = self.covariance - gain @ shared
        self.covariance = (covariance + covariance.T) / 2
        return ""

    def _columns(self, weights: Array, q: Array, speeds: Array, ddq: Array) -> Array:
        robot, dq = self.robot, weights @ speeds
        links = robot.regressor(q, dq, ddq), robot.weight_regressor(q)
        rubbing = weights @ np.tanh(speeds / 0.1), weights @ np.tanh(speeds / 0.02)
        return np.hstack([*links, *map(np.diag, (ddq, dq, *rubbing)), np.eye(robot.n)])
