"""The `learner.*` settings of the default learner."""

from dataclasses import dataclass

from ...config.schema import flag, setting
from ..learner import PlanningSettings


@dataclass(frozen=True)
class MemorySettings(PlanningSettings):
    urdf_prior: bool = setting(
        False, flag, "Trust the URDF's inertias more, and on the simulator plan on them at once."
    )
