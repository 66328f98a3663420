"""What is asked of an arm."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..config.task import MAX_STEPS
from ..costs import Cost
from ..costs.any_duration import AnyDuration
from ..costs.contact import ContactCost
from ..costs.effort import Effort
from ..errors import ConfigError
from ..interpolation import between_rows, smoothstep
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
    any_start: bool = False  # a trial may begin wherever it says

    @property
    def arrival(self) -> int:
        """The step at which the goal is to be reached."""
        return self.steps - self.hold

    @property
    def shortest(self) -> bool:
        """Whether the duration is to be found. Then `steps` are those of a careful first motion."""
        return isinstance(self.cost, AnyDuration)

    @property
    def touches(self) -> bool:
        """Whether contact is expected. Then a rollout may be slowed to a multiple of `steps`."""
        return isinstance(self.cost, ContactCost)

    @property
    def contact(self) -> ContactCost:
        """The cost of a task that `touches`."""
        assert isinstance(self.cost, ContactCost)
        return self.cost

    def path(self) -> Array:
        """The first path (N+1, n), or else a cubic along the straight line."""
        if self.first_path is not None:
            return self.first_path
        n = len(self.start) // 2
        progress = smoothstep(np.arange(self.steps + 1) / self.arrival)[:, None]
        return self.start[:n] + progress * (self.goal[:n] - self.start[:n])

    def lasting(self, steps: int) -> Task:
        """The task as one of just so many steps, hold included. A ConfigError if it cannot be."""
        if isinstance(self.cost, AnyDuration):
            cost = self.cost.lasting(steps)
            return replace(self.stretched(steps), cost=cost)
        if self.touches and self.steps < steps <= MAX_STEPS and steps % self.steps == 0:
            return replace(self.stretched(steps), hold=self.hold * steps // self.steps)
        if steps != self.steps:
            raise ConfigError(f"expected {self.steps} steps, found {steps}")
        return self

    def opened(self) -> Task:
        """For executing motions of any start, goal and length. Whoever asked for one judges it."""
        effort = Cost({"effort": Effort(self.cost.effort)}, self.cost.effort)

        def lasting(steps: int) -> Cost:
            if not 2 <= steps <= MAX_STEPS:
                raise ConfigError(f"expected 2 to {MAX_STEPS} steps, found {steps}")
            return effort

        cost = AnyDuration(effort.terms, effort.effort, lasting)
        return Task(self.start, self.goal, cost, self.dt, self.steps, any_start=True)

    def stretched(self, steps: int) -> Task:
        """With the first path stretched to so many steps. The cost is left as it is."""
        if steps == self.steps:
            return self
        path = self.first_path
        if path is not None:
            places = np.arange(steps + 1) * self.arrival / (steps - self.hold)
            path = between_rows(path, places)
        return replace(self, steps=steps, first_path=path, first_policy=None)
