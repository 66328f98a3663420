"""What is asked of an arm."""

from dataclasses import dataclass

from ..costs import Cost
from ..policy import Array, Policy


@dataclass(frozen=True)
class Task:
    start: Array  # (2n,)
    goal: Array  # (2n,) a state that meets the goal
    cost: Cost
    dt: float  # s
    steps: int  # N, of the whole rollout
    first_path: Array | None = None  # (N+1, n) positions that the first rollout follows
    first_policy: Policy | None = None  # an earlier policy to start from
    hold: int = 0  # the last so many steps stay at the goal

    @property
    def arrival(self) -> int:
        """The step at which the goal is to be reached."""
        return self.steps - self.hold
