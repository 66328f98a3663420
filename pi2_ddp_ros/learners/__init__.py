"""The algorithms, behind one ask/tell interface."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name
from typing import Any

from ..config.learner import DEFAULT_LEARNER, LearnerSettings
from ..errors import ConfigError
from ..policy import Array
from ..problem import Problem
from .learner import Learner, PlanningSettings, SamplingSettings

# Imported on demand, so that a session waits only for its own learner.
LEARNERS = {
    "pi2_ddp_memory": "memory:MemoryLearner",
    "pi2_ddp": "sampling:Pi2Ddp",
    "pi2_ddp_reuse": "sampling:Pi2DdpReuse",
    "saddp": "sampling:SaDdp",
    "pi2_cma": "sampling:Pi2Cma",
    "pi2": "sampling:Pi2",
    "importance_pg": "gradient:ImportancePg",
    "reinforce": "gradient:Reinforce",
    "ddp": "ddp:Ddp",
    "excitation": "exciting_motions:Excitation",
}


def learner_class(algorithm: str) -> Any:
    return resolve_name(f"{__name__}.{LEARNERS[algorithm]}")


def learner_settings(algorithm: str) -> type[LearnerSettings]:
    return learner_class(algorithm).Settings


def make_learner(
    problem: Problem,
    settings: LearnerSettings,
    true_model: Callable[[Array, Array], Array] | None = None,
) -> Learner:
    """Build the learner. Only `ddp`, the reference, is handed the simulator's step function."""
    if problem.outcome and problem.outcome.adjust:
        make = partial(_learner_of_motion, settings=settings, true_model=true_model)
        return resolve_name(f"{__name__}.aiming:AimingLearner")(problem, make)
    return _learner_of_motion(problem, settings, true_model)


def _learner_of_motion(
    problem: Problem, settings: LearnerSettings, true_model: Callable[[Array, Array], Array] | None
) -> Learner:
    if first := problem.task.first_policy:  # it may have served an outcome
        task = replace(problem.task, first_policy=replace(first, adjusted=None))
        problem = replace(problem, task=task)
    kind, has_servo = learner_class(settings.algorithm), problem.arm.interface.has_servo
    if settings.algorithm == "ddp":
        if true_model is None or has_servo:
            raise ConfigError.at(
                "learner.algorithm",
                "ddp solves the built-in simulator's model for its torques, so it cannot run "
                "in a scene, behind a servo, on another plant or on a driver",
            )
        return kind(problem, settings, true_model)
    if not has_servo:
        return kind(problem, settings)
    if problem.task.touches:
        return resolve_name(f"{__name__}.contact:ContactLearner")(problem, settings)
    if settings.algorithm == DEFAULT_LEARNER:
        return resolve_name(f"{__name__}.servo:ServoLearner")(problem, settings)
    return resolve_name(f"{__name__}.reference_model:OnReferenceModel")(problem, settings, kind)


__all__ = ["Learner", "PlanningSettings", "SamplingSettings", "make_learner"]
