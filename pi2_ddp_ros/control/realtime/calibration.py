"""What the real-time controller takes an arm's response to be."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...policy import Array
from ...robot import Robot
from ...safety.response import Response

ASSUMED_DELAY = 0.02  # s, until it has been measured; more than most drivers have


@dataclass(frozen=True)
class Calibration:
    delay: float  # s from a measurement to the torque that answers it
    velocity_lag: float  # s by which the velocities trail the positions
    resonance: float  # rad/s
    gain: Array  # (n,) the acceleration that a command gives, over what the URDF predicts
    friction: Array  # (n,) dry, N·m of command
    response: Response | None = None  # None unless all this was measured

    @classmethod
    def assumed(cls, n: int, delay: float | None) -> Calibration:
        delay = ASSUMED_DELAY if delay is None else delay
        return cls(delay, 0.0, np.inf, np.ones(n), np.zeros(n))

    @classmethod
    def measured(cls, response: Response) -> Calibration:
        timing = response.delay, response.velocity_lag, response.resonance
        return cls(*timing, response.gain, response.friction, response)

    @property
    def lag(self) -> float:
        """From a torque being sent to its showing in the velocities, s."""
        return self.delay + self.velocity_lag


class CalibratedRobot:
    """The URDF's dynamics, in commands rather than torques. The robot may lack the last joints."""

    def __init__(self, robot: Robot, calibration: Calibration) -> None:
        self.robot, self.gain = robot, calibration.gain[: robot.n]

    def mass_matrix(self, q: Array) -> Array:
        return self.robot.mass_matrix(q) / self.gain[:, None]

    def inverse_dynamics(self, q: Array, dq: Array, ddq: Array) -> Array:
        return self.robot.inverse_dynamics(q, dq, ddq) / self.gain
