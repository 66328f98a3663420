"""The last resort between a policy and the arm's limits."""

import numpy as np

from ..policy import Array
from ..problem import Problem


class Guard:
    """Watches K arms, each from the start of a motion, once every `period` seconds."""

    def __init__(self, problem: Problem, period: float, latency: float = 0.0) -> None:
        self.problem, self.period, self.latency = problem, period, latency

    def filter(self, x: Array, u: Array) -> tuple[Array, Array]:
        """Return safe torques (K, m) near u for states (K, 2n), and which rows it overrode."""
        low, high = self.problem.torque_bounds(x[:, : self.problem.robot.n])
        return np.clip(u, low, high), np.zeros(len(x), bool)
