"""First guesses at a path: through waypoints, and round whatever is in the way."""

from collections.abc import Sequence

import numpy as np

from ..policy import Array
from ..robot import Clearance, Limits

ROOM = 0.03  # m that a detour would like to keep
CHECKS = 40  # positions checked along each candidate
ROUNDS = 10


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
    return q[i] + (q[i + 1] - q[i]) * s**2 * (3 - 2 * s) + bend


def least_gap(path: Array, clearances: Sequence[Clearance]) -> Array:
    """The least distance (...) along each path (..., P, n)."""
    gaps = [clearance.distances(path).min(axis=(-1, -2)) for clearance in clearances]
    return np.min([np.full(path.shape[:-2], np.inf), *gaps], axis=0)


def detour(path: Array, limits: Limits, clearances: Sequence[Clearance]) -> Array | None:
    """Bend a path (P, n) between its ends until it touches nothing, or return None.

    A path that is clear comes back as it is. Ends that are at rest stay so.
    """
    if least_gap(path, clearances) > 0:
        return path
    ends = float(least_gap(path[[0, -1]], clearances))
    if ends <= 0:
        return None
    s = np.linspace(0, 1, len(path))
    s = s**2 * (3 - 2 * s)
    bumps = np.sin(np.pi * s[:, None] * [1, 2, 3]) / [1, 3, 6]
    rows = np.unique(np.linspace(0, len(path) - 1, CHECKS).astype(int))
    span = np.minimum(limits.upper - limits.lower, 2 * np.pi) / (2 * np.pi)
    random, room = np.random.default_rng(0), min(ROOM, 0.9 * ends)

    def bent(weights: Array, rows: Array | slice = slice(None)) -> Array:
        return np.clip(path[rows] + bumps[rows] @ (weights * span), limits.lower, limits.upper)

    # The cross-entropy method, on a score that trades the room left against the size of the bend.
    mean, spread = np.zeros((3, len(span))), np.full((3, len(span)), 0.5)
    best, least = None, np.inf
    for attempt in range(4 * ROUNDS):
        weights = mean + spread * random.standard_normal((32, *mean.shape))
        gaps = least_gap(bent(weights, rows), clearances)
        scores = 100 * np.maximum(room - gaps, 0) + (weights**2).sum(axis=(1, 2)) / len(span)
        order = np.argsort(scores + 100 * (gaps <= 0))
        if scores[order[0]] < least and least_gap(bent(weights[order[0]]), clearances) > 0:
            best, least = weights[order[0]], scores[order[0]]
        elite = weights[order[:6]]
        mean, spread = elite.mean(axis=0), (spread + elite.std(axis=0)) / 2
        if (attempt + 1) % ROUNDS == 0:
            if best is not None:
                return bent(best)
            mean, spread = 0 * mean, np.full_like(spread, 0.5 + 0.4 * attempt / ROUNDS)
    return None
