"""A task's cost: the terms that a config lists, and the built-in ones."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..config import Config
from ..config.error_list import ErrorList
from ..config.terms import TermSettings
from ..config.vectors import vector
from ..costs import Cost, Scene, Sum, Term
from ..costs.effort import Effort
from ..costs.joint_goal import JointGoal
from ..costs.outcome import Awaited
from ..costs.target import Target
from ..policy import Array
from .goal import held
from .route import Route
from .weights import effort_weights

# Of a plain move's cost, for each rad². Without it, a slow arm that has joints to spare would
# spend many rollouts wandering between postures of almost equal effort.
POSTURE = 0.2
BUILT_IN = ("terminal", "state", "effort")


def build_terms(
    listed: Mapping[str, TermSettings], scene: Scene, errors: ErrorList
) -> dict[str, Term]:
    terms = {}
    for name, settings in listed.items():
        if name in BUILT_IN:
            errors.add(f"terms.{name}.type", f"expected another name, since {name} is built in")
            continue
        with errors.caught(f"terms.{name}"):
            terms[name] = settings.build(replace(scene, name=name))
    return terms


def total_cost(
    config: Config, route: Route, goal: list[Target], listed: dict[str, Term], errors: ErrorList
) -> Cost:
    """All terms, with the weights that their tolerances imply."""
    if config.cost.only_terms and not config.terms:
        errors.add("cost.only_terms", "expected some terms, found none", depends_on=("terms",))
    effort, unit = effort_weights(config, route.arm.robot, route.path())
    return weighed_cost(config, route.scene, route.goal, goal, listed, effort, unit, errors)


def weighed_cost(
    config: Config,
    scene: Scene,
    goal_state: Array,
    goal: list[Target],
    listed: dict[str, Term],
    effort: Array,
    unit: float,
    errors: ErrorList,
) -> Cost:
    """The same, given R's diagonal and what a miss by a tolerance is to cost."""
    settings, n, steps = config.cost, scene.robot.n, scene.steps
    goal = [*goal, *held(goal, scene)]
    built_in: dict[str, Term] = {"terminal": Sum(goal)}
    if settings.state is not None:
        with errors.caught():
            running = np.zeros((steps + 1, 2 * n))
            running[:-1] = vector("cost.state", settings.state, 2 * n)
            built_in["state"] = JointGoal(goal_state, running)
    if config.task.tool_goal and settings.tool_terminal is None:
        final = np.zeros((steps + 1, 2 * n))
        final[scene.arrival, :n] = POSTURE * unit
        built_in["terminal"] = Sum([*goal, JointGoal(goal_state, final)])
    built_in["effort"] = Effort(effort)
    cost = Cost(listed if settings.only_terms else built_in | listed, effort)
    for term in cost.total.parts():
        term.calibrate(effort, unit)
    return cost


def require_derivatives(config: Config, listed: dict[str, Term], errors: ErrorList) -> None:
    """Note what a learner that plans cannot minimise."""
    learner, depends_on = f"learner.algorithm {config.learner.algorithm}", ("learner.algorithm",)
    for name, term in listed.items():
        if not term.differentiable:
            reason = f"has no derivatives, which {learner} needs; choose one that samples"
            if isinstance(term, Awaited):
                reason += ", or list in its `adjust` the settings that may move"
            errors.add(f"terms.{name}", reason, depends_on)
    if config.cost.only_terms:
        errors.add("cost.only_terms", f"{learner} needs the effort", depends_on)
