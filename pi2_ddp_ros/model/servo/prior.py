"""What is believed of a servo before any rollout."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...policy import Array
from ...robot.arm import Arm
from ..features.coulomb import WIDTHS
from .servo_model import JointEffects

DELAY_STD = 0.05  # s
# Standard deviations, as shares of the effort limit.
DRY_FRICTION = 0.08  # of the sharpest width
SMOOTH_FRICTION = 0.02  # of each other width
VISCOUS_FRICTION = 0.03  # at 1 rad/s
TORQUE_OFFSET = 0.02
# Of the filter on the velocities that an impedance arm's servo damps, round that of its sensors.
VELOCITY_LAG_STD = 0.003  # s
# A position arm: from an industrial one, which hardly yields, to a hobby servo.
USUAL_DEFLECTION = 0.02  # rad or m at the effort limit
COMPLIANCE_STD = 2.5  # times the usual compliance
LAG_STD, LEAD_STD = 0.1, 0.02  # s
FILTERING_STD = 0.001  # s², as of two lags of 30 ms


@dataclass(frozen=True)
class ServoPrior:
    """Of each joint's own effects, stacked (n, k). A standard deviation of 0 says it is known."""

    mean: Array
    std: Array
    least: Array
    full_deflection: Array  # (n,) rad at the effort limit

    @classmethod
    def of(cls, arm: Arm, velocity_lag: float) -> ServoPrior:
        effort, interface = arm.robot.limits.effort, arm.interface
        zero, one = np.zeros_like(effort), np.ones_like(effort)
        full = (
            USUAL_DEFLECTION * one if interface.stiffness is None else effort / interface.stiffness
        )
        shares = np.r_[DRY_FRICTION, np.full(len(WIDTHS) - 1, SMOOTH_FRICTION)]
        nothing = JointEffects.of_stacked(np.zeros((len(effort), len(WIDTHS) + 6)))
        mean = nothing._replace(compliance=full / effort)
        std = nothing._replace(friction=np.outer(full, shares), offset=TORQUE_OFFSET * full)
        if interface.damping is None:
            std = std._replace(
                lag=LAG_STD * one,
                filtering=FILTERING_STD * one,
                sag=COMPLIANCE_STD * mean.compliance,
                lead=LEAD_STD * one,
                compliance=COMPLIANCE_STD * mean.compliance,
            )
        else:
            lead = interface.damping * mean.compliance
            mean = mean._replace(lead=lead, filtering=-lead * velocity_lag)
            std = std._replace(lag=VISCOUS_FRICTION * full, filtering=VELOCITY_LAG_STD * lead)
        least = nothing._replace(offset=zero - np.inf, filtering=zero - np.inf)
        return cls(mean.stacked(), std.stacked(), least.stacked(), full)
