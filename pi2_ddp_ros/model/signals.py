"""A motion as the quantities that the model relates: one row a step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from ..policy import Array


@dataclass(frozen=True)
class Signals:
    """Each is taken where the step's forces act on average: its middle, on a real arm."""

    q: Array  # (steps, n)
    dq: Array  # (steps, n)
    ddq: Array  # (steps, n)
    u: Array  # (steps, n) the torque that the motors deliver; 0 at a joint without one
    span: Array  # (steps, 1) s, round that point, over which forces are averaged
    least_width: Array  # (steps, 1) rad/s: friction that turns round faster is smoothed to this
    # For nuisance features alone, since a model is time-invariant and knows no other step:
    time: Array  # (steps, n) s, since the motion began
    u_rate: Array  # (steps, n) N·m/s, since the step before

    @classmethod
    def of_steps(cls, x: Array, next_x: Array, u: Array, dt: float, lean: float) -> Signals:
        """For steps between true states (steps, 2n), under delivered torques (steps, n)."""
        q, dq = np.split(x, 2, axis=1)
        change = np.split(next_x, 2, axis=1)[1] - dq
        middle = force_point(lean)
        return cls(
            q=q + middle * dt * (dq + lean * change),
            dq=dq + middle * change,
            ddq=change / dt,
            u=u,
            span=np.full((len(q), 1), 2 * middle * dt),
            least_width=np.zeros((len(q), 1)),
            time=np.broadcast_to(dt * np.arange(len(q))[:, None], q.shape),
            u_rate=np.diff(u, axis=0, prepend=0) / dt,
        )

    @classmethod
    def of_instants(cls, q: Array, dq: Array, ddq: Array) -> Signals:
        """For rows (steps, n) that have no duration, and whose torque is yet to be found."""
        nothing = np.zeros_like(q)
        none = nothing[:, :1]
        return cls(q, dq, ddq, u=nothing, span=none, least_width=none, time=nothing, u_rate=nothing)

    @classmethod
    def join(cls, parts: Sequence[Signals]) -> Signals:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __getitem__(self, steps: Array | slice) -> Signals:
        return Signals(*(getattr(self, field.name)[steps] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.q)


def force_point(lean: float) -> float:
    """Where in a step, from 0 to 1/2, the plant's forces act. Euler's methods use its start."""
    return min(lean, 1 - lean)


def leaky_sum(values: Array, keep: Array | float) -> Array:
    """y_j = keep_j y_{j-1} + values_j along the first axis, from y_{-1} = 0."""
    sums, keeps = values.copy(), np.broadcast_to(keep, len(values))
    for j in np.flatnonzero(keeps[1:]) + 1:
        sums[j] += keeps[j] * sums[j - 1]
    return sums


def rms(values: Array) -> Array:
    """The root mean square along the first axis."""
    return np.sqrt(np.mean(values**2, axis=0))
