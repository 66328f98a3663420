"""Position servos of other kinds than arm.py's, which only trails."""

from collections import deque

import numpy as np
import pinocchio as pin

from .arm import TICK, Arm


class Industrial(Arm):
    """It is told the velocity and has an integrator, so it follows closely, after its delay."""

    integral_time = 0.15  # s

    def reset(self, state):
        self.integral = np.zeros(self.n)
        return super().reset(state)

    def _tick(self, position, velocity, torque):
        self.commands.append((position, velocity, torque))
        position, velocity, torque = self.commands.popleft()
        self.integral += TICK / self.integral_time * (position - self.q)
        acting = position + self.flaws.servo_lag * velocity + self.integral
        delayed, self.commands = self.commands, deque()  # the servo's own loop has no delay
        super()._tick(acting, velocity, torque)
        self.commands = delayed


class Filtered(Arm):
    """It smooths its set-points by two lags, each of half `servo_lag`."""

    def reset(self, state):
        x = super().reset(state)
        self.stages = [x[: self.n]] * 2
        return x

    def _tick(self, position, velocity, torque):
        share = 1 - np.exp(-2 * TICK / self.flaws.servo_lag)
        first, second = self.stages
        self.stages = [first + share * (position - first), second + share * (first - second)]
        super()._tick(self.stages[1], velocity, torque)


class Hobby(Arm):
    """Nothing compensates gravity, so it sags."""

    def _tick(self, position, velocity, torque):
        gravity = pin.computeGeneralizedGravity(self.true, self.true_data, self.q)
        super()._tick(position - gravity / self.stiffness, velocity, torque)
