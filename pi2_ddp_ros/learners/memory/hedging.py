"""What a plan pays for, beyond its task's cost, so that an arm with a latency can repeat it."""

from dataclasses import replace

from ...costs import Cost, Term
from ...costs.smoothness import TorqueChange
from ...costs.target import Target
from ...task.task import Task

# A drive takes a few latencies to follow a step of torque, and no model knows quite how.
RISE_LATENCIES = 4.0
MOST_RISE_STEPS = 1.5  # smoothing over more steps would cost a motion percents of its effort
TIMING_STD = 0.5  # of the latency: how far the timing of a motion may be from its plan's


def hedged(task: Task, latency: float) -> Task:
    """The task with a price on steps of torque, and on accelerating through a velocity's target."""
    effort = task.cost.effort
    smoothness = TorqueChange(None, min(RISE_LATENCIES * latency / task.dt, MOST_RISE_STEPS))
    smoothness.calibrate(effort, 1.0)
    terms: dict[str, Term] = {"hedge on torques": smoothness}
    for term in task.cost.total.parts():
        if isinstance(term, Target) and term.relative and term.quantity.is_velocity:
            terms[f"hedge on {term.name}"] = _a_step_earlier(term, TIMING_STD * latency / task.dt)
    return replace(task, cost=Cost(task.cost.terms | terms, effort))


def _a_step_earlier(target: Target, share: float) -> Target:
    """Being early by a share of a step misses a velocity by that share of its last change."""
    steps, weights = (target.steps - 1).clip(0), share**2 * target.weights
    return Target(target.name, target.quantity, steps, target.values, target.tolerance, weights)
