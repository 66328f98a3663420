"""Forward dynamics for a batch of states.

Arrays are (n, K), a column a rollout. No column's result depends on the others, to the last bit,
so a rollout is the same alone, over ROS, and in any batch. That rules out BLAS across columns.
"""

from collections.abc import Callable
from functools import reduce
from itertools import product

import numpy as np
import pinocchio as pin

from ..policy import Array
from ..robot import Robot

# The series has up to 5ⁿ terms. Past three joints the articulated-body algorithm is faster.
MOST_SERIES_JOINTS = 3


def forward_dynamics(robot: Robot) -> Callable[[Array, Array, Array], Array]:
    """Return the map from q, dq and torque to accelerations, with the motors' gravity removed."""
    return SeriesDynamics(robot) if robot.n <= MOST_SERIES_JOINTS else ArticulatedDynamics(robot)


class ArticulatedDynamics:
    """Pinocchio's articulated-body algorithm, for any number of joints."""

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self.pool = pin.ModelPool(robot.weightless_model, 1)

    def __call__(self, q: Array, dq: Array, torque: Array) -> Array:
        robot = self.robot
        torque = torque - robot.uncompensated_gravity(q.T).T
        columns = (np.asfortranarray(rows[robot.to_model]) for rows in (q, dq, torque))
        return pin.abaInParallel(1, self.pool, *columns).reshape(robot.n, -1)[robot.from_model]


class SeriesDynamics:
    """The same dynamics as a few whole-batch operations, exact but for rounding.

    In M(q) ddq + Σ Γ_ab(q) dq_a dq_b + g(q) = torque, every entry of M, Γ and g is a polynomial
    of degree two in each joint's (cos q, sin q), or in q if the joint slides. Its coefficients are
    found once, by interpolating Pinocchio's values on a grid.
    """

    def __init__(self, robot: Robot) -> None:
        self.n = robot.n
        self.pairs = np.triu_indices(robot.n)
        joints = [robot.model.joints[robot.model.getJointId(name)] for name in robot.joint_names]
        self.slides = [joint.shortname().startswith("JointModelP") for joint in joints]
        nodes = [np.arange(-1.0, 2) if s else np.arange(5) * 0.4 * np.pi for s in self.slides]
        values = np.array([self._entries(robot, np.array(q)) for q in product(*nodes)])
        inverses = map(np.linalg.inv, map(_basis, nodes, self.slides))
        series = np.einsum("gf,ge->fe", reduce(np.kron, inverses), values)
        # Most terms, and some entries, are zero for any one arm.
        matters = np.abs(series) > 1e-14 * np.abs(series).max()
        terms = np.flatnonzero(matters.any(axis=1))
        self.series = (series * matters)[terms]
        orders = np.unravel_index(terms, [len(points) for points in nodes])
        self.factors = [(joint, order) for joint, order in enumerate(orders) if order.any()]

    def _entries(self, robot: Robot, q: Array) -> Array:
        """The columns of M, then g, then each Γ_ab, at one position."""
        rest, unit = np.zeros(self.n), np.eye(self.n)
        gravity = robot.inverse_dynamics(q, rest, rest)
        alone = [robot.inverse_dynamics(q, dq, rest) - gravity for dq in unit]
        coriolis = [
            alone[a]
            if a == b
            else robot.inverse_dynamics(q, unit[a] + unit[b], rest) - gravity - alone[a] - alone[b]
            for a, b in zip(*self.pairs, strict=True)
        ]
        return np.concatenate([*robot.mass_matrix(q), gravity, *coriolis])

    def __call__(self, q: Array, dq: Array, torque: Array) -> Array:
        n, count = q.shape
        terms = np.ones((len(self.series), count))
        for joint, order in self.factors:
            terms *= _basis(q[joint], self.slides[joint])[order]
        entries = np.einsum("fe,fk->ek", self.series, terms).reshape(-1, n, count)
        system, coriolis = entries[: n + 1], entries[n + 1 :]
        system[n] = torque - system[n]
        for gamma, speeds in zip(coriolis, dq[self.pairs[0]] * dq[self.pairs[1]], strict=True):
            system[n] -= gamma * speeds
        return _solve(system)


def _basis(q: Array, slides: bool) -> Array:
    """The functions of one joint's positions (K,) that span its polynomials, as rows."""
    if slides:
        return np.array([np.ones(len(q)), q, q * q])
    cos, sin = np.cos(q), np.sin(q)
    return np.array([np.ones(len(q)), cos, sin, sin * sin, sin * cos])


def _solve(columns: Array) -> Array:
    """Gauss-Jordan on the columns (n + 1, n, K) of [M | b]. M is definite, so no pivoting."""
    for i in range(columns.shape[1]):
        row = columns[i + 1 :, i] / columns[i, i]
        columns[i + 1 :] -= row[:, None] * columns[i]
        columns[i + 1 :, i] = row
    return columns[-1]
