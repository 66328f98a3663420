"""The joints that learn, as a Pinocchio model."""

from functools import cached_property

import numpy as np
import pinocchio as pin

from ..policy import Array
from .limits import Limits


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
    def weightless_model(self) -> pin.Model:
        model = self.model.copy()
        model.gravity = pin.Motion.Zero()
        return model

    def gravity(self, q: Array) -> Array:
        """The joint torques (..., n) that hold the arm still at q (..., n)."""
        rows = q.reshape(-1, self.n)[:, self.to_model]
        torques = [pin.computeGeneralizedGravity(self.model, self.data, row).copy() for row in rows]
        return np.array(torques)[:, self.from_model].reshape(q.shape)

    def mass_matrix(self, q: Array) -> Array:
        """The (n, n) inertia at q, rotors included."""
        upper = np.triu(pin.crba(self.model, self.data, q[self.to_model]))
        return (upper + np.triu(upper, 1).T)[np.ix_(self.from_model, self.from_model)]

    def inverse_dynamics(self, q: Array, dq: Array, ddq: Array) -> Array:
        """The joint torques (n,) for one motion, on top of the motors' gravity compensation."""
        order = self.to_model
        torque = pin.rnea(self.weightless_model, self.data, q[order], dq[order], ddq[order])
        return torque[self.from_model] + self.uncompensated_gravity(q)

    def uncompensated_gravity(self, q: Array) -> Array:
        """The part of gravity (..., n) that no motor takes up."""
        if self.m == self.n:
            return np.zeros_like(q)
        return self.gravity(q) * (1 - self.selection.sum(axis=1))
