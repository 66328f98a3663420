"""The one definition of "can stop", which the guard enforces and the planner plans within."""

from dataclasses import dataclass

import numpy as np

from ..policy import Array
from ..robot.arm import Arm
from ..robot.margins import GUARD, START_ALLOWANCE, Margins
from .braking import BrakingModel, RigidBodyModel

# s. Over less than this, sensor noise hides an acceleration, and a motor cannot undo one.
WINDOW = 0.02
# Braking is a feedback on the velocity. With a time constant of fewer horizons than this, it would
# oscillate on an arm that is lighter than its model.
BRAKING_HORIZONS = 1.5
# The shares of the braking distance at which the limits are checked. One half way finds obstacles
# that the arm would pass through.
CHECKPOINTS = np.array([0.5, 1.0])


@dataclass(frozen=True)
class Outlook:
    """What follows if a torque acts for the horizon, and the arm then brakes."""

    speeds: Array  # (..., 2n) the greatest dq, then the greatest -dq
    checkpoints: Array  # (2, ..., n) positions on the way to rest
    deviation: Array  # (..., n) how far each joint may be from those


class Envelope:
    """The states and torques from which an arm can still stop inside its limits.

    Its controller acts every `period` seconds, and a torque takes effect `latency` after the
    measurement that it answers. Braking stops all joints together, along a straight line in joint
    space. Joints with no motor cannot be braked, and are left out.
    """

    def __init__(
        self, arm: Arm, period: float, latency: float = 0.0, model: RigidBodyModel | None = None
    ) -> None:
        self.arm, self.period, self.latency = arm, period, latency
        self.model = model or arm.robot
        self._at_ends: dict[bytes, Array] = {}  # the last two of `distances_at`
        self.window = period * max(1, round(WINDOW / period))
        # From a measurement until braking could act. The latency counts twice, since it may be a
        # motor's lag, whose tail lasts about as long again.
        self.horizon = 2 * latency + self.window
        self.braking_time = BRAKING_HORIZONS * self.horizon  # the least

        limits, driven = arm.robot.limits, arm.robot.driven.astype(bool)
        self.top_speeds = np.tile(np.where(driven, limits.velocity, np.inf), 2)
        bounded = np.isfinite(limits.upper - limits.lower)
        axes = np.eye(arm.robot.n)[bounded]
        self.stop_normals = np.r_[axes, -axes]
        self.stop_offsets = np.r_[limits.lower[bounded], -limits.upper[bounded]]
        self.stop_joints = np.tile(np.flatnonzero(bounded), 2)
        count = len(self.distances(np.zeros(arm.robot.n)))
        self.braked = np.ones(count, bool)  # the distances that braking can keep
        self.braked[: len(self.stop_joints)] = driven[self.stop_joints]

    def braking_model(self, x: Array) -> BrakingModel:
        """The model at states (R, 2n)."""
        return BrakingModel.at(self.arm, self.model, x)

    def outlook(self, model: BrakingModel, x: Array, ddq: Array, change: Array) -> Outlook:
        """From states x, for an expected acceleration and the `change` of torque that it is from.

        The last acceleration was measured, so only the effect of the change is in doubt.
        """
        n, horizon = self.arm.robot.n, self.horizon
        q, dq = x[..., :n], x[..., n:]
        # Under a limit on its rate, the torque must ramp down before braking can begin.
        ramp = model.ramp_time(model.momentum(ddq) + model.bias)
        end_dq = dq + (horizon + ramp / 2) * ddq
        end_q = q + horizon * (dq + end_dq) / 2 + ramp * end_dq
        dq_error = (horizon + ramp / 2) * model.acceleration_error(change)

        # Even braking covers half the distance of its time, and the feedback's tail all of its own.
        stopping_time = model.stopping_time(end_dq)
        lead = np.maximum(stopping_time / 2, self.braking_time) + self.period / 2
        checkpoints = end_q + np.multiply.outer(CHECKPOINTS, lead * end_dq)

        # Until the feedback answers, braking one joint also moves those that should stand still.
        braking_torque = model.momentum(end_dq) / np.maximum(stopping_time, self.braking_time)
        sway = horizon * self.braking_time * model.coupling_error(braking_torque)
        deviation = (horizon / 2 + self.braking_time) * dq_error + sway

        speeds = np.concatenate([end_dq + dq_error, dq_error - end_dq], axis=-1)
        limits = self.arm.robot.limits
        if limits.slows_near_stops.any():  # what a limit loses there counts as speed
            speeds += np.tile(limits.velocity, 2) - np.concatenate(
                limits.top_speeds(end_q), axis=-1
            )
        return Outlook(speeds, checkpoints, deviation)

    def speed_slack(self, outlook: Outlook, margin: Array | float) -> Array:
        """The share (..., 2n) of each velocity limit that is left, beyond a margin."""
        return 1 - np.resize(margin, len(self.top_speeds)) - outlook.speeds / self.top_speeds

    def distance_deviation(self, outlook: Outlook) -> Array:
        """By how much (..., k) each distance at a checkpoint may be less."""
        deviation = np.zeros((*outlook.deviation.shape[:-1], len(self.braked)))
        deviation[..., : len(self.stop_joints)] = outlook.deviation[..., self.stop_joints]
        return deviation

    def distances(self, q: Array) -> Array:
        """The distances (..., k) at positions (..., n): from the stops, then of each clearance."""
        clear = [clearance.distances(q) for clearance in self.arm.clearances]
        return np.concatenate([self._from_stops(q), *clear], axis=-1)

    def distances_at(self, q: Array) -> Array:
        """The same for a start or a goal (n,), about which each constraint asks in turn."""
        if q.ndim > 1:
            return self.distances(q)
        if (key := q.tobytes()) not in self._at_ends:
            self._at_ends = dict(list(self._at_ends.items())[-1:]) | {key: self.distances(q)}
        return self._at_ends[key]

    def linearize_distances(self, q: Array) -> tuple[Array, Array]:
        """The distances, and their Jacobian (..., k, n)."""
        normals = np.broadcast_to(self.stop_normals, (*q.shape[:-1], *self.stop_normals.shape))
        parts = [(self._from_stops(q), normals), *(c.linearize(q) for c in self.arm.clearances)]
        distances, jacobians = zip(*parts, strict=True)
        return np.concatenate(distances, axis=-1), np.concatenate(jacobians, axis=-2)

    def distance_margins(self, margins: Margins) -> Array:
        """The margin (k,) of each distance."""
        at_stops = np.broadcast_to(margins.stops, self.arm.robot.n)[self.stop_joints]
        return np.r_[at_stops, np.full(len(self.braked) - len(at_stops), margins.clearance)]

    def least_distances(self, start: Array) -> Array:
        """What the guard keeps (..., k) in a motion from positions (..., n).

        An arm that starts inside a margin may stay there, but go no deeper.
        """
        return np.minimum(self.distance_margins(GUARD), self.distances_at(start) - START_ALLOWANCE)

    def _from_stops(self, q: Array) -> Array:
        return q @ self.stop_normals.T - self.stop_offsets
