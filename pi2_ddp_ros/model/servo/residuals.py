"""What a servo gave in a rollout beyond the URDF's torques, and what may lie behind that."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...policy import Array
from ...robot.arm import Arm
from ..data_set import DataSet, Record
from ..link_prior import LinkPrior
from ..rigid_body import regressor
from .fit import identify_servo
from .means import CommandMeans, MotionMeans
from .prior import DELAY_STD, ServoPrior
from .rows import STANDSTILL, sent

SMOOTHING = 0.02  # s, the standard deviation of the filter that quiets the encoders' noise
NUDGE = 0.005  # s


@dataclass(frozen=True)
class Residuals:
    """r = Φ θ + Jᵀ f + noise, at each sample but the last.

    θ is what the URDF lacks (friction, a payload, a delay), and f is the tool's force.
    """

    torque: Array  # (T, n) r
    columns: Array  # (T, n, p) Φ, for a standard normal θ
    jacobian: Array  # (T, 3, n)
    standing: Array  # (T, n) from 0 to 1: how little is known of which way friction acts
    friction_std: Array  # (n,) N·m. The first n of θ are the joints' dry friction, in these units
    of_joints: int  # so many of θ are the joints' own effects, n of each kind

    @classmethod
    def of(cls, arm: Arm, record: Record) -> Residuals:
        n, dt = arm.robot.n, record.dt
        nominal, prior = identify_servo(arm, DataSet()), ServoPrior.of(arm, velocity_lag=0.0)
        stiffness, q = 1 / nominal.joints.compliance, record.motion.x[:, :n]
        motion, commands = MotionMeans.of(q, dt), CommandMeans(sent(record), dt)
        drive = nominal.drive(commands)
        by_delay = stiffness * (drive - replace(nominal, delay=NUDGE).drive(commands)) / NUDGE

        # Friction by its widths, viscous friction and an offset lead each joint's own effects.
        own = np.dstack([motion.friction(), motion.dq, np.ones_like(motion.q)])
        own_std = stiffness[:, None] * prior.std[:, : own.shape[-1]]
        by_joint = np.einsum("jnk,nm->jnkm", own * own_std, np.eye(n)).reshape(len(own), n, -1)
        links = LinkPrior.of(arm, logged=False, firm=False)
        basis = np.hstack([each.basis for each in (*links.payloads, *links.links)])
        by_links = regressor(arm.robot, motion.signals) @ basis
        columns = np.dstack([by_joint, by_links, DELAY_STD * by_delay])

        either_way = motion.friction(STANDSTILL) - motion.friction(-STANDSTILL)
        return cls(
            torque=smoothed(stiffness * (drive - nominal.demand(motion)), dt),
            columns=smoothed(columns, dt),
            jacobian=arm.kinematics.jacobian(motion.q)[0],
            standing=np.minimum(2 * smoothed(either_way[..., 0], dt), 1),
            friction_std=own_std[:, 0],
            of_joints=own_std.size,
        )


def smoothed(values: Array, dt: float, seconds: float = SMOOTHING) -> Array:
    """Along the first axis, without a lag."""
    from scipy.ndimage import gaussian_filter1d  # slow to import

    return gaussian_filter1d(values, seconds / dt, axis=0, mode="nearest", truncate=3)
