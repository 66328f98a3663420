"""The `learner.*` settings that every algorithm has. Each declares its further ones itself."""

from dataclasses import dataclass
from typing import ClassVar

from .schema import Section, integer, names, setting, text

DEFAULT_LEARNER = "pi2_ddp_memory"


@dataclass(frozen=True)
class LearnerSettings(Section):
    # Whether the learner plans its motions: it then needs derivatives, and keeps margins.
    plans: ClassVar[bool] = False

    algorithm: str = setting(DEFAULT_LEARNER, text, "The learning algorithm.")
    seed: int = setting(
        0, integer(0, 2**32 - 1), "Seeds the exploration and the simulated sensors."
    )
    max_rollouts: int | None = setting(
        None,
        integer(1, 1_000_000),
        "The most rollouts, all counted. Default: 10 for `pi2_ddp_memory`, 4,800 if model-free.",
    )
    memory: tuple[str, ...] = setting(
        (), names, "Result folders of earlier sessions on this arm, whose rollouts are reused."
    )
