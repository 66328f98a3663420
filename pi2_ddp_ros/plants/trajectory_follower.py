"""What a joint_trajectory_controller makes of its messages, as seen on version 4.42."""

from bisect import bisect_right

import numpy as np

from ..policy import Array, cubic


class TrajectoryFollower:
    """It finishes the last trajectory that it was sent, and then holds the last point."""

    def __init__(self, q: Array) -> None:
        """Once activated, it holds the positions that it finds, with no effort."""
        self.times = [-np.inf]
        self.states, self.efforts = np.r_[q, np.zeros_like(q)][None], np.zeros((1, len(q)))

    def receive(
        self, now: float, x: Array, torque: Array, times: Array, states: Array, efforts: Array
    ) -> None:
        """Take points at these times, while the arm is in state x under this whole torque.

        Raise ValueError for what the JTC refuses, which leaves it on its last trajectory.
        """
        if (np.diff(times) <= 0).any():
            raise ValueError("its times do not rise")
        if times[-1] < now:
            raise ValueError("it ends in the past")
        if states[-1, len(torque) :].any():
            raise ValueError("its last point is not at rest")
        if now < times[0]:  # it leads up to the first point from the arm, not from its set-point
            times, states, efforts = np.r_[now, times], np.r_[[x], states], np.r_[[torque], efforts]
        self.times, self.states, self.efforts = times.tolist(), states, efforts

    def at(self, time: float) -> tuple[Array, Array]:
        """The set-point (2n,) on a cubic, and the effort (n,) on a straight line."""
        after = max(bisect_right(self.times, time), 1)
        if after == len(self.times):
            return self.states[-1], self.efforts[-1]
        before, span = after - 1, self.times[after] - self.times[after - 1]
        phase = np.array(max(time - self.times[before], 0) / span)
        effort = (1 - phase) * self.efforts[before] + phase * self.efforts[after]
        return cubic(self.states[before], self.states[after], span, phase), effort
