"""The `learner.*` settings of the default learner."""

from dataclasses import dataclass

from ...config.schema import flag, setting
from ..learner import PlanningSettings


@dataclass(frozen=True)
class MemorySettings(PlanningSettings):
    urdf_prior: bool = setting(
        False, flag, "Start from the URDF's inertias and learn only what they get wrong."
    )
