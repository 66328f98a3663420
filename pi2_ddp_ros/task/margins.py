"""Goals that lie inside the margins which a plan keeps from joint stops and obstacles."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..costs import Miss
from ..costs.quantities import Quantity
from ..costs.target import Target
from ..policy import Array
from ..robot import Clearance, Robot
from .reach import reach

STOP_MARGIN = 0.0075  # rad or m that a plan keeps from a joint's stop, even at its goal
GAP_MARGIN = 0.006  # m that it keeps from obstacles, the floor, the box and other links
START_SHARE = 0.8  # of a gap at the start, if that is less: some links always sit close together
FIRMNESS = 30.0  # how much more a margin counts than a target


class Intrusion(Quantity):
    """How deep the arm is inside each margin."""

    unit = "m"

    def __init__(self, clearances: Sequence[Clearance], start: Array) -> None:
        self.n = len(start)
        self.margins = [
            (each, np.minimum(GAP_MARGIN, START_SHARE * each.distances(start)))
            for each in clearances
        ]

    def value(self, x: Array) -> Array:
        depths = [margin - each.distances(x[..., : self.n]) for each, margin in self.margins]
        return FIRMNESS * np.maximum(np.concatenate([x[..., :0], *depths], axis=-1), 0)

    def jacobian(self, x: Array) -> Array:
        rows = [each.linearize(x[..., : self.n])[1] for each, _ in self.margins]
        by_q = -FIRMNESS * np.concatenate(rows, axis=-2) * (self.value(x) > 0)[..., None]
        return np.concatenate([by_q, np.zeros_like(by_q)], axis=-1)


def forced_misses(
    targets: Sequence[Target],
    step: int,
    q: Array,
    robot: Robot,
    clearances: Sequence[Clearance],
    start: Array,
) -> tuple[list[Miss], str]:
    """What the margins make the arm miss of targets that it meets at q (n,), and which they are."""
    own, causes = robot.limits, []
    inset = np.minimum(STOP_MARGIN, (own.upper - own.lower) / 2)
    limits = replace(own, lower=own.lower + inset, upper=own.upper - inset)
    if near := np.array(robot.joint_names)[(q < limits.lower) | (q > limits.upper)].tolist():
        causes.append(f"{STOP_MARGIN:g} rad or m from the stops of {', '.join(near)}")
    intrusion, asked = Intrusion(clearances, start), [t for t in targets if t.weights.any()]
    if near := [c.name for c, margin in intrusion.margins if (c.distances(q) < margin).any()]:
        causes.append(f"{1000 * GAP_MARGIN:g} mm from {', '.join(near)}")
        asked.append(Target("", intrusion, step, intrusion.value(np.r_[start, 0 * start]), 1.0))
    if not (causes and asked):
        return [], ""
    _, misses = reach(asked, step, q, limits, search=False, inset=0.0)
    return [miss for miss in misses if miss.name], " and ".join(causes)
