"""Planning inside what the guard allows, so that it need not fire."""

from collections.abc import Callable
from dataclasses import replace

from ...control.guard import CLEARANCE_MARGIN, POSITION_MARGIN, Guard
from ...problem import Problem
from .constraints import Margins
from .dynamics import Motion
from .optimizer import Plan

NARROWEST = Margins(2 * POSITION_MARGIN, 0.01, 0.0, 2 * CLEARANCE_MARGIN, 0.0, 0.8)
MOST_WIDENINGS = 4


def widened(margins: Margins) -> Margins:
    return replace(
        margins,
        position=margins.position + 0.004,
        velocity=min(1.6 * margins.velocity + 0.005, 0.6),
        clearance=margins.clearance + 0.002,
        reaction=margins.reaction + 0.008,
        braking=0.85 * margins.braking,
    )


def plan_within_guard(
    problem: Problem, plan: Callable[[Margins], Plan], margins: Margins, latency: float = 0.0
) -> tuple[Plan, Margins]:
    """Widen the margins until the guard would let the whole plan through."""
    result = plan(margins)
    for _ in range(MOST_WIDENINGS):
        if not _would_fire(problem, result.motion, latency):
            break
        margins = widened(margins)
        result = plan(margins)
    return result, margins


def _would_fire(problem: Problem, motion: Motion, latency: float) -> bool:
    guard = Guard(problem, problem.dt, latency)
    return any(guard.filter(x[None], u[None])[1][0] for x, u in zip(motion.x, motion.u, strict=False))
