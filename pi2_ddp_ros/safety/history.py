"""What the guard remembers of the last few control periods."""

import math
from collections import deque

import numpy as np

from ..policy import Array
from .envelope import Envelope


class History:
    """The recent states and commands of K arms, which were held with no torque before."""

    def __init__(self, envelope: Envelope, x: Array) -> None:
        period, latency, window = envelope.period, envelope.latency, envelope.window
        self.window, self.n = window, envelope.arm.robot.n
        periods = round(window / period)
        self.states = deque([x.copy()] * (periods + 1), maxlen=periods + 1)
        count = math.ceil((window + latency) / period - 1e-9)
        self.commands = np.zeros((count, len(x), envelope.arm.robot.m))  # the newest first
        begins = latency - period * np.arange(1, count + 1)  # when each acts, counted from now

        def overlap(first: float, last: float) -> Array:
            seconds = np.minimum(begins + period, last) - np.maximum(begins, first)
            return np.maximum(seconds, 0)[:, None, None]

        self._share_of_window = overlap(-window, 0) / window
        self._share_of_horizon = overlap(0, latency) / envelope.horizon
        self._share_of_next = 1 - latency / envelope.horizon

    def measured(self, x: Array) -> None:
        self.states.append(x.copy())

    def sent(self, torque: Array) -> None:
        self.commands = np.concatenate([torque[None], self.commands[:-1]])

    def last_window(self) -> tuple[Array, Array, Array]:
        """The states when it began, and the mean acceleration and the mean torque since."""
        first, last = self.states[0], self.states[-1]
        ddq = (last[:, self.n :] - first[:, self.n :]) / self.window
        return first, ddq, (self._share_of_window * self.commands).sum(axis=0)

    def mean_over_horizon(self, torque: Array, rows: Array | slice = slice(None)) -> Array:
        """The mean of the commands that are still under way, and then this torque."""
        under_way = (self._share_of_horizon * self.commands[:, rows]).sum(axis=0)
        return under_way + self._share_of_next * torque
