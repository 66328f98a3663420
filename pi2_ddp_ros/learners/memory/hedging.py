"""What a plan pays for beyond its task's cost, so that an arm with a latency can repeat it."""

from dataclasses import replace

from ...costs import Cost, Term
from ...costs.smoothness import TorqueChange
from ...costs.target import Target
from ...task.task import Task

# A drive takes a few latencies to follow a step of torque, and no model knows quite how.
RISE_LATENCIES = 4.0
MOST_RISE_STEPS = 1.5  # smoothing over more steps would cost a motion percents of its effort
TIMING_STD = 0.5  # of the latency: how far the timing of a motion may be from its plan's


def asks_by_tolerances(task: Task) -> bool:
    """Whether it has no raw weights. Those ask for the optimum of their own cost, and no other."""
    return all(target.relative for target in _targets(task))


def hedged(task: Task, latency: float) -> Task:
    """The task with a price on steps of torque, and on accelerating through a velocity's target."""
    if not asks_by_tolerances(task):
        return task
    effort = task.cost.effort
    smoothness = TorqueChange(None, min(RISE_LATENCIES * latency / task.dt, MOST_RISE_STEPS))
    smoothness.calibrate(effort, unit=1.0)
    terms: dict[str, Term] = {"hedge on torques": smoothness}
    for target in _targets(task):
        if target.quantity.is_velocity:
            early = _a_step_earlier(target, TIMING_STD * latency / task.dt)
            terms[f"hedge on {target.name}"] = early
    return replace(task, cost=Cost(task.cost.terms | terms, effort))


def _targets(task: Task) -> list[Target]:
    return [term for term in task.cost.total.parts() if isinstance(term, Target)]


def _a_step_earlier(target: Target, share: float) -> Target:
    """Being early by a share of a step misses a velocity by that share of its last change."""
    steps, weights = (target.steps - 1).clip(0), share**2 * target.weights
    return Target(target.name, target.quantity, steps, target.values, target.tolerance, weights)
