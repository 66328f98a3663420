"""The joints' velocity limits."""

from .constraint import Candidate, Constraint, Slack


class Velocity(Constraint):
    name = "the velocity limits"

    def linearize(self, motion: Candidate) -> list[Slack]:
        limit, most = self.arm.robot.limits.velocity, 1 - self.margins.velocity
        share, by_z = motion.dq / limit, motion.dq_by_z / limit[:, None]
        return [Slack.of_states(most - share, -by_z), Slack.of_states(most + share, by_z)]
