"""Joint state messages as they come: in any order, from any number of publishers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...policy import Array


class Reading(NamedTuple):
    """One joint state message."""

    stamp: float  # s, on the driver's clock; 0 if it has none
    names: Sequence[str]
    positions: Sequence[float]
    velocities: Sequence[float]


class Source:
    """One publisher of joint states, known by the names that it sends."""

    def __init__(self, sent: Sequence[str], wanted: Sequence[str]) -> None:
        self.count = len(sent)
        self.entries = np.array([i for i, name in enumerate(sent) if name in wanted], int)
        self.joints = np.array([wanted.index(sent[i]) for i in self.entries], int)
        self.stamp = -math.inf  # of its last message
        self.lead = -math.inf  # the most that a stamp was ahead of the steady clock

    def pick(self, values: Sequence[float]) -> Array:
        """The values for `joints`; NaN if the message leaves them out."""
        if len(values) != self.count:
            return np.full(len(self.joints), np.nan)
        return np.array(values)[self.entries]
