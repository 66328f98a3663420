"""Forward dynamics for a batch of states.

Arrays are (n, K), a column a rollout. No column's result depends on the others, to the last bit,
so a rollout is the same alone, over ROS, and in any batch. That rules out BLAS across columns.
"""

from collections.abc import Callable
from functools import partial, reduce
from itertools import product

import numpy as np
import pinocchio as pin

from ..policy import Array
from ..robot import Robot

# The series has up to 5ⁿ terms. Past three joints the articulated-body algorithm is faster.
MOST_SERIES_JOINTS = 3
BASIS = 5  # functions of one joint


def forward_dynamics(robot: Robot) -> Callable[[Array, Array, Array], Array]:
    """Return the map from q, dq and torque to accelerations, with the motors' gravity removed."""
    if robot.coupling.mimics:
        return partial(_coupled_dynamics, robot)
    return SeriesDynamics(robot) if robot.n <= MOST_SERIES_JOINTS else ArticulatedDynamics(robot)


def _coupled_dynamics(robot: Robot, q: Array, dq: Array, torque: Array) -> Array:
    """Solve M ddq = torque - bias. The two quicker ways need every joint to move on its own."""
    bias = robot.inverse_dynamics(q.T, dq.T, np.zeros_like(q.T))
    return np.linalg.solve(robot.mass_matrix(q.T), (torque.T - bias)[..., None])[..., 0].T


class ArticulatedDynamics:
    """Pinocchio's articulated-body algorithm, for any number of joints."""

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        # The batched call is quicker, but a Pinocchio built without OpenMP lacks it.
        batched = hasattr(pin, "ModelPool") and hasattr(pin, "abaInParallel")
        self.pool = pin.ModelPool(robot.weightless_model, 1) if batched else None

    def __call__(self, q: Array, dq: Array, torque: Array) -> Array:
        robot = self.robot
        torque = torque - robot.uncompensated_gravity(q.T).T
        if self.pool is None:
            rows = robot.each(pin.aba, robot.weightless_model, q.T, dq.T, torque.T)
            return rows.T[robot.from_model]
        columns = (np.asfortranarray(rows[robot.to_model]) for rows in (q, dq, torque))
        return pin.abaInParallel(1, self.pool, *columns).reshape(robot.n, -1)[robot.from_model]


class SeriesDynamics:
    """The same dynamics as a few whole-batch operations, exact but for rounding.

    In M(q) ddq + Σ Γ_ab(q) dq_a dq_b + g(q) = torque, every entry of M, Γ and g is a polynomial
    of degree two in each joint's (cos q, sin q), or in q if the joint slides. Its coefficients are
    found once, by interpolating Pinocchio's values on a grid.
    """

    def __init__(self, robot: Robot) -> None:
        n = self.n = robot.n
        self.pairs = np.array(np.triu_indices(n))
        joints = [robot.model.joints[robot.model.getJointId(name)] for name in robot.joint_names]
        self.sliding = [i for i in range(n) if joints[i].shortname().startswith("JointModelP")]
        nodes = np.tile(np.linspace(-0.8, 0.8, BASIS) * np.pi, (n, 1))
        values = self._entries(robot, np.array(list(product(*nodes))))
        inverses = np.linalg.inv(self._basis(nodes).swapaxes(0, 1))
        series = np.einsum("gf,ge->fe", reduce(np.kron, inverses), values)
        # For any one arm, most terms are zero and many entries are alike.
        series[np.abs(series) < 1e-13 * np.abs(series).max()] = 0
        terms = np.flatnonzero(series.any(axis=1))
        distinct, entries = np.unique(series[terms], axis=1, return_inverse=True)
        self.series, self.entries = np.ascontiguousarray(distinct), entries.reshape(-1, n)
        orders = np.array(np.unravel_index(terms, [BASIS] * n))
        self.factors = (orders * n + np.arange(n)[:, None])[orders.any(axis=1)]

    def _entries(self, robot: Robot, q: Array) -> Array:
        """The columns of M, then g, then each Γ_ab, in one row for each of the positions q."""
        rest, unit = np.zeros(q.shape), np.eye(self.n)
        gravity = robot.uncompensated_gravity(q)

        def coriolis(dq: Array) -> Array:
            return robot.inverse_dynamics(q, rest + dq, rest) - gravity

        alone = [coriolis(dq) for dq in unit]
        gammas = [
            alone[a] if a == b else coriolis(unit[a] + unit[b]) - alone[a] - alone[b]
            for a, b in self.pairs.T
        ]
        return np.hstack([robot.mass_matrix(q).reshape(len(q), -1), gravity, *gammas])

    def _basis(self, q: Array) -> Array:
        """1, c, s, cs and s² of each joint, (5, n, K). A sliding joint has q for s."""
        basis = np.empty((BASIS, *q.shape))
        basis[0] = 1
        np.cos(q, out=basis[1])
        np.sin(q, out=basis[2])
        for joint in self.sliding:
            basis[2, joint] = q[joint]
        np.multiply(basis[1:3], basis[2], out=basis[3:])
        return basis

    def __call__(self, q: Array, dq: Array, torque: Array) -> Array:
        n, count = q.shape
        terms = np.multiply.reduce(self._basis(q).reshape(-1, count).take(self.factors, axis=0))
        entries = np.einsum("fe,fk->ek", self.series, terms).take(self.entries, axis=0)
        entries[n + 1 :] *= np.multiply.reduce(dq.take(self.pairs, axis=0))[:, None]
        np.subtract(torque, np.add.reduce(entries[n:]), out=entries[n])
        return _solve(entries[: n + 1])


def _solve(columns: Array) -> Array:
    """Gauss-Jordan on the columns (n + 1, n, K) of [M | b]. M is definite, so no pivoting."""
    for i in range(columns.shape[1]):
        pivot, rest = columns[i], columns[i + 1 :]
        row = rest[:, i] / pivot[i]
        rest -= row[:, None] * pivot
        rest[:, i] = row
    return columns[-1]
