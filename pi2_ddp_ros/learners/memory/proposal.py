"""The best policy that a fitted model supports."""

from dataclasses import dataclass

import numpy as np

from ...model import LearnedDynamics, Motion
from ...planning import Plan, Planner, tracking_gains
from ...planning.objective import negligible_cost
from ...policy import Policy
from ...problem import Problem
from ...robot.margins import Margins
from ...safety.envelope import Envelope

# A plan whose torques are less certain than this, as a share of their size, is not trusted.
MOST_TORQUE_STD = 0.15
# Added to the proximal weight in turn, until a plan is sound and trusted.
PROXIMAL_STEPS = (0.0, 1.0, 30.0, 300.0)
LEAST_GAIN = 2e-3  # a share of the cost that is not worth a rollout


@dataclass(frozen=True)
class Proposal:
    dynamics: LearnedDynamics
    plan: Plan
    policy: Policy
    torque_std: float  # as a share of the torque, at the joint where that is largest
    proximal_weight: float
    resolution: float  # the least change of the cost that counts


class NoSoundPlan(Exception):
    """Its text says what was wrong with the last one."""


def propose(
    problem: Problem,
    dynamics: LearnedDynamics,
    envelope: Envelope,
    margins: Margins,
    near: Motion,
    proximal_weight: float,
) -> Proposal:
    """Plan from `near`, and hold the plan nearer to it until the data support all of it."""
    arm, task, noise = problem.arm, problem.task, dynamics.sensor_noise
    planner = Planner(arm, dynamics, envelope, margins)
    found = None
    for weight in proximal_weight + np.array(PROXIMAL_STEPS):
        plan = planner.plan(task, near, weight)
        if plan.sound:
            found = plan, float(dynamics.torque_std(plan.motion).max()), float(weight)
            if found[1] < MOST_TORQUE_STD:
                break
    if found is None:
        raise NoSoundPlan(plan.describe())
    plan, torque_std, weight = found

    slopes, delay = dynamics.linearize(plan.motion, plain=True), dynamics.lag + envelope.latency
    gains = tracking_gains(arm, task, plan.motion, slopes, noise, delay)
    policy = Policy(dynamics.measured(plan.motion), plan.motion.u, gains)

    _, hessian = task.cost.quadratic(plan.motion.x, plan.motion.u)
    cost_of_noise = 0.5 * float(np.einsum("jzz->z", hessian)[: len(noise)] @ noise**2)
    resolution = LEAST_GAIN * abs(plan.cost) + cost_of_noise + negligible_cost(arm, task)
    return Proposal(dynamics, plan, policy, torque_std, weight, resolution)
