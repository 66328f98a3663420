"""A coarse physical model of an arm: its URDF, with the few corrections that a short test shows.

    gain u(t - delay) = M(q) ddq + h(q, dq) + load(q) + friction(dq)

It serves safety and the sizing of exploration. It enters no learner's update.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from ..model.rigid_body import urdf_links
from ..policy import Array
from ..robot import Robot
from ..robot.arm import Arm

STICKING_SPEED = 0.02  # rad/s, below which dry friction may have any value up to its full one
PRESLIDING_SPEED = 0.1  # rad/s, by which friction that builds up gradually has done so
TOOL_MASS = 0.01  # of the arm's mass: the usual size of what a tool holds, and the URDF omits
LEAST_ROTOR = 0.05  # of the inertia that a joint feels: what a URDF without rotors may omit


class Parameters(NamedTuple):
    gain: Array  # (m,) torque per command
    compliance: Array  # (m,) rad by which a command winds up the spring behind the encoder
    bodies: Array  # (n + 1,) logarithm of the scale of each link's inertia, then of the tool's
    rotors: Array  # (n,) logarithm of the scale of each rotor's inertia
    weights: Array  # (n + 4,) uncompensated: shares of the links, kg at the tool, its kg·m
    offset: Array  # (n,) N·m
    friction: Array  # (3n,) logarithms: viscous, dry at once, and dry from PRESLIDING_SPEED on

    @classmethod
    def of(cls, vector: Array, n: int, m: int) -> Parameters:
        """Name the parts of the last axis."""
        return cls(*np.split(vector, np.cumsum([m, m, n + 1, n, n + 4, n]), axis=-1))

    def vector(self) -> Array:
        return np.concatenate(self, axis=-1)


class Bodies:
    """The URDF as the columns that `Parameters` weigh, in Pinocchio's order of joints."""

    def __init__(self, arm: Arm) -> None:
        robot, tool = arm.robot, arm.kinematics.tool
        self.robot, n, b = robot, robot.n, robot.body_count
        links = urdf_links(robot)
        self.mass = float(links[:, 0].sum())
        holder = robot.from_model[tool.body]
        point = pin.Inertia(1.0, tool.placement[:3, 3].copy(), np.zeros((3, 3)))

        # A mimic joint's link is scaled with its leader's.
        columns = robot.from_model[:n].argsort().argsort()
        leaders = [*range(n), *(mimic.leader for mimic in robot.coupling.mimics)]
        self.inertias = np.zeros((b, 10, n + 1))
        self.inertias[np.arange(b), :, columns[leaders][robot.to_model]] = links
        self.inertias[holder, :, n] = TOOL_MASS * self.mass * point.toDynamicParameters()
        weights = np.zeros((b, 4, n + 4))
        weights[..., :n] = self.inertias[:, :4, :n]
        weights[holder, :, n] = point.toDynamicParameters()[:4]
        weights[holder, 1:, n + 1 :] = np.eye(3)
        self.weights = weights.reshape(4 * b, -1)
        felt = 1 / np.diag(np.linalg.inv(robot.mass_matrix(np.zeros(n))))
        self.rotors = np.maximum(robot.armature, LEAST_ROTOR * felt)

    def scaled(self, parameters: Parameters) -> Robot:
        """The robot with these inertias."""
        robot, model = self.robot, self.robot.model.copy()
        for joint, link in enumerate(self.inertias @ np.exp(parameters.bodies), start=1):
            if link[0] > 0:
                model.inertias[joint] = pin.Inertia.FromDynamicParameters(link)
        return robot.with_inertias(model, self.rotors * np.exp(parameters.rotors))


@dataclass(frozen=True)
class LocalDynamics:
    """The model at one state, in joint torques (n,)."""

    inertia: Array  # (n, n)
    mobility: Array  # (n, n), its inverse
    load: Array  # static
    drag: Array  # Coriolis torques and viscous friction
    dry: Array  # the size of dry friction

    def advance(self, q: Array, dq: Array, torque: Array, time: float) -> tuple[Array, Array]:
        """The state after holding a torque. Dry friction can stop a joint, but not turn it back."""
        by_torque = time * self.mobility
        free = dq + by_torque @ (torque - self.load - self.drag)
        friction = self.dry * np.tanh(dq / STICKING_SPEED)
        for _ in range(3):  # relaxed Jacobi iterations
            stopping = friction + 0.7 * (free - by_torque @ friction) / by_torque.diagonal()
            friction = np.minimum(np.maximum(stopping, -self.dry), self.dry)
        after = free - by_torque @ friction
        return q + time * (dq + after) / 2, after


class ResponseModel:
    def __init__(self, bodies: Bodies, parameters: Parameters) -> None:
        self.parameters, self.robot = parameters, bodies.scaled(parameters)
        self.weights = bodies.weights @ parameters.weights
        self.row_gains = np.ones(self.robot.n)
        self.row_gains[self.robot.motors] = parameters.gain
        self.viscous, self.coulomb, self.gradual = np.exp(parameters.friction).reshape(3, -1)

    def torque(self, q: Array, dq: Array, ddq: Array) -> Array:
        """The commands (..., m) that make a motion (..., n)."""
        friction = self.viscous * dq + self.dry(dq) * np.tanh(dq / STICKING_SPEED)
        command = self.inverse_dynamics(q, dq, ddq) + friction / self.row_gains
        return command[..., self.robot.motors]

    def inertia(self, q: Array) -> Array:
        """The command per acceleration (..., m, n)."""
        return self.mass_matrix(q)[..., self.robot.motors, :]

    def mass_matrix(self, q: Array) -> Array:
        """As `Robot.mass_matrix`, but with commands in the motors' rows."""
        return self.robot.mass_matrix(q) / self.row_gains[:, None]

    def inverse_dynamics(self, q: Array, dq: Array, ddq: Array) -> Array:
        """Likewise. It has the load, but no friction, which a stop should not count on."""
        return (self.robot.inverse_dynamics(q, dq, ddq) + self.load(q)) / self.row_gains

    def load(self, q: Array) -> Array:
        """The joint torques (..., n) of what gravity compensation leaves out."""
        return self.robot.weight_regressor(q) @ self.weights + self.parameters.offset

    def dry(self, dq: Array) -> Array:
        """The size (..., n) of dry friction."""
        return self.coulomb + self.gradual * np.abs(np.tanh(dq / PRESLIDING_SPEED))

    def at(self, q: Array, dq: Array) -> LocalDynamics:
        inertia = self.robot.mass_matrix(q)
        drag = self.robot.inverse_dynamics(q, dq, np.zeros_like(q)) + self.viscous * dq
        return LocalDynamics(inertia, np.linalg.inv(inertia), self.load(q), drag, self.dry(dq))
