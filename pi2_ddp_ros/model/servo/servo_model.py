"""How an arm follows its servo. In units of position, at each joint:

    q_set + lead dq_set + compliance u  =  q + lead dq + compliance τ(q, dq, ddq) + own effects

The left side, the drive, acts after a delay. The right side is what a motion demands of it.
A servo of stiffness K and damping D has a compliance of 1 / K and a lead of D / K.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...policy import Array
from ..arm_model import ArmModel
from ..data_set import Record
from ..signals import Signals
from .means import SUBSTEPS, CommandMeans, MotionMeans
from .rows import sent

LEAST_COMPLIANCE = 1e-6  # rad per N·m; a stiffer joint shows no torque


class JointEffects(NamedTuple):
    """What each joint has of its own: (n,) each, but for the first."""

    friction: Array  # (n, k) rad, for each width of Coulomb friction
    lag: Array  # s: viscous friction, and a servo that is told no velocity
    offset: Array  # rad
    filtering: Array  # s², by acceleration: a filter in the servo, or on its set-points
    sag: Array  # rad per N·m of gravity that the servo is not told of
    lead: Array  # s
    compliance: Array  # rad per N·m

    def stacked(self) -> Array:
        """As one array, in which these follow each other along the last axis."""
        return np.concatenate([self.friction, np.stack(self[1:], axis=-1)], axis=-1)

    @classmethod
    def of_stacked(cls, stacked: Array) -> JointEffects:
        widths = stacked.shape[-1] - len(cls._fields) + 1
        return cls(stacked[..., :widths], *np.moveaxis(stacked[..., widths:], -1, 0))


@dataclass(frozen=True)
class ServoModel:
    arm: ArmModel  # the torques τ, and for the planner the friction too
    joints: JointEffects
    delay: float  # s
    residual: Array  # (n,) rad, the root mean square of what the equation leaves
    takes_torque: bool

    def drive(self, commands: CommandMeans) -> Array:
        """The left side (N, n)."""
        q, dq, torque = commands.delayed(self.delay)
        return q + self.joints.lead * dq + self.joints.compliance * torque

    def friction(self, motion: MotionMeans, faster: float = 0.0) -> Array:
        """The deflection (N, n) by dry friction, were every speed `faster` by so much."""
        return np.einsum("jnk,nk->jn", motion.friction(faster), self.joints.friction)

    def deflection(self, motion: MotionMeans) -> Array:
        """What the right side (N, n) has beyond q + lead dq."""
        joints = self.joints
        by_motion = joints.lag * motion.dq + joints.filtering * motion.ddq + self.friction(motion)
        by_load = joints.compliance * self.arm.body.torque(motion.signals)
        return by_motion + by_load + joints.sag * self.arm.robot.gravity(motion.q) + joints.offset

    def demand(self, motion: MotionMeans) -> Array:
        """The right side (N, n)."""
        return motion.q + self.joints.lead * motion.dq + self.deflection(motion)

    def signals(self, record: Record) -> Signals:
        """A rollout's motion, with the torques that the servo's deflection shows."""
        motion = MotionMeans.of(record.motion.x[:, : self.arm.robot.n], record.dt)
        left = self.drive(CommandMeans(sent(record), record.dt)) - self.demand(motion)
        unexplained = left / np.maximum(self.joints.compliance, LEAST_COMPLIANCE)
        return replace(motion.signals, u=self.arm.required(motion.signals) + unexplained)

    def holding(self, q: Array) -> tuple[Array, Array]:
        """The set-point (2n,) and the torque (n,) that keep the arm at rest at positions q."""
        still = np.zeros((SUBSTEPS + 1, len(q)))
        deflection = self.deflection(MotionMeans(q[None], still[:1], still[:1], still))[0]
        if self.takes_torque:
            return np.r_[q, still[0]], deflection / self.joints.compliance
        return np.r_[q + deflection, still[0]], still[0]


def noise_gain(
    joints: JointEffects, inertia: Array, frequencies: Array, dt: Array | float
) -> Array:
    """By how much (F, n) the demand magnifies noise in positions, at frequencies (F,) in rad/s."""
    phase = frequencies[:, None] * dt
    by_speed = (joints.lead + joints.lag) * np.sin(phase) / dt
    by_acceleration = (joints.filtering + joints.compliance * inertia) * (2 - 2 * np.cos(phase))
    return np.hypot(1 - by_acceleration / dt**2, by_speed)
