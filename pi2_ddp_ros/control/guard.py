"""The last resort between a policy and the arm's limits."""

import numpy as np

from ..policy import Array
from ..problem import Problem
from .evidence import HEAVIEST, Evidence

POSITION_MARGIN = 0.005  # rad
CLEARANCE_MARGIN = 0.003  # m
VELOCITY_SHARE = 0.995
BRAKING_SHARE = 0.85  # of the torque that is left, which a stop may count on
POLICY_SHARES = np.array([1.0, 0.75, 0.5, 0.25, 0.0])  # the rest is braking


class Guard:
    """Lets a torque through only if the arm could still stop inside its limits afterwards.

    It watches K arms, each from the start of a motion, once every `period` seconds. Braking stops
    all joints together, along a straight line in joint space. Joints with no motor are not guarded.
    """

    def __init__(self, problem: Problem, period: float, latency: float = 0.0) -> None:
        self.problem, self.robot = problem, problem.robot
        self.period, self.latency = period, latency
        # Twice the reaction time, for motors that lag and inertias that are lighter than thought.
        self.horizon = max(2 * (period + latency), 0.03)
        self.evidence: Evidence | None = None
        limits, driven = self.robot.limits, self.robot.selection.any(axis=1)
        self.lower = np.where(driven, limits.lower, -np.inf) + POSITION_MARGIN
        self.upper = np.where(driven, limits.upper, np.inf) - POSITION_MARGIN
        self.speed = np.where(driven, VELOCITY_SHARE * limits.velocity, np.inf)

    def filter(self, x: Array, u: Array) -> tuple[Array, Array]:
        """Return safe torques (K, m) near u for states (K, 2n), and which rows it overrode."""
        q = x[:, : self.robot.n]
        if self.evidence is None:
            self.evidence = Evidence(self.robot, x, self.period, self.latency)
            # An arm that starts within a margin may stay there, but go no further.
            self.least_room = np.minimum(self._room(q) - 0.2 * CLEARANCE_MARGIN, 0)
            self.refuge = q.copy()
        self.evidence.measured(x)
        low, high = self.problem.torque_bounds(q)
        u, overrode = np.minimum(np.maximum(u, low), high), np.zeros(len(x), bool)
        rows = np.flatnonzero(self._near(self.evidence, x, u, np.minimum(-low, high)))
        if len(rows):
            low, high = (np.broadcast_to(bound, u.shape)[rows] for bound in (low, high))
            u[rows], overrode[rows] = self._blend(self.evidence, rows, x[rows], u[rows], low, high)
        self.refuge = np.where(overrode[:, None], self.refuge, q)
        self.evidence.sent(u)
        return u, overrode

    def _room(self, q: Array) -> Array:
        """The distances (..., k) from positions (..., n) to the margins."""
        clear = [each.distances(q) - CLEARANCE_MARGIN for each in self.problem.clearances]
        return np.concatenate([q - self.lower, self.upper - q, *clear], axis=-1)

    def _near(self, evidence: Evidence, x: Array, u: Array, spare: Array) -> Array:
        """A quick test, free of dynamics, that passes only arms far from every limit."""
        robot, (inertia, mobility) = self.robot, self.robot.inertia_bounds
        q, dq = x[:, : robot.n], x[:, robot.n :]
        jolt = np.abs(u - evidence.torque) @ (HEAVIEST * mobility[robot.motors])
        ahead = dq + self.horizon * evidence.acceleration
        doubt = self.horizon * (jolt + 0.5 * np.abs(evidence.acceleration))
        fastest = np.abs(ahead) + doubt
        stopping = (fastest @ inertia[:, robot.motors] / np.maximum(spare, 1e-9)).max(axis=1)
        lead = 2 * self.horizon + stopping[:, None] * HEAVIEST / (2 * BRAKING_SHARE)
        near = (
            (fastest > 0.9 * self.speed)
            | (q + lead * np.maximum(ahead + doubt, dq) > self.upper - POSITION_MARGIN)
            | (q + lead * np.minimum(ahead - doubt, dq) < self.lower + POSITION_MARGIN)
        )
        return near.any(axis=1) | bool(self.problem.clearances)

    def _blend(
        self, evidence: Evidence, rows: Array, x: Array, u: Array, low: Array, high: Array
    ) -> tuple[Array, Array]:
        """Mix as little braking into u as leaves room to stop."""
        robot, motors, horizon = self.robot, self.robot.motors, self.horizon
        q, dq = x[:, : robot.n], x[:, robot.n :]
        scale, heaviest, disturbance = evidence.estimate(rows)
        inertia = scale[..., None] * robot.mass_matrix(q)
        mobility = np.linalg.inv(inertia)
        load = scale * robot.inverse_dynamics(q, dq, np.zeros_like(q)) + disturbance
        driven = inertia[:, motors]

        def stopping_time(velocity: Array) -> Array:
            momentum = _times(driven, velocity)
            hindrance = np.maximum(-np.sign(momentum) * load[:, motors], 0)
            spare = np.maximum(np.where(momentum > 0, -low, high) - hindrance, 0.025 * (high - low))
            return np.abs(momentum) / spare

        time = np.maximum(stopping_time(dq).max(axis=1, keepdims=True), 0.75 * horizon)
        # Braking alone would let an arm that is pushed creep on, so draw it back as well.
        trapped = (self._room(q) < self.least_room[rows]).any(axis=1, keepdims=True)
        ddq = -dq / time + trapped * (self.refuge[rows] - q) / (2 * horizon) ** 2
        brake = np.clip(_times(driven, ddq) + load[:, motors], low, high)

        torques = brake + POLICY_SHARES[:, None, None] * (u - brake)
        torques[0] = u
        ddq = _times(mobility[..., motors], torques) - _times(mobility, load)
        jolt = _times(np.abs(mobility[..., motors]), np.abs(torques - evidence.torque[rows]))
        doubt = 0.25 * horizon * jolt
        ahead = dq + horizon * ddq
        time = (stopping_time(ahead) * (heaviest / scale)[:, motors]).max(axis=-1, keepdims=True)
        reached = q + horizon * (dq + ahead) / 2
        travel = ahead * np.maximum(time / (2 * BRAKING_SHARE), 0.75 * horizon)
        room = self._room(np.stack([reached, reached + travel / 2, reached + travel]))
        safe = (room >= self.least_room[rows]).all(axis=(0, -1))
        fastest = np.maximum(np.abs(ahead), np.abs(dq + horizon * ddq / 2) + doubt)
        safe &= (fastest <= self.speed).all(axis=-1)
        safe[-1] = True
        choice = safe.argmax(axis=0)
        return torques[choice, np.arange(len(rows))], choice > 0


def _times(matrices: Array, vectors: Array) -> Array:
    """A product whose rounding does not depend on the size of the batch."""
    return (matrices * vectors[..., None, :]).sum(axis=-1)
