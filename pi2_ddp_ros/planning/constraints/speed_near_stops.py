"""Velocity limits that fall towards a joint's stops, as those of Franka's FR3 do."""

import numpy as np

from .constraint import Candidate, Constraint, Slack


class SpeedNearStops(Constraint):
    """`Limits.top_speeds`, solved for the distance to the stop, in which form it is smooth."""

    name = "the velocity limits near the stops"

    def linearize(self, motion: Candidate) -> list[Slack]:
        limits = self.arm.robot.limits
        joints = limits.slows_near_stops
        if not joints.any():
            return []
        deceleration = limits.deceleration[joints]
        extra_speed = (limits.velocity_offset + self.margins.velocity * limits.velocity)[joints]
        slacks = []
        for direction, stop in (1, limits.upper), (-1, limits.lower):
            distance = direction * (stop - motion.q)[:, joints]
            speed = np.maximum(direction * motion.dq[:, joints] + extra_speed, 0)
            braking_distance = speed**2 / (2 * deceleration)
            braking_by_z = (speed / deceleration)[..., None] * motion.dq_by_z[joints]
            by_z = -direction * (motion.q_by_z[joints] + braking_by_z)
            slacks.append(Slack.of_states(distance - braking_distance, by_z))
        return slacks
