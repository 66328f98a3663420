"""Checking that the settings which an outcome is to move can be moved."""

import numpy as np

from ..config import Config
from ..config.error_list import ErrorList, nearest
from ..config.learner import DEFAULT_LEARNER
from ..costs.obstacle import Obstacle
from ..costs.outcome import Adjusting

OF_THE_GOAL = ("goal", "goal_velocity", "tool_goal", "tool_orientation", "tool_velocity")
# These say how well a term is to be met, or over which steps, and not what it asks for.
OF_NO_TERM = ("tolerance", "weight", "begin", "end", "times")
MOST_ADJUSTED = 12  # numbers; each may take a rollout before its effect is known


def check_outcome(config: Config, errors: ErrorList) -> None:
    terms = {name: term for name, term in config.terms.items() if isinstance(term, Adjusting)}
    only_costs = all(term.type == "measured" and not term.adjust for term in terms.values())
    if len(terms) > 1 and not only_costs:
        errors.add("terms", f"expected one outcome of a rollout, found {' and '.join(terms)}")
    for name, term in terms.items():
        if config.task.is_skill:
            reason = "is of one motion, so it cannot go with task.goal_region or task.sequence"
            errors.add(f"terms.{name}", reason)
        if term.adjust:
            _check_adjust(config, f"terms.{name}", term, errors)


def _check_adjust(config: Config, prefix: str, term: Adjusting, errors: ErrorList) -> None:
    given, before = config.settings(), len(errors)
    if (algorithm := config.learner.algorithm) != DEFAULT_LEARNER:
        reason = f"needs the default learner, but learner.algorithm is {algorithm}"
        errors.add(f"{prefix}.adjust", reason, depends_on=("learner.algorithm",))
    if config.task.shortest:
        reason = "expected a motion of one duration, but task.duration is shortest; give a time"
        errors.add(f"{prefix}.adjust", reason)
    for name in term.adjust:
        if objection := _objection(config, name):
            errors.add(f"{prefix}.adjust", objection, depends_on=(name,))
    if len(errors) > before:
        return
    count = sum(np.size(given[name]) for name in term.adjust)
    if term.step is not None and np.size(term.step) not in (1, count):
        reason = f"expected 1 or {count} numbers, as adjust has; found {np.size(term.step)}"
        errors.add(f"{prefix}.step", reason)
        return
    moving = np.count_nonzero(np.ones(count) * (1 if term.step is None else np.array(term.step)))
    if not 1 <= moving <= MOST_ADJUSTED:
        reason = f"expected 1 to {MOST_ADJUSTED} numbers whose step is not 0, found {moving}"
        errors.add(f"{prefix}.adjust", reason)


def _objection(config: Config, name: str) -> str:
    given = config.settings()
    if name not in given and name not in config.schema():
        return f"{name} is no setting; did you mean {nearest(name, {*config.schema(), *given})}?"
    if not _may_move(config, name):
        return (
            f"{name} must stay as it is. What may move is task.{', task.'.join(OF_THE_GOAL)}, "
            "and what a term other than an obstacle asks for"
        )
    if name not in given:
        return f"expected a first guess in {name}, found none"
    if np.asarray(given[name]).dtype.kind not in "fi":
        return f"expected numbers in {name}"
    if name == "task.tool_velocity" and not any(given[name]):
        return f"expected a first guess in {name} that is not zero"
    return ""


def _may_move(config: Config, name: str) -> bool:
    section, _, key = name.partition(".")
    if section != "terms":
        return section == "task" and key in OF_THE_GOAL
    term, _, key = key.partition(".")
    own = "." in key  # an argument of a user's function
    of_the_cell = isinstance(config.terms[term], Obstacle | Adjusting)
    return not of_the_cell and (own or not key.endswith(OF_NO_TERM))
