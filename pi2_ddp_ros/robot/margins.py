"""Every margin that is kept from an arm's limits.

The guard brakes at its own margins. A plan keeps wider ones, and the difference is what is left
for tracking errors. They stand beside the limits because a task is checked against them too.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..policy import Array
from .limits import ACCELERATION_WINDOW, Limits


@dataclass(frozen=True)
class Margins:
    stops: Array | float = 0.0  # rad or m from each joint's stops
    clearance: float = 0.0  # m from obstacles, the floor, the box and other links
    velocity: Array | float = 0.0  # a share of each velocity limit
    effort: float = 0.0  # a share of the effort limit, and of the torque rate's
    acceleration: Array | float = 0.0  # a share of each acceleration limit

    def __add__(self, other: Margins) -> Margins:
        sums = {name: margin + getattr(other, name) for name, margin in vars(self).items()}
        return replace(self, **sums)


# For what the guard cannot see: encoder errors, and motion between two of its samples.
GUARD = Margins(stops=0.005, clearance=0.003, velocity=0.003)
# The least that a plan keeps, even at its goal. An arm tracks a learned plan closer than this.
PLAN = Margins(stops=0.0075, clearance=0.006, velocity=0.007, acceleration=0.03)
# On top of that: room for a dither round a plan,
EXPLORING = Margins(stops=0.025, clearance=0.003, velocity=0.04, acceleration=0.2)
# and what hardware is spared until a model of it has been checked.
WARMING_UP = Margins(velocity=0.15, effort=0.3, acceleration=0.2)
# Likewise for a servo arm, which tracks a model's first plan to a few percent of its speed.
FIRST_CHECK = Margins(stops=0.025, clearance=0.006, velocity=0.1, effort=0.15, acceleration=0.25)
# What a servo always keeps to mend errors with,
SERVO = Margins(effort=0.08)
QUICKEST_START = 0.1  # and the least time from rest to its top speed, s: several of its own lags
# What a servo may stray by, where a learner has no model of it.
BEHIND_A_SERVO = Margins(stops=0.05, clearance=0.03, velocity=0.25, effort=0.3)
# A plan may keep this share of a distance that is small at its start or its goal, in place of a
# wider margin: some links always sit close together, and no margin is to put a goal out of reach.
SHARE_OF_ROOM = 0.8
# An arm that starts inside one of the guard's margins may go this much deeper, rad or m, so that
# sensor noise alone does not set the guard off.
START_ALLOWANCE = 0.0006
# Of the sensors' noise. The guard extrapolates from two samples, which multiplies it by √5, and a
# plan's test for room to brake has half its margin: that leaves 2.7 standard deviations.
NOISE_DEVIATIONS = 6.0
MOST_FOR_NOISE = 0.2  # of a velocity limit; wider would cost more than the guard's stepping in


def opening_margins(limits: Limits, *, hardware: bool) -> Margins:
    """For a move that is planned on a URDF whose inertias may be 60% off."""
    stops = np.minimum(0.15, (limits.upper - limits.lower) / 10)
    effort = 0.65 if hardware else 0.4
    return Margins(stops, clearance=0.04, velocity=0.35, effort=effort, acceleration=0.6)


def followable(limits: Limits) -> Limits:
    """With an acceleration that a servo can follow. A light joint's torque would allow far more."""
    acceleration = np.minimum(limits.acceleration, limits.velocity / QUICKEST_START)
    return replace(limits, acceleration=acceleration)


def noise_margins(limits: Limits, noise: Array, horizon: float) -> Margins:
    """What keeps sensor noise (2n,) from setting off a guard that looks `horizon` s ahead."""
    position, velocity = np.split(NOISE_DEVIATIONS * noise, 2)
    share = np.minimum(velocity / limits.velocity, MOST_FOR_NOISE)
    sudden = np.minimum(velocity / (ACCELERATION_WINDOW * limits.acceleration), MOST_FOR_NOISE)
    return Margins(stops=position + horizon * velocity, velocity=share, acceleration=sudden)
