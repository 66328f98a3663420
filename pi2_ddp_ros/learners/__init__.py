"""The algorithms, behind one ask/tell interface."""

from collections.abc import Callable
from pkgutil import resolve_name

from ..config.learner import LearnerSettings
from ..config.sampling import PARTS
from ..errors import ConfigError
from ..policy import Array
from ..problem import Problem
from .learner import Learner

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
}


def make_learner(
    problem: Problem,
    settings: LearnerSettings,
    true_model: Callable[[Array, Array], Array] | None = None,
) -> Learner:
    """Build the learner. Only `ddp`, the reference, is handed the simulator's step function."""
    if extra := [
        part for part in settings.without if part not in PARTS.get(settings.algorithm, ())
    ]:
        raise ConfigError.at(
            "learner.without", f"{settings.algorithm} has no part named {extra[0]}"
        )
    kind = resolve_name(f"{__name__}.{LEARNERS[settings.algorithm]}")
    if settings.algorithm != "ddp":
        return kind(problem, settings)
    if true_model is None:
        raise ConfigError.at(
            "learner.algorithm",
            "ddp solves the built-in simulator's model, "
            "so it cannot run on another plant or a driver",
        )
    return kind(problem, settings, true_model)


__all__ = ["Learner", "make_learner"]
