"""Planning inside what the guard allows, so that it need not fire."""

from collections.abc import Callable
from dataclasses import replace

from ...control.guard import CLEARANCE_MARGIN, POSITION_MARGIN, Guard, horizon
from ...problem import Problem
from .constraints import Margins
from .dynamics import Motion
from .optimizer import Plan

MOST_WIDENINGS = 3


def narrowest(problem: Problem, latency: float = 0.0) -> Margins:
    """A little more than the guard's own margins."""
    lookahead = horizon(problem.dt, latency)
    return Margins(2 * POSITION_MARGIN, 0.01, 0.0, 2 * CLEARANCE_MARGIN, latency, 0.8, lookahead)


def widened(margins: Margins) -> Margins:
    return replace(
        margins,
        sway=2 * margins.sway + 0.01,
        velocity=min(2 * margins.velocity + 0.005, 0.6),
        clearance=margins.clearance + 0.003,
        reaction=margins.reaction + 0.012,
        lookahead=1.25 * margins.lookahead,
        braking=0.85 * margins.braking,
    )


def plan_within_guard(
    problem: Problem,
    plan: Plan,
    replan: Callable[[Motion, Margins], Plan],
    margins: Margins,
    latency: float = 0.0,
) -> Plan:
    """Widen the margins of a plan until the guard would let all of it through."""
    for i in range(MOST_WIDENINGS):
        if not _would_fire(problem, plan.motion, latency):
            break
        margins = widened(margins)
        plan = replan(plan.motion, margins)
        plan.__dict__["wid"] = i + 1
    return plan


def _would_fire(problem: Problem, motion: Motion, latency: float) -> bool:
    guard = Guard(problem, problem.dt, latency)
    return any(
        guard.filter(x[None], u[None])[1][0] for x, u in zip(motion.x, motion.u, strict=False)
    )
