"""First guesses at a path: through waypoints, and round whatever is in the way."""

from collections.abc import Sequence

import numpy as np

from ..interpolation import smoothstep
from ..policy import Array
from ..robot import Clearance, Limits

ROOM = 0.03  # m that a detour would like to keep
END_SHARE = 0.9  # of the room at its ends, if that is less: no bend can add to that
CHECKS = 40  # positions checked along each candidate; the winner is checked at all of them
HARMONICS = np.array([1, 2, 3])  # half waves of the sines that bend a path
STIFFNESS = np.array([1, 3, 6])  # divides each, since a wavier path takes more torque

# The cross-entropy method
CANDIDATES, ELITE = 32, 6  # drawn in a round, and the best fifth or so that steer the next
ROUNDS = 10  # of one search, by when its spread has collapsed
SEARCHES = 4  # each wider than the last, before giving up
FIRST_SPREAD, WIDENING = 0.5, 0.4  # rad of bend in the first search, and more in each further one
ROOM_PRICE = 100.0  # for each metre of room lacking: a centimetre weighs as a bend of 1 rad
CONTACT_PRICE = 100.0  # ranks a candidate that touches behind all that do not


def through(steps: Sequence[int], states: Array, dt: float) -> Array:
    """Positions (N+1, n) on cubics through states (W, 2n) at rising steps from 0 to N.

    Velocities that are NaN are chosen so that no joint overshoots a waypoint.
    """
    q, dq = np.split(np.array(states), 2, axis=1)
    spans = np.diff(steps)[:, None] * dt
    slopes = np.diff(q, axis=0) / spans
    product, total = slopes[:-1] * slopes[1:], slopes[:-1] + slopes[1:]
    harmonic = np.divide(2 * product, total, out=np.zeros_like(total), where=product > 0)
    dq[1:-1] = np.where(np.isnan(dq[1:-1]), harmonic, dq[1:-1])
    every = np.arange(steps[-1] + 1)
    i = np.minimum(np.searchsorted(steps, every, side="right") - 1, len(spans) - 1)
    s = (every - np.array(steps)[i])[:, None] * dt / spans[i]
    bend = spans[i] * s * (1 - s) * ((1 - s) * dq[i] - s * dq[i + 1])
    return q[i] + (q[i + 1] - q[i]) * smoothstep(s) + bend


def least_distance(path: Array, clearances: Sequence[Clearance]) -> Array:
    """The least distance (...) along each path (..., P, n)."""
    each = [clearance.distances(path).min(axis=(-1, -2)) for clearance in clearances]
    return np.min([np.full(path.shape[:-2], np.inf), *each], axis=0)


def detour(path: Array, limits: Limits, clearances: Sequence[Clearance]) -> Array | None:
    """Bend a path (P, n) between its ends until it touches nothing, or return None.

    A path that is clear comes back as it is. Ends that are at rest stay so.
    """
    if least_distance(path, clearances) > 0:
        return path
    ends = float(least_distance(path[[0, -1]], clearances))
    if ends <= 0:
        return None
    s = np.linspace(0, 1, len(path))
    s = smoothstep(s)
    bumps = np.sin(np.pi * s[:, None] * HARMONICS) / STIFFNESS
    rows = np.unique(np.linspace(0, len(path) - 1, CHECKS).astype(int))
    span = np.minimum(limits.upper - limits.lower, 2 * np.pi) / (2 * np.pi)
    random, room = np.random.default_rng(0), min(ROOM, END_SHARE * ends)

    def bent(weights: Array, rows: Array | slice = slice(None)) -> Array:
        return np.clip(path[rows] + bumps[rows] @ (weights * span), limits.lower, limits.upper)

    # The cross-entropy method, on a score that trades the room left against the size of the bend.
    shape = len(HARMONICS), len(span)
    mean, spread = np.zeros(shape), np.full(shape, FIRST_SPREAD)
    best, least = None, np.inf
    for attempt in range(SEARCHES * ROUNDS):
        weights = mean + spread * random.standard_normal((CANDIDATES, *shape))
        room_left = least_distance(bent(weights, rows), clearances)
        bend = (weights**2).sum(axis=(1, 2)) / len(span)
        scores = ROOM_PRICE * np.maximum(room - room_left, 0) + bend
        order = np.argsort(np.where(room_left > 0, scores, scores + CONTACT_PRICE))
        if scores[order[0]] < least and least_distance(bent(weights[order[0]]), clearances) > 0:
            best, least = weights[order[0]], scores[order[0]]
        elite = weights[order[:ELITE]]
        mean, spread = elite.mean(axis=0), (spread + elite.std(axis=0)) / 2
        if (attempt + 1) % ROUNDS == 0:
            if best is not None:
                return bent(best)
            mean, spread = (
                np.zeros(shape),
                np.full(shape, FIRST_SPREAD + WIDENING * attempt / ROUNDS),
            )
    return None
