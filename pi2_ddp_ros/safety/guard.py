"""The last resort between a policy and the arm's limits."""

import numpy as np

from ..policy import Array
from ..robot.arm import Arm
from .braking import BrakingModel
from .inertia_scale import HEAVIEST, InertiaScaleEstimator

POSITION_MARGIN = 0.005  # rad
CLEARANCE_MARGIN = 0.003  # m
VELOCITY_SHARE = 0.995
BRAKING_SHARE = 0.85  # of the torque that is left, which a stop may count on
POLICY_SHARES = np.array([0.75, 0.5, 0.25, 0.0])  # tried in turn; the rest is braking
SWAY = 0.3  # the share of their torques' most effect by which joints may be swayed
NEAR = 0.1  # rad from a stop, within which the quick test passes no arm


def horizon(period: float, latency: float) -> float:
    """How far the guard looks ahead: its reaction time, and more for motors that lag."""
    return max(period + latency + 0.02, 0.03)


class Guard:
    """Lets a torque through only if the arm could still stop inside its limits afterwards.

    It watches K arms, each from the start of a motion, once every `period` seconds. Braking stops
    all joints together, along a straight line in joint space. Joints with no motor are not guarded.
    """

    def __init__(self, arm: Arm, period: float, latency: float = 0.0) -> None:
        self.arm, self.robot = arm, arm.robot
        self.period, self.latency = period, latency
        self.reaction, self.horizon = period + latency, horizon(period, latency)
        self.quickest_stop = max(0.75 * self.horizon, 1.5 * self.reaction)  # or it could oscillate
        self.evidence: InertiaScaleEstimator | None = None
        self.saw_speeding = False
        limits, driven = self.robot.limits, self.robot.driven
        self.lower = np.where(driven, limits.lower, -np.inf) + POSITION_MARGIN
        self.upper = np.where(driven, limits.upper, np.inf) - POSITION_MARGIN
        self.speed = np.where(driven, VELOCITY_SHARE * limits.velocity, np.inf)

    def filter(self, x: Array, u: Array) -> tuple[Array, Array]:
        """Return safe torques (K, m) near u for states (K, 2n), and which rows it overrode."""
        q = x[:, : self.robot.n]
        if self.evidence is None:
            self.evidence = InertiaScaleEstimator(self.robot, x, self.period, self.latency)
            # An arm that starts within a margin may stay there, but go no further.
            room = self._room(q)
            self.least_room = np.minimum(room - 0.2 * CLEARANCE_MARGIN, 0)
            self.room_to_sway = np.clip(room[:, : 2 * self.robot.n] / 0.05, 0, 1)
            self.refuge = q.copy()
        self.evidence.measured(x)
        low, high = self.arm.torque_bounds(q)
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
        clear = [each.distances(q) - CLEARANCE_MARGIN for each in self.arm.clearances]
        return np.concatenate([q - self.lower, self.upper - q, *clear], axis=-1)

    def _near(self, evidence: InertiaScaleEstimator, x: Array, u: Array, spare: Array) -> Array:
        """A quick test, free of dynamics, that passes only arms far from every limit."""
        if self.arm.clearances:
            return np.ones(len(x), bool)
        robot, (inertia, mobility) = self.robot, self.robot.inertia_bounds
        q, dq = x[:, : robot.n], x[:, robot.n :]
        change = np.abs(u - evidence.torque)
        ahead = dq + self.horizon * evidence.acceleration
        drift = self.horizon * np.abs(evidence.acceleration) / 2
        doubt = drift + self.horizon * change @ mobility[robot.motors]
        momentum = (np.abs(ahead) + drift) @ inertia[:, robot.motors] + self.horizon * change
        stopping = (momentum / np.maximum(spare, 1e-9)).max(axis=1, keepdims=True)
        lead = self.horizon + self.quickest_stop + stopping * HEAVIEST / (2 * BRAKING_SHARE)
        near = (
            (np.abs(ahead) + doubt > 0.9 * self.speed)
            | (q + lead * np.maximum(ahead + doubt, dq) > self.upper - NEAR)
            | (q + lead * np.minimum(ahead - doubt, dq) < self.lower + NEAR)
        )
        return near.any(axis=1)

    def _blend(
        self,
        evidence: InertiaScaleEstimator,
        rows: Array,
        x: Array,
        u: Array,
        low: Array,
        high: Array,
    ) -> tuple[Array, Array]:
        """Mix as little braking into u as leaves room to stop."""
        arms = BrakingModel.estimated(evidence, rows, x, low, high)
        overrode = ~self._safe(evidence, arms, rows, u)
        if not overrode.any():
            return u, overrode
        arms, rows = arms[overrode], rows[overrode]
        time = np.maximum(arms.stopping_time(arms.dq), self.quickest_stop)
        # Braking alone would let an arm that is pushed creep on, so draw it back as well.
        trapped = (self._room(arms.q) < self.least_room[rows]).any(axis=1, keepdims=True)
        back = trapped * (self.refuge[rows] - arms.q) / (3 * self.quickest_stop) ** 2
        brake = arms.torque(back - arms.dq / time)
        blends = brake + POLICY_SHARES[:, None, None] * (u[overrode] - brake)
        safe = self._safe(evidence, arms, rows, blends)
        safe[-1] = True
        u[overrode] = blends[safe.argmax(axis=0), np.arange(len(rows))]
        return u, overrode

    def _safe(
        self, evidence: InertiaScaleEstimator, arms: BrakingModel, rows: Array, torque: Array
    ) -> Array:
        ddq, change = arms.acceleration(torque), torque - evidence.torque[rows]
        slow = self._slow_enough(arms, ddq, change, evidence.acceleration[rows])
        self.saw_speeding |= not slow.all()
        return slow & self._can_stop(arms, rows, ddq, change)

    def _slow_enough(self, arms: BrakingModel, ddq: Array, change: Array, last_ddq: Array) -> Array:
        soon = arms.dq + self.reaction * ddq
        # A motor that lags keeps up an acceleration that it has begun, whatever it is told.
        lasting = np.clip(last_ddq, np.minimum(ddq, 0), np.maximum(ddq, 0))
        later = soon + (self.horizon - self.reaction) * lasting
        error = self.reaction * arms.acceleration_error(change)
        return np.min(self.speed - np.maximum(np.abs(later), np.abs(soon) + error), axis=-1) >= 0

    def _can_stop(self, arms: BrakingModel, rows: Array, ddq: Array, change: Array) -> Array:
        dq = arms.dq + self.horizon * ddq
        q = arms.q + self.horizon * (arms.dq + dq) / 2
        time = arms.stopping_time(dq, heaviest=True)
        lead = np.maximum(time / (2 * BRAKING_SHARE), self.quickest_stop)
        travel = dq * (lead + self.period / 2)  # a position may follow its velocity a step late
        room = self._room(np.stack([q, q + travel / 2, q + travel]))
        # Wrong inertias let the torques at all joints sway each one, now and while braking.
        braking = arms.momentum(dq) / np.maximum(time, self.quickest_stop)
        sway = SWAY * self.horizon**2 * arms.sway(np.stack([change, braking])).sum(axis=0)
        room[..., : 2 * self.robot.n] -= np.tile(sway, 2) * self.room_to_sway[rows]
        return np.min(room - self.least_room[rows], axis=(0, -1)) >= 0
