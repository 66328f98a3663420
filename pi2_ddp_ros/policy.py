"""The values that everything else passes around.

Shapes use n joints, m motors, N steps and K rollouts. A state is x = (q, dq).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class Policy:
    """The feedback law u_j = clip(u_ff[j] + gains[j] @ (x_j - x_ref[j]))."""

    x_ref: Array  # (N+1, 2n)
    u_ff: Array  # (N, m)
    gains: Array  # (N, m, 2n)


class Batch:
    """A dataclass whose every field has one row a rollout."""

    def arrays(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(next(iter(self.arrays().values())))

    def __getitem__(self, rows: slice | Array) -> Self:
        return type(self)(**{name: array[rows] for name, array in self.arrays().items()})

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        parts = [batch.arrays() for batch in batches]
        return cls(**{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


@dataclass(frozen=True)
class Trials(Batch):
    """Sampled policies that a learner wants executed. Exploration noise is part of u_ff."""

    x_ref: Array  # (K, N+1, 2n)
    u_ff: Array  # (K, N, m)
    gains: Array  # (K, N, m, 2n)
    start: Array  # (K, 2n)
    exploring: Array  # (K,) bool; only the others can become the session's result

    @classmethod
    def checking(cls, policy: Policy, start: Array) -> Trials:
        """One rollout of the policy as it is."""
        return cls(
            policy.x_ref[None],
            policy.u_ff[None],
            policy.gains[None],
            start[None],
            np.zeros(1, bool),
        )

    @classmethod
    def around(cls, policy: Policy, start: Array, noise: Array) -> Trials:
        """One rollout for each (N, m) slice of torque noise, from one start or from one each."""
        count = len(noise)
        return cls(
            np.broadcast_to(policy.x_ref, (count, *policy.x_ref.shape)),
            policy.u_ff + noise,
            np.broadcast_to(policy.gains, (count, *policy.gains.shape)),
            np.broadcast_to(start, (count, start.shape[-1])),
            np.ones(count, bool),
        )

    def policy(self, k: int) -> Policy:
        return Policy(self.x_ref[k].copy(), self.u_ff[k].copy(), self.gains[k].copy())


@dataclass(frozen=True)
class Rollouts(Batch):
    """What the arm did. Torque u[:, j] acted from x[:, j] to x[:, j + 1]."""

    x: Array  # (K, N+1, 2n) measured states
    u: Array  # (K, N, m) torques applied, on top of gravity compensation
    step_costs: Array  # (K, N+1); the last is the terminal cost
    guarded: Array  # (K, N) bool: the guard overrode the policy at this step
    violated: Array  # (K,) bool: a limit was passed all the same
    spoiled: Array  # (K,) bool: a fault cut in; the rollout counts but teaches nothing
    latency: Array  # (K,) seconds from a measurement to the torque that answers it

    @property
    def costs(self) -> Array:
        return self.step_costs.sum(axis=-1)
