"""The torques of rigid links, which are linear in their unknown inertias."""

import numpy as np
import pinocchio as pin

from ..policy import Array
from ..robot import Robot
from .signals import Signals

# Pinocchio's ten parameters of a link: mass, first moment (3), inertia (6), as powers of length.
LENGTH_POWERS = np.array([0, 1, 1, 1, 2, 2, 2, 2, 2, 2])


def own_inertia(robot: Robot, q: Array) -> Array:
    """Each joint's entry on the mass matrix's diagonal, by parameter (n, 10n), at one pose."""
    rest = np.zeros((robot.n, robot.n))
    return np.einsum("iik->ik", robot.regressor(rest + q, rest, np.eye(robot.n)))


class RigidBody:
    """Ten parameters a link for its inertia, and four for weight that is not compensated."""

    def __init__(self, robot: Robot) -> None:
        self.robot, n = robot, robot.n
        offsets = [
            np.linalg.norm(place.translation) for place in list(robot.model.jointPlacements)[2:]
        ]
        length = max(0.5 * max(offsets, default=0.0), 0.1)
        self.units = np.tile(length**LENGTH_POWERS, n)
        self.weighty = np.tile(LENGTH_POWERS < 2, n)
        # The parameters of a link's inertia share one prior variance, as do those of its weight.
        self.groups = np.r_[np.repeat(np.arange(n), 10), np.repeat(n + np.arange(n), 4)]
        self.driven = robot.driven[:, None]

    def columns(self, signals: Signals) -> Array:
        """(steps, n, 14n)"""
        inertial = self.robot.regressor(signals["q"], signals["dq"], signals["ddq"])
        weight = self.robot.weight_regressor(signals["q"]) * self.units[self.weighty]
        return self.driven * np.concatenate([inertial * self.units, weight], axis=-1)

    def inertia_columns(self, q: Array) -> Array:
        """The mass matrix's diagonal by weight (n, 14n), at one pose."""
        inertial = own_inertia(self.robot, q) * self.units
        return np.hstack([inertial, np.zeros((self.robot.n, self.weighty.sum()))])

    def urdf_weights(self) -> Array:
        links = [inertia.toDynamicParameters() for inertia in list(self.robot.model.inertias)[1:]]
        return np.r_[np.concatenate(links) / self.units, np.zeros(self.weighty.sum())]

    def links(self, weights: Array) -> "Links":
        inertial, weight = weights[: len(self.units)], np.zeros(len(self.units))
        weight[self.weighty] = weights[len(self.units) :]
        return Links(self.robot, inertial * self.units, weight * self.units)


class Links:
    """The torques of fitted parameters, (10n,) for inertia and (10n,) for weight.

    A fit may leave masses negative, which Pinocchio does not support. Torques are linear in the
    parameters, so ballast is added to each link and its torques are taken off again.
    """

    def __init__(self, robot: Robot, inertial: Array, weight: Array) -> None:
        self.robot = robot
        masses = np.tile(LENGTH_POWERS == 0, robot.n)
        ballast = masses * (2 * np.abs([inertial, weight]).max() + 1e-9)
        self.moving = self._model(robot.weightless_model, ballast + inertial)
        self.hanging = self._model(robot.model, ballast + weight)
        self.ballast = self._model(robot.model, ballast)

    def _model(self, base: pin.Model, parameters: Array) -> pin.Model:
        model = base.copy()
        model.armature = np.zeros(self.robot.n)
        for link, values in enumerate(parameters.reshape(-1, 10), start=1):
            model.inertias[link] = pin.Inertia.FromDynamicParameters(values)
        return model

    def linearize(self, signals: Signals) -> tuple[Array, Signals]:
        """The torques (steps, n), and their Jacobians (steps, n, n) by signal."""
        robot, names = self.robot, ("q", "dq", "ddq")

        def motion(model: pin.Model, data: pin.Data, *state: Array) -> Array:
            result = np.empty((4, robot.n, robot.n))
            result[0], result[1], result[2] = pin.computeRNEADerivatives(model, data, *state)
            result[3] = data.tau
            return result

        def weight(model: pin.Model, data: pin.Data, q: Array) -> Array:
            return np.vstack([pin.computeGeneralizedGravityDerivatives(model, data, q), data.g])

        state = [signals[name] for name in names]
        total = robot.each(motion, self.moving, *state) - robot.each(motion, self.ballast, *state)
        hanging = robot.each(weight, self.hanging, signals["q"])
        total[:, 0] += hanging[:, :-1]
        total[:, 3] += hanging[:, -1:]
        total = total[..., robot.from_model[:, None], robot.from_model]
        driven = robot.driven
        jacobians = {name: driven[:, None] * total[:, k] for k, name in enumerate(names)}
        return driven * total[:, 3, 0], jacobians
