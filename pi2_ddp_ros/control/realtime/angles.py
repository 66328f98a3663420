"""The angles of continuous joints, which some drivers wrap at ±π and others count on."""

import numpy as np

from ...policy import Array

TURN = 2 * np.pi
LONGEST_STEP = 1.0  # rad between two readings; what is this near a whole turn was a wrap


class Angles:
    def __init__(self, continuous: Array, home: Array) -> None:
        """Which joints (n,) are continuous. Each begins in the turn that is nearest to home."""
        self.continuous, self.home = continuous, home
        self.turns = np.zeros(len(home))  # rad added to the first reading; a command takes it off
        self.added = np.zeros(len(home))  # rad added to the last

    def unwrapped(self, joints: Array, read: Array, last: Array) -> Array:
        """The positions of these joints. `last` is NaN for one that has not been read yet."""
        if not self.continuous.any() or not np.isfinite(read).all():
            return read
        first = np.isnan(last)
        step = read + self.added[joints] - np.where(first, self.home[joints], last)
        whole_turns = TURN * np.round(step / TURN)
        wrapped = self.continuous[joints] & (first | (np.abs(step - whole_turns) < LONGEST_STEP))
        self.added[joints] -= np.where(wrapped, whole_turns, 0)
        self.turns[joints] = np.where(first, self.added[joints], self.turns[joints])
        return read + self.added[joints]

    def nearest(self, q: Array, near: Array) -> Array:
        """The same posture as q (n,), in the turns that are nearest to another."""
        return q - self.continuous * TURN * np.round((q - near) / TURN)
