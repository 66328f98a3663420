"""The `learner.*` settings."""

from dataclasses import dataclass

from .sampling import SamplingSettings
from .schema import choice, flag, integer, names, setting

ALGORITHMS = (
    "pi2_ddp_memory",
    "pi2_ddp",
    "pi2_ddp_reuse",
    "saddp",
    "pi2_cma",
    "pi2",
    "importance_pg",
    "reinforce",
    "ddp",
)


@dataclass(frozen=True)
class LearnerSettings(SamplingSettings):
    algorithm: str = setting("pi2_ddp_memory", choice(*ALGORITHMS), "The learning algorithm.")
    seed: int = setting(
        0, integer(0, 2**32 - 1), "Seeds the exploration and the simulated sensors."
    )
    max_rollouts: int | None = setting(
        None,
        integer(1, 1_000_000),
        "The most rollouts, all counted. Default: 10 for `pi2_ddp_memory`, 4,800 if model-free.",
    )
    urdf_prior: bool = setting(
        False, flag, "Start from the URDF's inertias and learn only what they get wrong."
    )

    @property
    def plans(self) -> bool:
        return self.algorithm in ("pi2_ddp_memory", "ddp")

    memory: tuple[str, ...] = setting(
        (), names, "Result folders of earlier sessions on this arm, whose rollouts are reused."
    )
