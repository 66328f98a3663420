"""The arm's torque as a function of its motion, learned by a Kalman filter as it moves."""

from typing import NamedTuple

import numpy as np

from ...model.rigid_body import urdf_links
from ...policy import Array
from ...robot import Robot
from .calibration import Calibration

# The prior's standard deviations.
INERTIAL_STD = 0.6  # of each of the URDF's inertial parameters
PAYLOAD_STD = 0.03  # of the arm's mass, which any link may carry besides,
PAYLOAD_REACH = 0.1  # m from its frame
ROTOR_STD = 0.01  # kg·m² for each N·m of effort limit, on top of the joint's whole inertia
FRICTION_STD = 0.15  # of the effort limit, as in a gearbox of a high ratio
OFFSET_STD = 0.05  # of the effort limit: cables and springs
INFLATION = 0.15  # of each of these, which returns when the arm may have changed
FRICTION_WIDTHS = (0.1, 0.02)  # rad/s; their blend stands for Coulomb friction of any sharpness


class Belief(NamedTuple):
    mean: Array
    covariance: Array


def friction_features(dq: Array) -> Array:
    """(3, ..., n): viscous friction, then Coulomb friction of each width."""
    return np.stack([dq, *(np.tanh(dq / width) for width in FRICTION_WIDTHS)])


class TorqueModel:
    """Linear in the links' inertias, their uncompensated weights, and each joint's rotor inertia,
    friction and offset. It serves safety alone: no learner sees it.
    """

    def __init__(self, robot: Robot, q: Array, calibration: Calibration) -> None:
        self.robot, self.gain = robot, calibration.gain
        effort, n = robot.limits.effort, robot.n
        links = urdf_links(robot)
        payload = PAYLOAD_STD * links[:, 0].sum()
        powers = np.repeat([0, 1, 2], [1, 3, 6])  # a mass, first moments, second moments
        link_std = INERTIAL_STD * np.abs(links) + payload * PAYLOAD_REACH**powers
        # Motors that are too strong or too weak compensate gravity by as much too much or little.
        weight_std = link_std[:, :4] + np.abs(self.gain - 1).max() * np.abs(links[:, :4])
        coulomb = calibration.friction / len(FRICTION_WIDTHS)
        rotor_std = np.diag(robot.mass_matrix(q)) + ROTOR_STD * effort
        means_and_stds = [
            (links.ravel(), link_std.ravel()),
            (np.zeros(weight_std.size), weight_std.ravel()),
            (robot.armature, rotor_std),
            (np.r_[np.zeros(n), coulomb, coulomb], np.tile(FRICTION_STD * effort, 3)),
            (np.zeros(n), OFFSET_STD * effort),
        ]
        mean, std = map(np.concatenate, zip(*means_and_stds, strict=True))
        self.prior = self.belief = self.saved = Belief(mean, np.diag(std**2))
        self.friction_rows = np.arange(-4 * n, -n).reshape(3, n)

    def regressor(self, q: Array, dq: Array, ddq: Array, friction: Array) -> Array:
        """(n, parameters). `friction` holds the friction features, (3, n)."""
        robot = self.robot
        bodies = np.hstack([robot.regressor(q, dq, ddq), robot.weight_regressor(q), np.diag(ddq)])
        return np.hstack([bodies / self.gain[:, None], *map(np.diag, friction), np.eye(robot.n)])

    def predict(self, regressor: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation of the torque."""
        mean, covariance = self.belief
        variance = ((regressor @ covariance) * regressor).sum(axis=1)
        return regressor @ mean, np.sqrt(np.abs(variance))

    def update(self, regressor: Array, innovation: Array, noise_variance: Array) -> None:
        mean, covariance = self.belief
        cross_covariance = regressor @ covariance
        innovation_covariance = cross_covariance @ regressor.T + np.diag(noise_variance)
        gain = np.linalg.solve(innovation_covariance, cross_covariance).T
        covariance = covariance - gain @ cross_covariance
        self.belief = Belief(mean + gain @ innovation, (covariance + covariance.T) / 2)

    def coulomb_friction(self) -> tuple[Array, Array]:
        """The size and the standard deviation of each joint's."""
        (mean, covariance), (wide, sharp) = self.belief, self.friction_rows[1:]
        variance = covariance[wide, wide] + covariance[sharp, sharp] + 2 * covariance[wide, sharp]
        return np.abs(mean[wide] + mean[sharp]), np.sqrt(np.abs(variance))

    def friction(self, dq: Array) -> Array:
        """The friction torques at these velocities; none where the estimate would drive a joint."""
        torque = (self.belief.mean[self.friction_rows] * friction_features(dq)).sum(axis=0)
        return np.where(torque * dq > 0, torque, 0.0)

    def checkpoint(self) -> None:
        """Take all that was learned so far for sound."""
        self.saved = self.belief

    def roll_back(self) -> None:
        """After a disturbance, whose beginning may have been learned as part of the arm."""
        self.belief = self.saved

    def allow_for(self, deviations: Array) -> None:
        """The rigid body's parameters may have changed by `deviations` (14b + n, k) @ N(0, 1)."""
        mean, covariance = self.belief
        root = np.pad(deviations, ((0, len(mean) - len(deviations)), (0, 0)))
        self.belief = self.saved = Belief(mean, covariance + root @ root.T)

    def inflate(self) -> None:
        """After a pause, in which the operator may have changed the arm."""
        mean, covariance = self.belief
        self.belief = self.saved = Belief(mean, covariance + INFLATION**2 * self.prior.covariance)
