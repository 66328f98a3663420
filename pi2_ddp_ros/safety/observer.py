"""An arm's state now and when the next command will act, from its positions and its model."""

from collections import deque
from math import ceil, exp

import numpy as np

from ..policy import Array
from .response_model import ResponseModel

LONGEST_DELAY = 0.2  # s of commands that are kept
BANDWIDTHS = 8.0, 50.0  # rad/s: slower would lose a falling arm, and faster gains nothing
QUICKEST_DAMPING = 16.0  # 1/s
DAMPING_PHASE = 0.7  # the damping times the delay: stable even if the prediction is of no use


class Observer:
    """A critically damped observer of positions, velocities and the unexplained torque.

    It runs once a period: `measured`, then `sent`. It ignores the measured velocities.
    """

    def __init__(
        self, model: ResponseModel, period: float, delay: float, bandwidth: float, x: Array
    ) -> None:
        self.period, robot = period, model.robot
        self.q, self.dq = x[: robot.n].copy(), x[robot.n :].copy()
        self.disturbance = np.zeros(robot.n)  # N·m that act besides the model's
        self.acceleration = np.zeros(robot.n)  # over the last period, by the model
        self.surprise = np.zeros(robot.n)  # the last positions, less those expected
        kept = ceil(LONGEST_DELAY / period) + 2
        self.commands = deque([np.zeros(robot.m)] * kept, kept)  # the newest first
        self.retune(model, delay, bandwidth)

    def retune(self, model: ResponseModel, delay: float, bandwidth: float) -> None:
        self.model, self.delay = model, min(delay, LONGEST_DELAY)
        self.bandwidth = float(np.clip(bandwidth, *BANDWIDTHS))
        self.dynamics = model.at(self.q, self.dq)

    def sent(self, command: Array) -> None:
        self.commands.appendleft(command)

    def measured(self, q: Array) -> None:
        """Take the positions one period after the last command was sent."""
        period, pole = self.period, exp(-self.bandwidth * self.period)
        periods, part = divmod(self.delay / period, 1)
        acted = (1 - part) * self.commands[int(periods)] + part * self.commands[int(periods) + 1]
        expected_q, expected_dq = self._advance(self.q, self.dq, acted, period)
        self.acceleration = (expected_dq - self.dq) / period
        surprise = self.surprise = q - expected_q
        self.q = expected_q + (1 - pole**3) * surprise
        self.dq = expected_dq + 1.5 * (1 - pole) ** 2 * (1 + pole) * surprise / period
        self.disturbance = self.disturbance + (1 - pole) ** 3 / period**2 * (
            self.dynamics.inertia @ surprise
        )
        self.dynamics = self.model.at(self.q, self.dq)

    def predicted(self, q: Array, dq: Array) -> tuple[Array, Array]:
        """Where the commands under way take this state, by the time that a new one acts."""
        periods, part = divmod(self.delay / self.period, 1)
        if part:
            q, dq = self._advance(q, dq, self.commands[int(periods)], part * self.period)
        for age in reversed(range(int(periods))):
            q, dq = self._advance(q, dq, self.commands[age], self.period)
        return q, dq

    def damping(self, resonance: float) -> float:
        """How quickly (1/s) a feedback on the predicted state may take a speed error away."""
        by_delay = DAMPING_PHASE / (self.period + self.delay)
        return min(QUICKEST_DAMPING, by_delay, self.bandwidth / 2, resonance / 3)

    def _advance(self, q: Array, dq: Array, command: Array, time: float) -> tuple[Array, Array]:
        torque = self.model.robot.selection @ (self.model.parameters.gain * command)
        return self.dynamics.advance(q, dq, torque + self.disturbance, time)
