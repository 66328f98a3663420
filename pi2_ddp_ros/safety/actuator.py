"""What lies between a command and its torque: a delay, a first-order lag and a rate limit."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..policy import Array


@dataclass(frozen=True, eq=False)
class Actuator:
    delay: float  # s
    lag: float = 0.0  # s
    rate: Array | None = None  # (m,) N·m/s

    @property
    def mean_delay(self) -> float:
        return self.delay + self.lag

    def drives(self, commands: Array, period: float) -> Array:
        """Two series (2, K, m) for commands (K, m), each held for a period.

        The first is the torque as a second difference of positions feels it: averaged over a
        triangle round each step's beginning. The second is the second difference of the torque
        of the step before, which a spring's wind-up follows.
        """
        if self.rate is not None:
            commands = self._rate_limited(commands, period)
        count = len(commands)
        changes = np.diff(commands, axis=0, prepend=0 * commands[:1])
        # Each change of command is a step. Row k is its age at time (k - 1) period.
        ages = period * np.subtract.outer(np.arange(-1, count + 1), np.arange(count))
        impulse, travel = (each @ changes for each in self._step_integrals(ages))
        held = np.diff(impulse, axis=0, prepend=0 * impulse[:1]) / period
        drives = np.diff([travel, held], 2, axis=1) / period**2
        drives[:, 0] *= 2  # the first window is half a one, mirrored
        return drives

    def _step_integrals(self, ages: Array) -> tuple[Array, Array]:
        """The first and second integrals of the answer to a unit step."""
        time = np.maximum(ages - self.delay, 0)
        behind = -self.lag * np.expm1(-time / self.lag) if self.lag else 0.0
        impulse = time - behind
        return impulse, time**2 / 2 - self.lag * impulse

    def _rate_limited(self, commands: Array, period: float) -> Array:
        """Each step's mean torque, as it ramps towards the command."""
        assert self.rate is not None
        means, torque = np.empty(commands.shape), np.zeros(commands.shape[1])
        for step, command in enumerate(commands):
            ramping = np.minimum(np.abs(command - torque) / self.rate, period)
            change = np.sign(command - torque) * self.rate * ramping
            means[step] = torque + change * (1 - ramping / (2 * period))
            torque = torque + change
        return means
