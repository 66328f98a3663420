"""Planning inside what the guard allows, so that it need not fire."""

from collections.abc import Callable
from dataclasses import replace

from ..model.dynamics import Motion
from ..policy import Array
from ..problem import Problem
from ..safety.guard import POSITION_MARGIN, Guard, horizon
from ..task.margins import GAP_MARGIN
from .constraints import Margins
from .optimizer import Plan

MOST_WIDENINGS = 4
OPENING = 0.025  # s


def narrowest(problem: Problem, latency: float = 0.0) -> Margins:
    """A little more than the guard's own margins."""
    return Margins(
        position=2 * POSITION_MARGIN,
        velocity=0.01,
        clearance=GAP_MARGIN,
        reaction=latency,
        braking=0.8,
        lookahead=horizon(problem.dt, latency),
    )


def slower(margins: Margins) -> Margins:
    velocity = min(2 * margins.velocity + 0.005, 0.6)
    return replace(margins, velocity=velocity, lookahead=1.15 * margins.lookahead)


def roomier(margins: Margins) -> Margins:
    return replace(
        margins,
        sway=2 * margins.sway + 0.025,
        clearance=margins.clearance + 0.003,
        reaction=1.5 * margins.reaction + 0.02,
        braking=0.85 * margins.braking,
    )


def plan_within_guard(
    problem: Problem,
    plan: Plan,
    replan: Callable[[Motion, Margins], Plan],
    margins: Margins,
    latency: float = 0.0,
) -> Plan:
    """Widen the margins that are at fault until the guard would let the whole plan through."""
    for _ in range(MOST_WIDENINGS):
        guard = Guard(problem.arm, problem.dt, latency)
        if not (allowed := _until_it_fires(guard, plan.motion)):
            break
        if len(allowed) * problem.dt <= OPENING:
            # The guard has not yet seen the friction that the first torques are to overcome.
            slack = 1e-3 * problem.robot.limits.effort
            margins = replace(margins, first_torques=tuple(0.9 * abs(u) + slack for u in allowed))
        else:
            margins = slower(margins) if guard.saw_speeding else roomier(margins)
        plan = replan(plan.motion, margins)
    return plan


def _until_it_fires(guard: Guard, motion: Motion) -> list[Array]:
    """The torques that the guard gives up to its first override; none if there is no override."""
    torques = []
    for x, u in zip(motion.x, motion.u, strict=False):
        (torque,), (fired,) = guard.filter(x[None], u[None])
        torques.append(torque)
        if fired:
            return torques
    return []
