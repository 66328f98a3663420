"""The torques of rigid links and rotors, which are linear in their inertial parameters."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pinocchio as pin

from ..policy import Array
from ..robot import Robot
from .signals import Signals


@dataclass(frozen=True)
class RigidBody:
    """Links are in Pinocchio's order, each with its ten parameters in its joint's frame:
    the mass, the first moment (3), and the inertia about the origin (xx, xy, yy, xz, yz, zz).
    """

    robot: Robot  # for its geometry alone
    links: Array  # (b, 10), for the n joints and their mimics
    # (b, 4) the mass and first moment whose weight the commands carry: what gravity compensation
    # misses in a session, and all of each link in a log
    uncompensated: Array
    rotors: Array  # (n,) kg·m² or kg, in the order of the joints

    @classmethod
    def of_parameters(cls, robot: Robot, parameters: Array) -> RigidBody:
        """From one vector (14b + n,), in the order of `regressor`'s columns."""
        b = robot.body_count
        links, uncompensated, rotors = np.split(parameters, [10 * b, 14 * b])
        return cls(robot, links.reshape(-1, 10), uncompensated.reshape(-1, 4), rotors)

    @property
    def parameters(self) -> Array:
        return np.r_[self.links.ravel(), self.uncompensated.ravel(), self.rotors]

    def torque(self, signals: Signals) -> Array:
        """The torques (steps, n) on top of gravity compensation."""
        robot = self.robot
        links = robot.each(pin.rnea, self._model, signals.q, signals.dq, signals.ddq)
        rotors = self.rotors * signals.ddq
        return robot.torques(links) + rotors - self.compensation(signals.q)

    def compensation(self, q: Array) -> Array:
        """The torques (steps, n) that the motors add to each command."""
        robot, gravity = self.robot, pin.computeGeneralizedGravity
        loaded, ballast = (robot.each(gravity, model, q) for model in self._compensated)
        return robot.driven * robot.torques(loaded - ballast)

    def mass_matrix(self, q: Array) -> Array:
        """(steps, n, n)"""
        inertia = self.robot.each(pin.crba, self._model, q)
        return self.robot.matrices(inertia, q.shape[:-1]) + np.diag(self.rotors)

    def jacobians(self, signals: Signals) -> dict[str, Array]:
        """The Jacobians (steps, n, n) of `torque`, by signal."""
        robot, steps = self.robot, len(signals)
        state = signals.q, signals.dq, signals.ddq
        links = robot.each(pin.computeRNEADerivatives, self._model, *state)
        by_q, by_dq, by_ddq = robot.matrices(links, (steps, 3)).swapaxes(0, 1)
        loaded, ballast = (
            robot.each(pin.computeGeneralizedGravityDerivatives, model, signals.q)
            for model in self._compensated
        )
        compensation = robot.matrices(loaded - ballast, (steps,))
        return {
            "q": by_q - robot.driven[:, None] * compensation,
            "dq": by_dq,
            "ddq": by_ddq + np.diag(self.rotors),
        }

    @cached_property
    def _model(self) -> pin.Model:
        return _with_links(self.robot, self.links)

    @cached_property
    def _compensated(self) -> tuple[pin.Model, pin.Model]:
        """Two models whose gravity torques differ by the compensation.

        A compensated mass may come out as zero or less, which Pinocchio does not support. Torques
        are linear in the masses, so both models carry ballast.
        """
        compensated, ballast = np.zeros((2, *self.links.shape))
        compensated[:, :4] = self.links[:, :4] - self.uncompensated
        ballast[:, 0] = 1 + 2 * np.abs(compensated).max()
        return _with_links(self.robot, ballast + compensated), _with_links(self.robot, ballast)


def regressor(robot: Robot, signals: Signals) -> Array:
    """The torques (steps, n, 14b + n) by `RigidBody.parameters`, from the geometry alone."""
    driven = robot.driven[:, None]
    links = robot.regressor(signals.q, signals.dq, signals.ddq)
    weight = robot.weight_regressor(signals.q)
    # Nothing compensates gravity at a joint with no motor.
    links[..., np.arange(10 * robot.body_count) % 10 < 4] += (1 - driven) * weight
    rotors = signals.ddq[..., None] * np.eye(robot.n)
    return np.concatenate([links, driven * weight, rotors], axis=-1)


def urdf_links(robot: Robot) -> Array:
    """The parameters (b, 10) that the URDF gives, with what is fixed to each link."""
    return np.array([link.toDynamicParameters() for link in list(robot.model.inertias)[1:]])


def _with_links(robot: Robot, links: Array) -> pin.Model:
    model = robot.model.copy()
    model.armature = np.zeros(robot.body_count)
    for joint, parameters in enumerate(links, start=1):
        model.inertias[joint] = pin.Inertia.FromDynamicParameters(parameters)
    return model
