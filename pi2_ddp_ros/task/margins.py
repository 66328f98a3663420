"""Goals that lie inside the margins which a plan keeps from joint stops and obstacles."""

from collections.abc import Sequence

import numpy as np

from ..costs import Miss
from ..costs.target import Target
from ..policy import Array
from ..robot import Clearance, Limits, Robot
from ..robot.margins import PLAN, SHARE_OF_ROOM
from .inverse_kinematics import Intrusion, Residual, descend, residuals

FIRMNESS = (1.0, 30.0)  # how much a margin counts beside a target: softly first, to slide along it


def planned_range(limits: Limits) -> tuple[Array, Array]:
    """The least and the greatest positions (n,) that a plan may take."""
    inset = np.minimum(PLAN.stops, (limits.upper - limits.lower) / 2)
    return limits.lower + inset, limits.upper - inset


def forced_misses(
    targets: Sequence[Target],
    step: int,
    q: Array,
    robot: Robot,
    clearances: Sequence[Clearance],
    start: Array,
) -> tuple[list[Miss], str]:
    """What the margins make the arm miss of targets that it meets at q (n,), and which they are."""
    limits, causes = robot.limits, []
    if not (targets := [target for target in targets if target.weights.any()]):
        return [], ""
    asked, (lower, upper) = residuals(targets, step), planned_range(limits)
    if joints := np.array(robot.joint_names)[(q < lower) | (q > upper)].tolist():
        causes.append(f"{PLAN.stops:g} rad or m from the stops of {', '.join(joints)}")
    margins = [
        (c, np.minimum(PLAN.clearance, SHARE_OF_ROOM * c.distances(start))) for c in clearances
    ]
    if names := [c.name for c, margin in margins if (c.distances(q) < margin).any()]:
        causes.append(f"{1000 * PLAN.clearance:g} mm from {', '.join(names)}")
    if not causes:
        return [], ""
    x, box = np.r_[q, 0 * q][None], (np.r_[lower, -limits.velocity], np.r_[upper, limits.velocity])
    for firmness in FIRMNESS:
        kept = [Residual(Intrusion(margins), 0.0, firmness)] if margins else []
        x = descend([*asked, *kept], x, *box)
    misses = [miss for target in targets for miss in target.misses_at(step, x[0])]
    return misses, " and ".join(causes)
