"""What the URDF says of the links, and the ways in which it is likely to be wrong."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..policy import Array
from ..robot import Robot
from ..robot.arm import Arm
from ..robot.robot import GRAVITY
from .consistency import clipped, link_parameters, pseudo_inertia
from .regression import Belief, Group
from .rigid_body import RigidBody, urdf_links

# Standard deviations before any data. The evidence widens or narrows each.
MASS_ERROR = 0.3  # of a link's density, as a share
SHAPE_ERROR = 0.12  # of each entry of its pseudo-inertia besides, as a share
FIRMER = 0.3  # on both, with learner.urdf_prior
UNLISTED_MASS = 0.2  # cables and covers on each link, as a share of the mean link's mass
MISCOMPENSATION = 0.3  # the share of those errors that gravity compensation misses
PAYLOAD = 1.5  # as a share of the mean link's mass
PAYLOAD_RADIUS = 0.05  # as a share of the arm's length
ROTOR_PER_TORQUE = 0.005  # s²: geared motors have 0.002 to 0.02 kg·m² for each N·m of their limit
SHORTEST_ARM = 0.3  # m; stands in where the joints' origins coincide


@dataclass(frozen=True)
class Deviation:
    """One way to differ from the URDF: by `basis @ z`, for a standard normal z."""

    basis: Array  # (14b + n, k)
    belief: Belief

    @property
    def group(self) -> Group:
        return Group(self.basis.shape[1], self.belief)


@dataclass(frozen=True)
class LinkPrior:
    mean: RigidBody
    shapes: Array  # (b, 4, 4) square roots of the pseudo-inertias that errors are relative to
    links: tuple[Deviation, ...]
    payloads: tuple[Deviation, ...]  # the uncompensated one first

    @classmethod
    def of(cls, arm: Arm, logged: bool, firm: bool) -> LinkPrior:
        """In logs every link's weight shows. In a session only what is not compensated does."""
        robot, b = arm.robot, arm.robot.body_count
        listed = urdf_links(robot)
        radii, length = _sizes(arm)
        liftable = robot.limits.effort.max() / (GRAVITY * length)  # kg, if it lists no mass
        typical_mass = listed[:, 0].mean() or liftable / b
        unlisted = [_ball(UNLISTED_MASS * typical_mass, np.zeros(3), radius) for radius in radii]
        possible = clipped(listed, np.linalg.cholesky(unlisted))
        shapes = np.linalg.cholesky(pseudo_inertia(possible) + unlisted)

        spread = FIRMER if firm else 1.0
        densities = [spread * MASS_ERROR * _density_error(shape) for shape in shapes]
        forms = [spread * SHAPE_ERROR * _shape_errors(shape) for shape in shapes]
        links = [
            Deviation(_on_each_link(robot, densities, weighs=logged), Belief.USUAL),
            Deviation(_on_each_link(robot, forms, weighs=logged), Belief.USUAL),
            Deviation(_rotor_errors(arm), Belief.USUAL),
        ]
        if not logged:
            weights = [_of_weight(np.c_[pair]) for pair in zip(densities, forms, strict=True)]
            missed = MISCOMPENSATION * _on_each_link(robot, weights, weighs=True)
            links.append(Deviation(missed, Belief.UNUSUAL))

        tool = arm.kinematics.tool
        holder = int(robot.from_model[tool.body]) if tool.body < b else b - 1
        load = _ball(PAYLOAD * typical_mass, tool.placement[:3, 3], PAYLOAD_RADIUS * length)
        root = np.linalg.cholesky(load)
        error = spread * np.c_[_density_error(root), SHAPE_ERROR * _shape_errors(root)]
        payloads = [Deviation(_placed(robot, holder, error, weighs=True), Belief.POSSIBLE)]
        if not logged:
            payloads.append(Deviation(_placed(robot, holder, error, weighs=False), Belief.UNUSUAL))

        uncompensated = possible[:, :4] if logged else np.zeros((b, 4))
        mean = RigidBody(robot, possible, uncompensated, robot.armature)
        return cls(mean, shapes, tuple(links), tuple(payloads))


def _sizes(arm: Arm) -> tuple[Array, float]:
    """How far each link's mass may lie from its joint (b,), and the arm's length, in m."""
    model = arm.robot.model
    offsets = np.zeros(model.njoints)  # from each joint to its farthest child
    for parent, placement in zip(model.parents, model.jointPlacements, strict=True):
        offsets[parent] = max(offsets[parent], np.linalg.norm(placement.translation))
    length = max(offsets[1:].sum(), SHORTEST_ARM)
    return np.maximum(offsets[1:], length / 10) / 2, length


def _ball(mass: float, centre: Array, radius: float) -> Array:
    """The pseudo-inertia of a mass that is spread by `radius` along each axis."""
    point = np.r_[centre, 1]
    return mass * (np.outer(point, point) + np.diag([radius**2] * 3 + [0]))


def _density_error(shape: Array) -> Array:
    """The change (10, 1) in a link's parameters when it becomes twice as dense."""
    return link_parameters(shape @ shape.T)[:, None]


def _shape_errors(shape: Array) -> Array:
    """The changes (10, 10) by shape S shapeᵀ, for each symmetric unit matrix S.

    They are relative to the link's own size, and equally likely in any frame.
    """
    rows, columns = np.triu_indices(4)
    units = np.zeros((10, 4, 4))
    units[range(10), rows, columns] = units[range(10), columns, rows] = 1
    units /= np.linalg.norm(units, axis=(1, 2), keepdims=True)
    return link_parameters(shape @ units @ shape.T).T


def _of_weight(errors: Array) -> Array:
    """The part (10, 4) of a link's errors (10, k) that changes its mass or its first moment."""
    return np.linalg.qr(errors.T)[1].T[:, :4]


def _on_each_link(robot: Robot, errors: list[Array], *, weighs: bool) -> Array:
    placed = [_placed(robot, link, each, weighs=weighs) for link, each in enumerate(errors)]
    return np.hstack(placed)


def _placed(robot: Robot, link: int, errors: Array, *, weighs: bool) -> Array:
    """One link's errors (10, k) among all parameters (14b + n, k)."""
    b = robot.body_count
    basis = np.zeros((14 * b + robot.n, errors.shape[1]))
    basis[10 * link : 10 * link + 10] = errors
    if weighs:
        basis[10 * b + 4 * link : 10 * b + 4 * link + 4] = errors[:4]
    return basis


def _rotor_errors(arm: Arm) -> Array:
    robot = arm.robot
    spread = robot.armature + robot.selection @ (ROTOR_PER_TORQUE * robot.limits.effort)
    return np.r_[np.zeros((14 * robot.body_count, robot.n)), np.diag(spread)]
