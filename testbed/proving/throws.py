"""The arm with a ball to throw. The task is told none of these figures."""

import numpy as np

from .arm import Arm


class Thrower(Arm):
    """The ball leaves after the last step, slower than the hand and with a kick, and meets drag."""

    grip, kick, drag, noise = 0.9, np.array([0, 0.08, 0]), 0.15, 0.002

    def outcome(self):
        return self.landing() + self.noise * self.random.standard_normal(2)

    def landing(self):
        """On z = 0."""
        q, dq = self.data.qpos[self.links], self.data.qvel[self.links]
        place = self.nominal.position(q)
        speed = self.grip * self.nominal.jacobian(q)[:3] @ dq + self.kick
        while place[2] > 0:
            drag = self.drag * speed * np.linalg.norm(speed)
            speed = speed + 1e-3 * (np.array([0, 0, -9.81]) - drag)
            place = place + 1e-3 * speed
        return place[:2]
