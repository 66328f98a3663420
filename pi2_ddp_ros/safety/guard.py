"""The last resort between a policy and the arm's limits."""

import numpy as np

from ..policy import Array
from ..robot.arm import Arm
from ..robot.margins import GUARD
from .braking import BRAKING_SHARE, SCALE_ERROR, BrakingModel, RigidBodyModel, enforced_torque_rate
from .envelope import Envelope
from .history import History

BLENDS = np.array([1 / 64, 1 / 16, 1 / 4, 1 / 2, 1])  # shares of braking, tried in turn
LOAD_HORIZONS = 2.0  # the time constant of the load's estimate; a quicker one would oscillate
MOST_LOAD = 0.5  # of the effort limit. More is no payload, but a fault of the measurements
STANDSTILL = 0.02  # rad/s or m/s, a few times the noise of a velocity
# The quick test has no Coriolis terms, so it leaves this much to the full one:
NEAR_STOP = 0.1  # rad or m
NEAR_SPEED = 0.1  # of the velocity limit


class Guard:
    """Lets a torque through only if the arm stays inside the envelope under it.

    It watches K arms, each from the start of a motion, and is called once every `period`.
    """

    def __init__(
        self, arm: Arm, period: float, latency: float = 0.0, model: RigidBodyModel | None = None
    ) -> None:
        self.arm, self.envelope = arm, Envelope(arm, period, latency, model)
        self.most_change = period * enforced_torque_rate(arm)
        self.history: History | None = None
        self.last: Array | None = None  # the torques

    def filter(self, x: Array, u: Array) -> tuple[Array, Array]:
        """Return safe torques (K, m) near u for states (K, 2n), and which rows it overrode."""
        q = x[:, : self.arm.robot.n]
        if self.history is None:
            self.history = History(self.envelope, x)
            self.least_distances = self.envelope.least_distances(q)
            self.load = np.zeros_like(u)  # what the model lacks, such as a payload's weight
        self.history.measured(x)
        low, high = self.arm.torque_bounds(q)
        u, overrode = (
            np.minimum(np.maximum(self._within_rate(u), low), high),
            np.zeros(len(x), bool),
        )
        near = self._near_a_limit(self.history, x, u, np.minimum(-low, high))
        if near.any():
            rows = np.flatnonzero(near)
            u[rows], overrode[rows] = self._checked(self.history, rows, x[rows], u[rows])
        self.history.sent(u)
        self.last = u.copy()
        return u, overrode

    def _checked(self, history: History, rows: Array, x: Array, u: Array) -> tuple[Array, Array]:
        """Mix as little braking into u as keeps each arm inside the envelope."""
        envelope = self.envelope
        last_x, last_ddq, last_torque = (part[rows] for part in history.last_window())
        both = envelope.braking_model(np.r_[x, last_x])
        model, last_model = both[: len(x)], both[len(x) :]
        disturbance = last_ddq - last_model.acceleration(last_torque)
        self._estimate_load(rows, -model.momentum(disturbance))

        def inside(torque: Array) -> Array:
            mean = history.mean_over_horizon(torque, rows)
            ddq = model.acceleration(mean) + disturbance
            outlook = envelope.outlook(model, x, ddq, mean - last_torque)
            distances = envelope.distances(outlook.checkpoints)
            room = distances - envelope.distance_deviation(outlook) - self.least_distances[rows]
            slow = (envelope.speed_slack(outlook, GUARD.velocity) >= 0).all(axis=-1)
            return slow & (room[..., envelope.braked] >= 0).all(axis=(0, -1))

        overrode = ~inside(u)
        if not overrode.any():
            return u, overrode
        brake = self._braking_torque(model, x[:, self.arm.robot.n :], self.load[rows])
        brake = self._within_rate(brake, rows)
        blends = brake + (1 - BLENDS)[:, None, None] * (u - brake)
        allowed = inside(blends)
        allowed[-1] = True  # if nothing is, braking is still the best
        mildest = blends[allowed.argmax(axis=0), np.arange(len(u))]
        return np.where(overrode[:, None], mildest, u), overrode

    def _within_rate(self, u: Array, rows: Array | slice = slice(None)) -> Array:
        """As far towards these torques as the hardware can go in a period, all joints together.

        A light joint that got there first would be thrown by the torques that still act on it.
        """
        if self.last is None:
            return u
        change = u - self.last[rows]
        periods = (np.abs(change) / self.most_change).max(axis=-1, keepdims=True)
        return np.where(periods > 1, self.last[rows] + change / np.maximum(periods, 1), u)

    def _estimate_load(self, rows: Array, unexplained: Array) -> None:
        most = MOST_LOAD * self.arm.robot.limits.effort
        rate = self.envelope.period / (LOAD_HORIZONS * self.envelope.horizon)
        self.load[rows] += rate * (np.clip(unexplained, -most, most) - self.load[rows])

    def _braking_torque(self, model: BrakingModel, dq: Array, load: Array) -> Array:
        """Damping alone, on top of the load: it leaves an arm at rest wherever it is."""
        time = np.maximum(BRAKING_SHARE * model.stopping_time(dq), self.envelope.braking_time)
        # A load against the motion is friction, or helps to brake: it is not made up for.
        along_load = np.sign(load) * dq[:, self.arm.robot.motors]
        load = load * np.clip(1 - along_load / STANDSTILL, 0, 1)
        return np.clip(model.torque(-dq / time) + load, model.low, model.high)

    def _near_a_limit(self, history: History, x: Array, u: Array, spare: Array) -> Array:
        """A quick test, with bounds in place of dynamics, that passes arms far from every limit."""
        limits = self.arm.robot.limits
        stated = np.isfinite(limits.acceleration).any() or limits.slows_near_stops.any()
        stated |= np.isfinite(self.most_change).any()
        if stated or self.arm.clearances or self.envelope.model is not self.arm.robot:
            return np.ones(len(x), bool)
        robot, envelope = self.arm.robot, self.envelope
        most_inertia, most_mobility = robot.inertia_bounds
        q, dq = x[:, : robot.n], x[:, robot.n :]
        _, last_ddq, last_torque = history.last_window()
        change = np.abs(history.mean_over_horizon(u) - last_torque)

        end_dq = dq + envelope.horizon * last_ddq
        spread = (1 + SCALE_ERROR) * envelope.horizon * change @ most_mobility[robot.motors]
        momentum = np.abs(end_dq) @ most_inertia[:, robot.motors] + envelope.horizon * change
        braking = BRAKING_SHARE * np.maximum(spare, 1e-9)
        stopping_time = (momentum / braking).max(axis=1, keepdims=True)
        lead = envelope.horizon + envelope.braking_time + stopping_time / 2

        fast = np.abs(end_dq) + spread > (1 - NEAR_SPEED) * robot.limits.velocity
        high = q + lead * np.maximum(end_dq + spread, dq) > robot.limits.upper - NEAR_STOP
        low = q + lead * np.minimum(end_dq - spread, dq) < robot.limits.lower + NEAR_STOP
        return (fast | high | low).any(axis=1)
