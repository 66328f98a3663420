"""The joints' acceleration limits."""

import numpy as np

from .constraint import Candidate, Constraint, Slack


class Acceleration(Constraint):
    """On the mean acceleration over the step that led to each state."""

    name = "the acceleration limits"
    tolerance = 0.02

    def linearize(self, motion: Candidate) -> list[Slack]:
        limit = self.arm.robot.limits.acceleration
        if not (limited := np.isfinite(limit)).any():
            return []
        most_change = limit[limited] * self.task.dt
        share = (motion.dq - motion.previous_dq)[:, limited] / most_change
        by_z = (motion.dq_by_z - motion.previous_dq_by_z)[limited] / most_change[:, None]
        most = 1 - np.broadcast_to(self.margins.acceleration, limit.shape)[limited]
        return [Slack.of_states(most - share, -by_z), Slack.of_states(most + share, by_z)]
