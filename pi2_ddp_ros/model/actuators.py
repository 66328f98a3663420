"""From commanded torques to those that the motors deliver."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..policy import Array
from .dynamics import TorqueHistory
from .signals import leaky_sum

LONGEST = 0.2  # s, of a delay or a lag: no torque control works beyond it
SHORTEST_LAG = 0.2  # steps; a shorter lag cannot be told from a delay


@dataclass(frozen=True)
class Actuators:
    """A command is held for a step, delayed, passed through a first-order lag, and scaled."""

    gain: Array  # (m,) relative to the other motors: a gain common to all looks like less mass
    delay: float = 0.0  # s
    lag: float = 0.0  # s, the time constant

    def delivered(self, u: Array, dt: float, before: Array | float = 0.0) -> Array:
        """The mean torque (N, m) in each step, for commands (N, m) that follow a steady one."""
        whole_steps, fraction = self._delay_in_steps(dt)
        padded = np.pad(u - before, ((whole_steps + 1, 0), (0, 0)))
        older, newer = padded[: len(u)], padded[1 : len(u) + 1]
        mean = fraction * older + (1 - fraction) * newer
        if self.lag:
            keep, of_older, of_newer = self._lag_step(dt)
            at_ends = leaky_sum(of_older * older + of_newer * newer, keep)
            mean -= self.lag / dt * np.diff(at_ends, axis=0, prepend=0)
        return self.gain * (mean + before)

    def state_space(self, dt: float) -> tuple[TorqueHistory, Array, Array]:
        """The same as a linear system: its history h, and the delivered torque by h and by u.

        The history holds each command that is still on its way, and then the lag's output.
        """
        whole_steps, fraction = self._delay_in_steps(dt)
        size = whole_steps + 1 + (1 if self.lag else 0)
        # For one motor, over the columns (u_j, h_j), in which column k is u_{j-k}.
        following, output = np.eye(size, size + 1), np.zeros(size + 1)
        delayed = [whole_steps + 1, whole_steps]
        output[delayed] = fraction, 1 - fraction
        if self.lag:
            following[-1] = 0
            following[-1, [-1, *delayed]] = self._lag_step(dt)
            output -= self.lag / dt * (following[-1] - np.eye(size + 1)[-1])
        motors, gains = np.eye(len(self.gain)), np.diag(self.gain)
        transition, intake = np.kron(following[:, 1:], motors), np.kron(following[:, :1], motors)
        return TorqueHistory(transition, intake), np.kron(output[1:], gains), output[0] * gains

    def timed(self, delay: float, lag: float, dt: float) -> Actuators:
        """With the nearest timing that makes sense. The sum is kept: data tell it best."""
        total = float(np.clip(delay + lag, 0, LONGEST))
        lag = min(lag, total)
        if lag < SHORTEST_LAG * dt:
            lag = 0.0
        return replace(self, delay=total - lag, lag=float(lag))

    def _delay_in_steps(self, dt: float) -> tuple[int, float]:
        whole_steps = int(self.delay // dt)
        return whole_steps, self.delay / dt - whole_steps

    def _lag_step(self, dt: float) -> tuple[float, float, float]:
        """The lag's output after a step, by its output before and by the two commands that act."""
        fraction = self._delay_in_steps(dt)[1]
        keep = np.exp(-dt / self.lag)
        kept_after_switch = np.exp(-(1 - fraction) * dt / self.lag)
        return keep, kept_after_switch - keep, 1 - kept_after_switch
