"""The values that everything else passes around.

Shapes use n joints, m motors, N steps and K rollouts. A state is x = (q, dq).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from .safety.response import Response

Array: TypeAlias = NDArray[Any]
SomeBatch = TypeVar("SomeBatch", bound="Batch")


class Purpose(IntEnum):
    """What a requested motion is to a session. The numbers are those of journals."""

    TRYING = 0  # a goal that it has not been to, which tests the skill
    CENTRE = 1  # likewise, but the task's own goal, so that its policy can become the result
    PREPARING = 2  # commissioning, or a careful first move with a payload
    ARRIVING = 3  # at the move's goal, from wherever preparing or a fault has left the arm


@dataclass(frozen=True)
class Request:
    """What a motion that is planned on demand is to do. It has one kind of goal."""

    start: tuple[float, ...]  # joint positions, at rest
    steps: int  # until the goal is reached
    goal: tuple[float, ...] | None = None
    tool_goal: tuple[float, ...] | None = None
    tool_orientation: tuple[float, ...] | None = None
    move: str = ""  # its name, in a sequence
    load: int = 0  # which of the payloads it carries
    purpose: Purpose = Purpose.TRYING
    continues: bool = False  # a plant goes on from where it is, without a reset
    call: str = ""  # the service or the plant's method that is called once it is completed

    @property
    def first_state(self) -> Array:
        return np.r_[self.start, np.zeros(len(self.start))]

    @classmethod
    def from_fields(cls, saved: dict[str, Any]) -> Request:
        """As JSON holds it."""
        given: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in saved.items()
        }
        given["purpose"] = Purpose(given["purpose"])
        return cls(**given)


@dataclass(frozen=True)
class Policy:
    """The feedback law u_j = clip(u_ff[j] + gains[j] @ (x_j - x_ref[j])).

    On an arm with its own servo, step j also moves the set-point to set_points[j + 1], and u_j
    comes on top of the servo's torque. x_ref is then the motion that is expected to follow.
    """

    x_ref: Array  # (N+1, 2n)
    u_ff: Array  # (N, m)
    gains: Array  # (N, m, 2n)
    set_points: Array | None = None  # (N+1, 2n)
    path_tolerance: Array | None = None  # (N+1, n) rad or m from x_ref, beyond which it is aborted
    adjusted: Array | None = None  # (p,) the settings that an outcome moved, as it was planned
    request: Request | None = None  # if it was planned for another motion than the task's
    # For a task that is meant to touch.
    expected_force: Array | None = None  # (N+1, 3) N that the tool exerts, in the base's frame
    force_uncertainty: Array | None = (
        None  # (N+1,) N by which a press is misjudged without a sensor
    )
    # (m,) what holds an impedance arm afterwards. The last of u_ff also works against friction.
    holding_torque: Array | None = None

    def arrays(self) -> dict[str, Array]:
        given = {name: value for name, value in vars(self).items() if value is not None}
        return {name: value for name, value in given.items() if name != "request"}


@dataclass(frozen=True)
class SetPoints:
    """What a servo is sent. Step j moves the set-point along a cubic to x[j + 1], under u[j]."""

    x: Array  # (T+1, 2n)
    u: Array  # (T, m) on top of gravity compensation; a position arm ignores it


class Batch:
    """A dataclass whose every array has one row a rollout. Its other fields hold for all rows."""

    def arrays(self) -> dict[str, Array]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def __len__(self) -> int:
        return len(next(iter(self.arrays().values())))

    def __getitem__(self: SomeBatch, rows: slice | Array) -> SomeBatch:
        return self._with({name: array[rows] for name, array in self.arrays().items()})

    @classmethod
    def join(cls, batches: Sequence[SomeBatch]) -> SomeBatch:
        parts = [batch.arrays() for batch in batches]
        joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return batches[0]._with(joined)

    def _with(self: SomeBatch, arrays: dict[str, Array]) -> SomeBatch:
        return type(self)(**vars(self) | arrays)


@dataclass(frozen=True)
class Trials(Batch):
    """Sampled policies that a learner wants executed. Exploration noise is part of u_ff."""

    x_ref: Array  # (K, N+1, 2n)
    u_ff: Array  # (K, N, m)
    gains: Array  # (K, N, m, 2n)
    start: Array  # (K, 2n)
    exploring: Array  # (K,) bool; only the others can become the session's result
    # The session fills these in, so that a controller needs no memory of its own.
    response: Response | None = None  # how the arm answers, once that has been measured
    commissioning: bool = False  # a controller that can should adapt, and not follow the policy
    # For an arm with its own servo.
    set_points: Array | None = None  # (K, N+1, 2n)
    path_tolerance: Array | None = None  # (K, N+1, n)
    adjusted: Array | None = None  # (K, p)
    request: Request | None = None  # what to judge them by, if not the task; no controller needs it
    expected_force: Array | None = None  # (K, N+1, 3)
    force_uncertainty: Array | None = None  # (K, N+1)
    holding_torque: Array | None = None  # (K, m)

    @classmethod
    def checking(cls, policy: Policy, start: Array) -> Trials:
        """One rollout of the policy as it is."""
        arrays: dict[str, Any] = {name: array[None] for name, array in policy.arrays().items()}
        return cls(**arrays, start=start[None], exploring=np.zeros(1, bool), request=policy.request)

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
        own, names = self.arrays(), (item.name for item in fields(Policy))
        arrays: dict[str, Any] = {name: own[name][k].copy() for name in names if name in own}
        return Policy(**arrays, request=self.request)


class Cause(IntEnum):
    """Why a rollout was aborted. The numbers are those of journals and messages."""

    NONE = 0
    CONTACT = 1
    DIVERGED = 2
    LIMIT = 3
    REVERSED = 4
    UNRESPONSIVE = 5
    OSCILLATION = 6
    OVERLOAD = 7
    OFF_PATH = 8
    FORCE = 9


FALLS = Cause.DIVERGED, Cause.OSCILLATION  # how it shows that an arm has lost its balance


@dataclass(frozen=True)
class Rollouts(Batch):
    """What the arm did. Torque u[:, j] acted from x[:, j] to x[:, j + 1]."""

    x: Array  # (K, N+1, 2n) measured states
    u: Array  # (K, N, m) torques on top of gravity compensation; a servo's are estimated
    step_costs: Array  # (K, N+1); the last is the terminal cost
    guarded: Array  # (K, N) bool: the guard overrode the policy at this step
    violated: Array  # (K,) bool: a limit was passed all the same
    spoiled: Array  # (K,) bool: a fault cut in; the rollout counts but teaches nothing
    latency: Array  # (K,) seconds from a measurement to the torque that answers it
    # An aborted rollout is also spoiled. Its record goes on through the braking, then stands still.
    cause: Array = field(default_factory=lambda: np.empty(0))  # (K,) a Cause; by default NONE
    culprit: Array = field(default_factory=lambda: np.empty(0))  # (K,) the joint that showed it
    # Of a task that is meant to touch.
    force: Array | None = None  # (K, N+1, 3) N that the tool exerted, in the base's frame
    sensed: Array | None = None  # (K,) bool: a sensor told it, and not the servo's deflection
    outcome: Array | None = None  # (K, d) what was measured afterwards; NaN where nothing was
    # (K, N, m) torques on top of a servo that has its own clock, which feedback reaches late
    sent: Array | None = None

    def __post_init__(self) -> None:
        for name in ("cause", "culprit"):
            given = getattr(self, name)
            whole = given.astype(int) if given.size else np.zeros(len(self.x), int)
            object.__setattr__(self, name, whole)

    @property
    def void(self) -> Array:
        """(K,) bool: it is spoiled, or its outcome was discarded. Its trial must run again."""
        return self.spoiled | (self.outcome is not None and np.isnan(self.outcome).any(axis=1))

    @property
    def costs(self) -> Array:
        return self.step_costs.sum(axis=-1)


def cubic(first: Array, last: Array, duration: Array | float, phase: Array) -> Array:
    """The states (..., 2n) on the cubic between two, at phases from 0 to 1 that broadcast."""
    (q, dq), (last_q, last_dq) = np.split(first, 2, axis=-1), np.split(last, 2, axis=-1)
    slope = (last_q - q) / duration
    square, cube = 3 * slope - 2 * dq - last_dq, dq + last_dq - 2 * slope
    positions = q + duration * phase * (dq + phase * (square + phase * cube))
    return np.concatenate([positions, dq + phase * (2 * square + 3 * phase * cube)], axis=-1)
