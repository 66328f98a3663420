"""Inverse kinematics: a state that meets what some targets ask for at one step."""

from collections.abc import Sequence

import numpy as np

from ..costs import Miss
from ..costs.target import Target
from ..policy import Array
from ..robot import Clearance, Limits
from ..robot.urdf import random_positions
from .paths import ROOM, least_gap

SEEDS = 48
ITERATIONS = 60
INSET = 0.02  # of a joint's range or speed, left free where that is possible


def reach(
    targets: Sequence[Target],
    step: int,
    near: Array,
    limits: Limits,
    clearances: Sequence[Clearance] = (),
    *,
    search: bool = True,
    inset: float = INSET,
) -> tuple[Array, list[Miss]]:
    """Return a state (2n,) inside the limits, and what it misses. It prefers to stay clear, and
    close to the positions `near`. Without `search`, it only descends from there.
    """
    asked = [(t, t.values[t.steps == step][0]) for t in targets]
    n, rounds = len(near), [(inset, near[None]), (0.0, near[None])]
    if search:
        wide = random_positions(limits, 3 * SEEDS)
        close = near + np.linspace(0, 1, SEEDS)[:, None] * (wide[:SEEDS] - near)
        rounds = [(inset, close), (0.0, np.r_[close[:8], wide[SEEDS:]])]
    for share, seeds in rounds:
        margin = share * np.minimum(limits.upper - limits.lower, 2 * np.pi)
        speed = (1 - share) * limits.velocity
        box = np.r_[limits.lower + margin, -speed], np.r_[limits.upper - margin, speed]
        x = _descend(asked, np.c_[seeds, 0 * seeds], *box)
        sizes = np.array([t.quantity.size(t.quantity.value(x) - value) for t, value in asked])
        worst = (sizes.T / [target.tolerance for target, _ in asked]).max(axis=1)
        gap = np.minimum(least_gap(x[:, None, :n], clearances), ROOM)
        effort = np.sum(((x - np.r_[near, 0 * near]) / np.r_[np.ones(n), speed]) ** 2, axis=1)
        # What counts: meeting the targets, then touching nothing, then being near with room.
        ranks = effort - 10 * gap, gap < 0, np.maximum(worst, max(0.1, 1.05 * worst.min()))
        best = np.lexsort(ranks)[0]
        if worst[best] < 0.1 and gap[best] > 0:
            break
    return x[best], [miss for target in targets for miss in target.misses_at(step, x[best])]


def _descend(asked: list[tuple[Target, Array]], x: Array, lower: Array, upper: Array) -> Array:
    """Levenberg-Marquardt inside a box, from each of the states (K, 2n)."""
    # Metres, radians and speeds are of like size; only the bound of each is its tolerance.
    scales = [0.1 if target.quantity.is_velocity else 1.0 for target, _ in asked]

    def errors(x: Array) -> Array:
        parts = (target.quantity.value(x) - value for target, value in asked)
        return np.concatenate([s * part for s, part in zip(scales, parts, strict=True)], axis=1)

    x = np.clip(x, lower, upper)
    error, damping = errors(x), np.full(len(x), 0.1)
    units = np.repeat([1.0, 10.0], x.shape[1] // 2)
    for _ in range(ITERATIONS):
        parts = (target.quantity.jacobian(x) for target, _ in asked)
        jacobian = np.concatenate([s * part for s, part in zip(scales, parts, strict=True)], axis=1)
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
