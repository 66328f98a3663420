"""The joints that learn, as a Pinocchio model."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pinocchio as pin

from ..policy import Array
from .limits import Limits, random_positions


class Robot:
    """An arm with one coordinate a joint. Every vector follows `joint_names`.

    The inertias here are the URDF's: they serve safety and the simulator, never a learner's fit.
    """

    def __init__(
        self,
        model: pin.Model,
        joint_names: tuple[str, ...],
        motors: Array,
        limits: Limits,
        urdf: str,
    ) -> None:
        self.model = model  # held joints are welded; gravity is on
        self.data = model.createData()
        self.joint_names = joint_names
        self.motors = motors  # (m,) indices of the joints that have one
        self.limits = limits
        self.urdf = urdf  # the whole robot's XML
        self.n, self.m = len(joint_names), len(motors)
        # ours = pinocchio's[from_model], and pinocchio's = ours[to_model]
        self.from_model = np.array([model.idx_vs[model.getJointId(name)] for name in joint_names])
        self.to_model = np.argsort(self.from_model)

    @cached_property
    def selection(self) -> Array:
        """The (n, m) matrix that places motor torques at their joints."""
        return np.eye(self.n)[:, self.motors]

    @cached_property
    def driven(self) -> Array:
        """1 for each joint that has a motor, else 0."""
        return self.selection.sum(axis=1)

    @cached_property
    def weightless_model(self) -> pin.Model:
        model = self.model.copy()
        model.gravity = pin.Motion.Zero()
        return model

    @cached_property
    def inertia_bounds(self) -> tuple[Array, Array]:
        """The greatest magnitude of each entry of M and of M⁻¹, over a spread of poses."""
        inertia = self.mass_matrix(random_positions(self.limits, 100))
        return np.abs(inertia).max(axis=0), np.abs(np.linalg.inv(inertia)).max(axis=0)

    def each(self, algorithm: Callable[..., Array], model: pin.Model, *vectors: Array) -> Array:
        """Run a Pinocchio algorithm on each row of (..., n) vectors; results keep its order."""
        rows = zip(*(v.reshape(-1, self.n)[:, self.to_model] for v in vectors), strict=True)
        results = np.array([np.array(algorithm(model, self.data, *row)) for row in rows])
        return results.reshape(*vectors[0].shape[:-1], *results.shape[1:])

    def gravity(self, q: Array) -> Array:
        """The joint torques (..., n) that hold the arm still at q (..., n)."""
        return self.each(pin.computeGeneralizedGravity, self.model, q)[..., self.from_model]

    def gravity_jacobian(self, q: Array) -> Array:
        """Their derivative (..., n, n) by q."""
        by_q = self.each(pin.computeGeneralizedGravityDerivatives, self.model, q)
        return by_q.reshape(*q.shape, self.n)[..., self.from_model[:, None], self.from_model]

    def mass_matrix(self, q: Array) -> Array:
        """The inertia (..., n, n) at q, rotors included."""
        inertia = self.each(pin.crba, self.model, q).reshape(*q.shape, self.n)
        return inertia[..., self.from_model[:, None], self.from_model]

    def inverse_dynamics(self, q: Array, dq: Array, ddq: Array) -> Array:
        """The joint torques (..., n) for a motion, on top of the motors' gravity compensation."""
        torque = self.each(pin.rnea, self.weightless_model, q, dq, ddq)[..., self.from_model]
        return torque + self.uncompensated_gravity(q)

    def regressor(self, q: Array, dq: Array, ddq: Array, *, gravity: bool = False) -> Array:
        """The torques by each link's ten parameters (..., n, 10n), from the geometry alone."""
        model = self.model if gravity else self.weightless_model
        columns = self.each(pin.computeJointTorqueRegressor, model, q, dq, ddq)
        return columns.reshape(*q.shape, -1)[..., self.from_model, :]

    def weight_regressor(self, q: Array) -> Array:
        """The torques of gravity by each link's mass and first moment, (..., n, 4n)."""
        return self.regressor(q, 0 * q, 0 * q, gravity=True)[..., np.arange(10 * self.n) % 10 < 4]

    def uncompensated_gravity(self, q: Array) -> Array:
        """The part of gravity (..., n) that no motor takes up."""
        if self.m == self.n:
            return np.zeros_like(q)
        return self.gravity(q) * (1 - self.driven)
