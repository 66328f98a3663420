"""The joints that learn, as a Pinocchio model."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
import pinocchio as pin

from ..policy import Array
from .coupling import Coupling
from .limits import Limits, random_positions

GRAVITY = 9.81  # m/s²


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
        coupling: Coupling,
    ) -> None:
        self.model = model  # held joints are welded; gravity is on
        self.data = model.createData()
        self.joint_names = joint_names
        self.motors = motors  # (m,) indices of the joints that have one
        self.limits = limits
        self.urdf = urdf  # the whole robot's XML
        self.n, self.m = len(joint_names), len(motors)
        self.coupling = coupling
        # Pinocchio's tree has a joint and a body for each of these, and for each of their mimics.
        self.tree_names = (*joint_names, *(mimic.name for mimic in coupling.mimics))
        self.body_count = len(self.tree_names)
        # ours = pinocchio's[from_model], and pinocchio's = ours[to_model]
        self.from_model = np.array([model.getJointId(name) - 1 for name in self.tree_names])
        self.to_model = np.argsort(self.from_model)

    @property
    def armature(self) -> Array:
        """The rotor inertia (n,) at each joint."""
        return self.model.armature[self.from_model[: self.n]]

    def with_inertias(self, model: pin.Model, armature: Array) -> "Robot":
        """The same arm with the links of another model, which it takes over, and these rotors."""
        model.armature = np.r_[armature, np.zeros(self.body_count - self.n)][self.to_model]
        return Robot(model, self.joint_names, self.motors, self.limits, self.urdf, self.coupling)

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

    def each(
        self, algorithm: Callable[..., Array], model: pin.Model, q: Array, *rates: Array
    ) -> Array:
        """Run a Pinocchio algorithm on each row of (..., n) positions and their rates.

        The results are those of Pinocchio's tree: `torques` and `matrices` turn them into ours.
        """
        vectors = [self.coupling.positions(q), *map(self.coupling.rates, rates)]
        ordered = (vector.reshape(-1, self.body_count)[:, self.to_model] for vector in vectors)
        each_row = map(partial(algorithm, model, self.data), *ordered)
        results = np.array(list(map(np.array, each_row)))  # Pinocchio reuses what it returns
        return results.reshape(*q.shape[:-1], *results.shape[1:])

    def torques(self, of_tree: Array) -> Array:
        """The joint torques (..., n) that amount to torques (..., b) in Pinocchio's tree."""
        return self.coupling.reduced(of_tree[..., self.from_model])

    def matrices(self, of_tree: Array, leading: tuple[int, ...]) -> Array:
        """The same for inertias and derivatives of torques: (*leading, n, n)."""
        square = of_tree.reshape(*leading, self.body_count, self.body_count)
        ordered = square[..., self.from_model[:, None], self.from_model]
        return self.coupling.reduced(self.coupling.reduced(ordered), axis=-2)

    def gravity(self, q: Array) -> Array:
        """The joint torques (..., n) that hold the arm still at q (..., n)."""
        return self.torques(self.each(pin.computeGeneralizedGravity, self.model, q))

    def gravity_jacobian(self, q: Array) -> Array:
        """Their derivative (..., n, n) by q."""
        by_q = self.each(pin.computeGeneralizedGravityDerivatives, self.model, q)
        return self.matrices(by_q, q.shape[:-1])

    def mass_matrix(self, q: Array) -> Array:
        """The inertia (..., n, n) at q, rotors included."""
        return self.matrices(self.each(pin.crba, self.model, q), q.shape[:-1])

    def inverse_dynamics(self, q: Array, dq: Array, ddq: Array) -> Array:
        """The joint torques (..., n) for a motion, on top of the motors' gravity compensation."""
        torque = self.torques(self.each(pin.rnea, self.weightless_model, q, dq, ddq))
        return torque + self.uncompensated_gravity(q)

    def regressor(self, q: Array, dq: Array, ddq: Array, *, gravity: bool = False) -> Array:
        """The torques by each body's ten parameters (..., n, 10b), from the geometry alone."""
        model = self.model if gravity else self.weightless_model
        columns = self.each(pin.computeJointTorqueRegressor, model, q, dq, ddq)
        of_tree = columns.reshape(*q.shape[:-1], self.body_count, -1)
        return self.coupling.reduced(of_tree[..., self.from_model, :], axis=-2)

    def weight_regressor(self, q: Array) -> Array:
        """The torques of gravity by each body's mass and first moment, (..., n, 4b)."""
        of_weight = np.arange(10 * self.body_count) % 10 < 4
        return self.regressor(q, 0 * q, 0 * q, gravity=True)[..., of_weight]

    def uncompensated_gravity(self, q: Array) -> Array:
        """The part of gravity (..., n) that no motor takes up."""
        if self.m == self.n:
            return np.zeros_like(q)
        return self.gravity(q) * (1 - self.driven)
