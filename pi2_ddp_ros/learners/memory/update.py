"""One generation's update: the best policy that a model supports."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...policy import Policy
from ...problem import Problem
from ..planning import Margins, Motion, Plan, optimize, tracking_gains
from ..planning.guarded import plan_within_guard
from .model import Model

MOST_DOUBT = 0.15  # in a plan's torques, as a share of the usual torques
MORE_CAUTION = (0.0, 0.3, 3.0, 30.0, 300.0)


@dataclass(frozen=True)
class Update:
    model: Model
    plan: Plan
    policy: Policy
    doubt: float
    caution: float


def update(
    problem: Problem, model: Model, near: Motion, margins: Margins, caution: float, latency: float
) -> Update:
    """Plan from `near`, and hold the plan nearer to it until the data support all of it."""
    near = Motion(np.r_[problem.start[None], near.x[1:]], near.u)
    jitter = 4 * model.sensor_noise[problem.robot.n :] / problem.robot.limits.velocity
    margins = replace(margins, velocity=margins.velocity + min(jitter.max(), 0.2))
    for more in MORE_CAUTION:
        solve = partial(optimize, problem, model, near=near, caution=caution + more)
        plan = solve(near, margins)
        doubt = float(model.doubt(plan.motion).max())
        if doubt < MOST_DOUBT and _has_inertia(problem, plan):
            break
    plan = plan_within_guard(problem, plan, partial(solve, iterations=6), margins, latency)
    gains = tracking_gains(
        problem, plan.motion, model.linearize(plan.motion, plain=True), model.sensor_noise, model.lag + latency
    )
    return Update(model, plan, Policy(plan.motion.x, plan.motion.u, gains), doubt, caution + more)


def _has_inertia(problem: Problem, plan: Plan) -> bool:
    """Nothing in the fit keeps the mass matrix positive definite away from the data."""
    inertia = plan.model.inertia[..., problem.robot.motors]
    return bool(np.linalg.eigvalsh(inertia + inertia.transpose(0, 2, 1)).min() > 0)
