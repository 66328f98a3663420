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
from .paths import ROOM, least_distance

SEEDS = 48  # postures to descend from: enough to land in each of a six-joint arm's 8 branches
RETRIES = 8  # of the best postures, if none both meets the targets and is clear
INSET = 0.02  # of a joint's range or speed, left free where that is possible
MET = 0.1  # of its tolerance: a smaller error leaves the rest of the tolerance to the learner
TIE = 1.05  # errors within this factor of the least count as equal
DEPTH_TIE = 0.003  # m; contacts whose depths differ by less count as equal
ROOM_WORTH = 10.0  # rad² of distance from the preferred posture, for each metre of room
SPEED_SCALE = 10.0  # 1/s: a speed's error of this much weighs as one of a metre or a radian
AVOIDANCE = 0.3  # the weight of a metre of intrusion, low so that the targets come first

# Levenberg-Marquardt
ITERATIONS = 60  # a descent that has not arrived by then is at a local minimum
CONVERGED = 1e-9  # m or rad, the finest tolerance that a config may ask for
FIRST_DAMPING = 0.1  # m², small beside J'J for an arm a metre long
DAMPING_DOWN, DAMPING_UP = 0.4, 4.0  # after a step that helped, and one that did not
DAMPING_RANGE = (1e-9, 1e6)  # keeps the normal equations regular, and the damping finite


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
            rows.append(np.where((distances < margin)[..., None], -jacobian, 0.0))
        by_q = np.concatenate(rows, axis=-2)
        return np.concatenate([by_q, np.zeros_like(by_q)], axis=-1)


def residuals(targets: Sequence[Target], step: int) -> list[Residual]:
    """Scaled so that a compromise falls on whichever has the widest tolerance."""
    finest = min(target.tolerance for target in targets)
    return [
        Residual(t.quantity, t.values[t.steps == step][0], finest / t.tolerance) for t in targets
    ]


def inverse_kinematics(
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
    n, asked = len(near), residuals(targets, step)
    # Metres, radians and speeds are of like size, and far from the goal that descends best.
    alike = [r._replace(scale=1 / SPEED_SCALE if r.quantity.is_velocity else 1.0) for r in asked]

    def ranked(x: Array, speed: Array) -> tuple[Array, bool]:
        """The states from the best to the worst, and whether the best will do."""
        sizes = np.array([of.size(of.value(x) - value) for of, value, _ in asked])
        worst = (sizes.T / [target.tolerance for target in targets]).max(axis=1)
        room = np.minimum(least_distance(x[:, None, :n], clearances), ROOM)
        offset = (x - np.r_[near, np.zeros(n)]) / np.r_[np.ones(n), speed]
        # What counts: meeting the targets, then touching least, then being near with room.
        error = np.maximum(worst, max(MET, TIE * worst.min()))
        depth = np.ceil(np.maximum(-room, 0) / DEPTH_TIE)
        remoteness = np.sum(offset**2, axis=1) - ROOM_WORTH * room
        order = np.lexsort([remoteness, depth, error])
        return x[order], bool(worst[order[0]] < MET and room[order[0]] > 0)

    for inset, seeds in _rounds(near, limits, search):
        margin = inset * np.minimum(limits.upper - limits.lower, 2 * np.pi)
        speed = (1 - inset) * limits.velocity
        box = np.r_[limits.lower + margin, -speed], np.r_[limits.upper - margin, speed]
        x, good = ranked(descend(alike, np.c_[seeds, np.zeros_like(seeds)], *box), speed)
        if not good:
            again = x[:RETRIES]
            if least_distance(again[:, :n], clearances) <= 0:
                intrusion = Intrusion([(each, ROOM / 2) for each in clearances])
                again = descend([*alike, Residual(intrusion, 0.0, AVOIDANCE)], again, *box)
            x, good = ranked(np.r_[x, descend(asked, again, *box)], speed)
        if good:
            break
    return x[0], [miss for target in targets for miss in target.misses_at(step, x[0])]


def _rounds(near: Array, limits: Limits, search: bool) -> list[tuple[float, Array]]:
    """The inset and the seeds of each attempt: first close by, then anywhere up to the limits."""
    if not search:
        return [(INSET, near[None]), (0.0, near[None])]
    anywhere = random_positions(limits, 3 * SEEDS)
    close = near + np.linspace(0, 1, SEEDS)[:, None] * (anywhere[:SEEDS] - near)
    return [(INSET, close), (0.0, np.r_[close[:RETRIES], anywhere[SEEDS:]])]


def descend(asked: Sequence[Residual], x: Array, lower: Array, upper: Array) -> Array:
    """Levenberg-Marquardt inside a box, from each of the states (K, 2n)."""

    def errors(x: Array) -> Array:
        return np.concatenate([scale * (of.value(x) - value) for of, value, scale in asked], axis=1)

    x = np.clip(x, lower, upper)
    error, damping = errors(x), np.full(len(x), FIRST_DAMPING)
    units = np.repeat([1.0, SPEED_SCALE], x.shape[1] // 2)
    for _ in range(ITERATIONS):
        jacobian = np.concatenate([scale * of.jacobian(x) for of, _, scale in asked], axis=1)
        gradient = (error[:, None] @ jacobian)[:, 0]
        blocked = ((x <= lower) & (gradient > 0)) | ((x >= upper) & (gradient < 0))
        scaling = np.where(blocked, 0.0, units)
        jacobian = jacobian * scaling[:, None]
        normal = jacobian.swapaxes(1, 2) @ jacobian + damping[:, None, None] * np.eye(x.shape[1])
        step = np.linalg.solve(normal, (gradient * scaling)[..., None])[..., 0] * units
        trial = np.clip(x - step, lower, upper)
        trial_error = errors(trial)
        better = (trial_error**2).sum(axis=1) < (error**2).sum(axis=1)
        x[better], error[better] = trial[better], trial_error[better]
        damping = np.clip(damping * np.where(better, DAMPING_DOWN, DAMPING_UP), *DAMPING_RANGE)
        if np.abs(error).max() < CONVERGED:
            break
    return x
