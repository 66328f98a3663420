"""The limit on how fast a torque changes."""

from .constraint import Candidate, Constraint, Slack


class TorqueRate(Constraint):
    name = "the limit on the torque rate"
    tolerance = 0.05  # the controller enforces it, at little harm to the motion

    def linearize(self, motion: Candidate) -> list[Slack]:
        if (rate := self.arm.interface.torque_rate) is None:
            return []
        limit, most = rate * self.task.dt, 1 - self.margins.effort
        share = (motion.torque - motion.previous_torque) / limit
        by_z = (motion.torque_by_z - motion.previous_torque_by_z) / limit[:, None]
        return [Slack.of_steps(most - share, -by_z), Slack.of_steps(most + share, by_z)]
