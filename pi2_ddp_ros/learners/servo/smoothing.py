"""What a plan for a servo pays for beyond its task's cost, so that the arm can follow it."""

from dataclasses import replace

import numpy as np

from ...costs import Cost, Stages, Term
from ...costs.quantities import Joints
from ...costs.smoothness import TorqueChange
from ...costs.target import Target
from ...costs.tracking import Tracking
from ...model.servo import ServoModel
from ...model.signals import Signals
from ...policy import Array
from ...robot.kinematics import Kinematics
from ...task.task import Task
from ..memory.hedging import asks_by_tolerances

# Torques build up over this share of the motion: it then is much like one of least jerk, which
# leaves no spring swinging at the end.
RISE_SHARE, LONGEST_RISE = 0.15, 0.15  # and s
QUICKEST_RISE = 1.5  # steps: no servo follows a step of acceleration
# s. Beside a track's heavy weights this only rounds off the corners that wide margins would cut.
EXPLORING_A_TRACK = 3.0
NEARLY = 0.7  # steps: a delay of less than the rest of a step is not waited for
# The weight of the last change of torque. Set-points lead the arm, so they must have come to rest
# before it: it is to glide into the goal.
ENDING = 10.0
WAITING_SPEED = 1e-4  # rad/s


class TorqueChangeFromRest(TorqueChange):
    """From the torque that holds the arm at its start, and to that of its goal's steady motion."""

    def __init__(self, steps: float, before: Array, after: Array) -> None:
        super().__init__(None, steps)
        self.before, self.after = before, after

    def changes(self, stages: Stages) -> Array:
        changes = super().changes(stages)
        changes[..., 0, :] -= self.before
        changes[..., -1, :] += self.after
        return changes

    def step_costs(self, stages: Stages) -> Array:
        return _emphasis(stages) * super().step_costs(stages)

    def quadratic(self, stages: Stages) -> tuple[Array, Array]:
        gradient, hessian = super().quadratic(stages)
        return _emphasis(stages)[:, None] * gradient, _emphasis(stages)[:, None, None] * hessian


def _emphasis(stages: Stages) -> Array:
    return np.r_[np.ones(stages.u.shape[-2]), ENDING]


def tracks(task: Task) -> bool:
    return any(isinstance(term, Tracking) for term in task.cost.total.parts())


def rise_time(task: Task, *, exploring: bool = False) -> float:
    """The seconds over which torques should build up. A task may ask for more than smoothness."""
    if tracks(task):
        return EXPLORING_A_TRACK if exploring else task.dt
    if asks_by_tolerances(task) and not task.shortest:
        return min(RISE_SHARE * task.arrival * task.dt, LONGEST_RISE)
    return QUICKEST_RISE * task.dt


def smoothed(task: Task, kinematics: Kinematics, model: ServoModel, rise: float) -> Task:
    """The task that waits out the servo's delay, and builds its torques up over `rise` seconds.

    No guard stands behind a servo, so its goal is no reason to narrow the margins either.
    """
    effort, n = task.cost.effort, len(task.start) // 2
    q, dq = np.split(np.array([task.start, task.goal]), 2, axis=1)
    steady = model.arm.required(Signals.of_instants(q, dq, 0 * q))
    terms: dict[str, Term] = {"smooth torques": TorqueChangeFromRest(rise / task.dt, *steady)}
    if waiting := min(int(model.delay / task.dt + NEARLY), task.arrival // 2):
        speeds, steps = Joints(kinematics, velocity=True), 1 + np.arange(waiting)
        terms["waiting"] = Target("waiting", speeds, steps, np.zeros(n), WAITING_SPEED)
    for term in terms.values():
        term.calibrate(effort, unit=1.0)
    return replace(task, goal=task.start, cost=Cost(task.cost.terms | terms, effort))
