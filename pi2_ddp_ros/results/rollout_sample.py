"""The few rollouts of a session to which its model is fitted."""

from collections import deque

import numpy as np

from ..model import Motion, Record
from ..policy import Array

FIRST = 4  # they explore most widely
LATEST = 12  # a fit keeps no more than this of any but very short rollouts


class RolloutSample:
    def __init__(self) -> None:
        self.first: list[tuple[Motion, bool]] = []
        self.latest: deque[tuple[Motion, bool]] = deque(maxlen=LATEST)

    def add(self, x: Array, u: Array, exploring: Array) -> None:
        """Take in unspoiled rollouts: (K, N+1, 2n), (K, N, m) and (K,)."""
        for k in range(len(x)):
            if len(self.first) < FIRST or k >= len(x) - LATEST:
                kept = self.first if len(self.first) < FIRST else self.latest
                kept.append((Motion(x[k].copy(), u[k].copy()), not exploring[k]))

    def records(self, dt: float, session: int = 0) -> list[Record]:
        both = *self.first, *self.latest
        return [Record(motion, dt, check, session=session) for motion, check in both]


def sample_of(x: Array, u: Array) -> RolloutSample:
    sample = RolloutSample()
    sample.add(x, u, np.ones(len(x), bool))
    return sample
