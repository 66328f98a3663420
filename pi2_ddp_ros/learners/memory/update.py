"""One generation's update: the best policy that a model supports."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...model import LearnedDynamics
from ...planning import Margins, Motion, Plan, optimize, tracking_gains
from ...planning.guarded import plan_within_guard
from ...policy import Policy
from ...problem import Problem

MOST_DOUBT = 0.15  # in a plan's torques, as a share of the usual torques
LARGEST_FAULT = 0.05  # rad, rad/s, or share of a limit
MORE_CAUTION = (0.0, 1.0, 30.0, 300.0)


@dataclass(frozen=True)
class Update:
    model: LearnedDynamics
    plan: Plan
    policy: Policy
    doubt: float
    caution: float


def update(
    problem: Problem,
    model: LearnedDynamics,
    near: Motion,
    margins: Margins,
    caution: float,
    latency: float,
) -> Update | None:
    """Plan from `near`, and hold the plan nearer to it until the data support all of it.

    Return None if no plan is sound.
    """
    near = Motion(np.r_[problem.start[None], near.x[1:]], near.u)
    jitter = 4 * model.sensor_noise[problem.robot.n :] / problem.robot.limits.velocity
    margins = replace(margins, velocity=margins.velocity + min(jitter.max(), 0.2))
    for more in MORE_CAUTION:
        solve = partial(optimize, problem, model, near=near, caution=caution + more)
        plan = solve(near, margins)
        doubt = float(model.torque_std(plan.motion).max())
        if doubt < MOST_DOUBT and _sound(problem, plan):
            break
    if not _sound(problem, plan):
        return None
    wider = plan_within_guard(problem, plan, partial(solve, iterations=5), margins, latency)
    plan = wider if _sound(problem, wider) else plan
    plain, delay = model.linearize(plan.motion, plain=True), model.lag + latency
    gains = tracking_gains(problem, plan.motion, plain, model.sensor_noise, delay)
    return Update(model, plan, Policy(plan.motion.x, plan.motion.u, gains), doubt, caution + more)


def _sound(problem: Problem, plan: Plan) -> bool:
    """The search has ended on a motion that an arm could make, inside the limits.

    Nothing in the fit keeps the mass matrix positive definite away from the data.
    """
    if not plan.faults().max() < LARGEST_FAULT:
        return False
    inertia = plan.model.inertia[..., problem.robot.motors]
    return bool(np.linalg.eigvalsh(inertia + inertia.transpose(0, 2, 1)).min() > 0)
