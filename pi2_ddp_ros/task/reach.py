"""Inverse kinematics: a state that meets what some targets ask for at one step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..costs import Miss
from ..costs.quantities import Quantity
from ..costs.target import Target
from ..policy import Array
from ..robot import Clearance, Limits
from ..robot.limits import random_positions
from .paths import ROOM, least_gap

SEEDS = 48
RETRIES = 8  # of the best postures, if none both meets the targets and is clear
ITERATIONS = 60
INSET = 0.02  # of a joint's range or speed, left free where that is possible


class Residual(NamedTuple):
    quantity: Quantity
    value: Array | float
    scale: float  # of its error, in the sum of squares


class Intrusion(Quantity):
    """How deep the arm is inside a margin round each clearance."""

    unit = "m"

    def __init__(self, margins: Sequence[tuple[Clearance, Array | float]]) -> None:
        self.margins = margins

    def value(self, x: Array) -> Array:
        q = np.split(x, 2, axis=-1)[0]
        depths = [margin - clearance.distances(q) for clearance, margin in self.margins]
        return np.maximum(np.concatenate(depths, axis=-1), 0)

    def jacobian(self, x: Array) -> Array:
        q, rows = np.split(x, 2, axis=-1)[0], []
        for clearance, margin in self.margins:
            distances, jacobian = clearance.linearize(q)
            rows.append(-jacobian * (distances < margin)[..., None])
        by_q = np.concatenate(rows, axis=-2)
        return np.concatenate([by_q, np.zeros_like(by_q)], axis=-1)


def wishes(targets: Sequence[Target], step: int) -> list[Residual]:
    """Scaled so that a compromise falls on whichever has the widest tolerance."""
    finest = min(target.tolerance for target in targets)
    return [
        Residual(t.quantity, t.values[t.steps == step][0], finest / t.tolerance) for t in targets
    ]


def reach(
    targets: Sequence[Target],
    step: int,
    near: Array,
    limits: Limits,
    clearances: Sequence[Clearance] = (),
    *,
    search: bool = True,
) -> tuple[Array, list[Miss]]:
    """Return a state (2n,) inside the limits, and what it misses. It prefers to stay clear, and
    close to the positions `near`. Without `search`, it only descends from there.
    """
    asked = wishes(targets, step)
    # Metres, radians and speeds are of like size, and far from the goal that descends best.
    alike = [wish._replace(scale=0.1 if wish.quantity.is_velocity else 1.0) for wish in asked]
    n, rounds = len(near), [(INSET, near[None]), (0.0, near[None])]
    if search:
        wide = random_positions(limits, 3 * SEEDS)
        close = near + np.linspace(0, 1, SEEDS)[:, None] * (wide[:SEEDS] - near)
        rounds = [(INSET, close), (0.0, np.r_[close[:8], wide[SEEDS:]])]

    def ranked(x: Array, speed: Array) -> tuple[Array, bool]:
        """The states from the best to the worst, and whether the best will do."""
        sizes = np.array([of.size(of.value(x) - value) for of, value, _ in asked])
        worst = (sizes.T / [target.tolerance for target in targets]).max(axis=1)
        gap = np.minimum(least_gap(x[:, None, :n], clearances), ROOM)
        effort = np.sum(((x - np.r_[near, 0 * near]) / np.r_[np.ones(n), speed]) ** 2, axis=1)
        # What counts: meeting the targets, then touching least, then being near with room.
        depth = np.ceil(np.maximum(-gap, 0) / 0.003)
        order = np.lexsort(
            [effort - 10 * gap, depth, np.maximum(worst, max(0.1, 1.05 * worst.min()))]
        )
        return x[order], bool(worst[order[0]] < 0.1 and gap[order[0]] > 0)

    for inset, seeds in rounds:
        margin = inset * np.minimum(limits.upper - limits.lower, 2 * np.pi)
        speed = (1 - inset) * limits.velocity
        box = np.r_[limits.lower + margin, -speed], np.r_[limits.upper - margin, speed]
        x, good = ranked(descend(alike, np.c_[seeds, 0 * seeds], *box), speed)
        if not good:
            again = x[:RETRIES]
            if least_gap(again[:, :n], clearances) <= 0:
                away = Residual(Intrusion([(each, ROOM / 2) for each in clearances]), 0.0, 0.3)
                again = descend([*alike, away], again, *box)
            x, good = ranked(np.r_[x, descend(asked, again, *box)], speed)
        if good:
            break
    return x[0], [miss for target in targets for miss in target.misses_at(step, x[0])]


def descend(asked: Sequence[Residual], x: Array, lower: Array, upper: Array) -> Array:
    """Levenberg-Marquardt inside a box, from each of the states (K, 2n)."""

    def errors(x: Array) -> Array:
        return np.concatenate([scale * (of.value(x) - value) for of, value, scale in asked], axis=1)

    x = np.clip(x, lower, upper)
    error, damping = errors(x), np.full(len(x), 0.1)
    units = np.repeat([1.0, 10.0], x.shape[1] // 2)
    for _ in range(ITERATIONS):
        jacobian = np.concatenate([scale * of.jacobian(x) for of, _, scale in asked], axis=1)
        slope = (error[:, None] @ jacobian)[:, 0]
        free = ~((x <= lower) & (slope > 0) | (x >= upper) & (slope < 0)) * units
        jacobian = jacobian * free[:, None]
        normal = jacobian.swapaxes(1, 2) @ jacobian + damping[:, None, None] * np.eye(x.shape[1])
        step = np.linalg.solve(normal, (slope * free)[..., None])[..., 0] * units
        trial = np.clip(x - step, lower, upper)
        trial_error = errors(trial)
        better = (trial_error**2).sum(axis=1) < (error**2).sum(axis=1)
        x[better], error[better] = trial[better], trial_error[better]
        damping = np.clip(damping * np.where(better, 0.4, 4), 1e-9, 1e6)
        if np.abs(error).max() < 1e-9:
            break
    return x
