"""The motors' effort limits."""

from ...policy import Array
from .constraint import Candidate, Constraint, Slack


class Torque(Constraint):
    name = "the effort limits"
    tolerance = 0.01  # the controller enforces them, at little harm to the motion

    def linearize(self, motion: Candidate) -> list[Slack]:
        robot, q = self.arm.robot, motion.q
        effort = robot.limits.effort
        usable, (above, below) = 1 - self.margins.effort, self._room(motion)
        by_z = motion.torque_by_z
        if self.arm.interface.motors_carry_gravity:  # both bounds fall as gravity rises
            by_z = by_z + usable * robot.gravity_jacobian(q)[:, robot.motors] @ motion.q_by_z
        by_z = by_z / effort[:, None]
        return [Slack.of_steps(above, -by_z), Slack.of_steps(below, by_z)]

    def values(self, motion: Candidate) -> list[Array]:
        return [room[:-1] for room in self._room(motion)]

    def _room(self, motion: Candidate) -> tuple[Array, Array]:
        """The margin is a share of what gravity leaves, so holding still is always allowed."""
        effort, usable = self.arm.robot.limits.effort, 1 - self.margins.effort
        low, high = (usable * bound for bound in self.arm.torque_bounds(motion.q))
        return (high - motion.torque) / effort, (motion.torque - low) / effort
