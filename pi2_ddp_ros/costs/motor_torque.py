"""The price of the motors' whole torque, gravity included."""

from dataclasses import dataclass

import numpy as np

from ..config.schema import REQUIRED, Numbers, number, numbers, setting
from ..config.terms import TermSettings
from ..config.vectors import vector
from ..policy import Array
from ..robot import Robot
from .scene import Scene
from .term import Stages, Term


@dataclass(frozen=True)
class MotorTorque(TermSettings):
    """Charges for the whole torque, which heats a motor. The effort is that on top of gravity."""

    weight: Numbers = setting(REQUIRED, numbers(0), "Raw weights as `cost.effort`, one a motor.")
    time: float = setting(
        0.0, number(0), "A torque built up in less than this costs more than holding it does, s."
    )

    def build(self, scene: Scene) -> Term:
        weights = vector("weight", self.weight, scene.robot.m)
        return WholeTorque(scene.robot, weights, self.time, scene.dt)


class WholeTorque(Term):
    """1/2 w (τ² + (time dτ/dt)²) at each step, with τ = u + g(q) by the URDF."""

    def __init__(self, robot: Robot, weights: Array, time: float, dt: float) -> None:
        self.robot, self.weights, self.time, self.dt = robot, np.tile(weights, 2), time, dt

    def step_costs(self, stages: Stages) -> Array:
        costs = 0.5 * (self.weights * self._residuals(stages) ** 2).sum(axis=-1)
        costs[..., -1] = 0  # no step follows the final state
        return costs

    def quadratic(self, stages: Stages) -> tuple[Array, Array]:
        n, m, steps = self.robot.n, self.robot.m, self.time / self.dt
        q_by_z, dq_by_z, previous_by_z, torque_by_z = np.split(np.eye(stages.size), [n, 2 * n, -m])
        now, before = self.robot.gravity_jacobian(self._postures(stages))[..., self.robot.motors, :]
        whole_by_z = torque_by_z + now @ q_by_z
        last_by_z = previous_by_z + before @ (q_by_z - self.dt * dq_by_z)
        jacobian = np.concatenate([whole_by_z, steps * (whole_by_z - last_by_z)], axis=1)
        jacobian[-1] = 0
        weighted = jacobian.swapaxes(1, 2) * self.weights
        gradient = (weighted @ self._residuals(stages)[..., None])[..., 0]
        return gradient, weighted @ jacobian  # Gauss-Newton

    def _residuals(self, stages: Stages) -> Array:
        """τ, and then `time` times its rate: (..., N+1, 2m)."""
        now, before = self.robot.gravity(self._postures(stages))[..., self.robot.motors]
        whole, last = stages.torque + now, stages.previous_torque + before
        return np.concatenate([whole, self.time / self.dt * (whole - last)], axis=-1)

    def _postures(self, stages: Stages) -> Array:
        """Each stage's, and that of a step before as far as the stage can tell."""
        return np.array([stages.q, stages.q - self.dt * stages.dq])
