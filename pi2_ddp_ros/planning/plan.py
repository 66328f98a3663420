"""What the planner returns."""

from dataclasses import dataclass
from enum import Enum

from ..model import Linearization, Motion


class Status(Enum):
    """Why a plan may not run, if it may not."""

    SOUND = "is sound"
    DIVERGED = "could not be computed"
    INDEFINITE = "leads where the model has no positive inertia"
    INFEASIBLE = "does not keep"  # a constraint
    INCONSISTENT = "is no motion that the model can make"


class NoSoundPlan(Exception):
    """Its text says what was wrong with the last one."""


@dataclass(frozen=True)
class Plan:
    motion: Motion
    model: Linearization  # along the motion
    cost: float
    status: Status
    violated: str = ""  # the name of the constraint that an infeasible plan does not keep

    @property
    def sound(self) -> bool:
        return self.status is Status.SOUND

    def describe(self) -> str:
        return f"the best plan found {self.status.value} {self.violated}".strip()
