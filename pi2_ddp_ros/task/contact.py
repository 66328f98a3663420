"""A task that is meant to touch: what it needs of the arm and of the other settings."""

from dataclasses import replace

import numpy as np

from ..config import Config
from ..config.error_list import ErrorList
from ..config.learner import DEFAULT_LEARNER
from ..costs import Term
from ..costs.contact import ContactCost
from ..costs.force import Force, Press
from ..costs.quantities import Directions, Position, Quantity
from ..costs.target import Target
from ..interpolation import least_jerk
from ..robot.kinematics import Kinematics
from .task import Task

STRAIGHT, EVENLY = 0.001, 0.01  # m and rad: tolerances that only weigh the guides of a plan
TIMED = "force", "path", "python", "via_point"  # the terms that may say when to be where
SAME_DIRECTION = 1e-3  # rad
NO_LIMIT_HOLDS = {
    "torque": (
        "a torque arm has no spring of its own to meet a contact with between two steps. "
        "On ros2_control, a joint_trajectory_controller that commands efforts gives it one"
    ),
    "position": "a position arm does not yield, so a force can pass any limit between two steps",
}


def check_contact(config: Config, errors: ErrorList) -> None:
    """Note the settings under which the force limit could not be kept."""
    if config.robot.force_limit is None:
        if any(isinstance(term, Force) for term in config.terms.values()):
            reason = (
                "expected the most force that the tool may exert, since a term presses; found none"
            )
            errors.add("robot.force_limit", reason)
        return

    def refuse(setting: str, expected: str, found: object, why: str) -> None:
        reason = f"expected {expected}, since robot.force_limit is set; found {found}: {why}"
        errors.add(setting, reason, depends_on=("robot.force_limit",))

    if (interface := config.control.interface) != "impedance":
        refuse("control.interface", "impedance", interface, NO_LIMIT_HOLDS[interface])
    if (algorithm := config.learner.algorithm) != DEFAULT_LEARNER:
        why = "only the default learner feels its way slowly before it moves at full speed"
        refuse("learner.algorithm", DEFAULT_LEARNER, algorithm, why)
    for name, term in config.terms.items():
        if term.type in ("outcome", "measured"):
            why = "it would try other motions at full speed, through what no rollout has felt"
            refuse(f"terms.{name}.type", "another", term.type, why)
    if policy := config.task.policy:
        why = "each session feels its way anew. Name that result in learner.memory"
        refuse("task.policy", "none", policy, why)
    if config.task.shortest:
        refuse("task.duration", "a time", "shortest", "the force of an impact grows with speed")


def touching(config: Config, task: Task, kinematics: Kinematics, errors: ErrorList) -> Task:
    """The task whose cost knows of forces."""
    assert config.robot.force_limit
    presses = [term for term in task.cost.terms.values() if isinstance(term, Press)]
    for press in presses[1:]:
        if np.linalg.norm(press.direction - presses[0].direction) > SAME_DIRECTION:
            reason = f"expected the direction of terms.{presses[0].name}: a task has one surface"
            errors.add(f"terms.{press.name}.force", reason)
    guides = _guides(task, kinematics, demonstrated=bool(config.task.demonstration))
    cost = ContactCost.of(task.cost, guides, kinematics, config.robot.force_limit, task.steps)
    timed = any(term.type in TIMED for term in config.terms.values())
    untimed = bool(guides) and not (timed or config.task.demonstration or config.task.track)
    return replace(task, cost=replace(cost, untimed=untimed))


def _guides(task: Task, kinematics: Kinematics, *, demonstrated: bool) -> dict[str, Term]:
    """A peg and a drawer go straight. So does any tool, unless the task says how it gets there."""
    if task.goal[kinematics.n :].any():  # a straight line would not end at that velocity
        return {}
    steps = np.arange(1, task.arrival)
    on_the_way = [
        term.quantity
        for term in task.cost.total.parts()
        if isinstance(term, Target) and np.isin(term.steps, steps).any()
    ]

    def guide(quantity: Quantity, tolerance: float) -> Target:
        first, last = quantity.value(np.array([task.start, task.goal]))
        line = first + least_jerk(steps / task.arrival)[:, None] * (last - first)
        values = quantity.value(task.path()[steps]) if demonstrated else line
        target = Target("guide", quantity, steps, values, tolerance)
        target.calibrate(task.cost.effort, unit=1.0)
        return target

    guides: dict[str, Term] = {}
    if all(isinstance(quantity, Directions) for quantity in on_the_way):
        guides["straight on"] = guide(Position(kinematics, kinematics.tool), STRAIGHT)
    if all(isinstance(quantity, Position) for quantity in on_the_way):
        guides["evenly turned"] = guide(Directions(kinematics, kinematics.tool), EVENLY)
    return guides
