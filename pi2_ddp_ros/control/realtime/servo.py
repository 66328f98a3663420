"""Following a position, for homing, braking and holding."""

import numpy as np

from ...policy import Array
from .whole_arm import WholeArm

FASTEST = 40.0  # 1/s
BREAKAWAY = 2.0  # effort limits a second
MOST_BIAS = 0.7  # of the effort limit


class Servo:
    """PID on top of the URDF's inertia. Its torques are on top of gravity compensation.

    It is stable for true inertias from a third of the URDF's to ten times as much, and its
    integral takes up friction and a wrong gravity model.
    """

    def __init__(self, body: WholeArm, delay: float) -> None:
        self.robot = body.robot
        self.most_bias = MOST_BIAS * body.robot.limits.effort
        self.bias = np.zeros(self.robot.n)
        self.resting_bias = self.bias  # as it was when the arm last stood undisturbed
        # Set while the state does not change at all. Winding slowly would then let an arm whose
        # sensors froze drift far, so the worst error past this gets a quick ramp, the rest none.
        self.stuck_beyond: float | None = None
        self.ramped = np.zeros(self.robot.n)  # the part of that ramp which is yet to show
        self.tune(delay)

    def tune(self, delay: float) -> None:
        """`delay` is the time from a measurement to the middle of the torque that answers it."""
        self.overrun = BREAKAWAY * self.robot.limits.effort * (1.5 * delay + 0.02)
        self.damping = min(0.35 / delay, FASTEST)
        self.stiffness, self.integration = self.damping**2 / 2.5, self.damping**3 / 30
        self.softness = max(1.0, 25 / self.damping) ** 2  # how much longer it may take to settle

    def unwind(self) -> None:
        """Forget the torque that has built up against an obstacle."""
        self.bias, self.ramped = self.resting_bias.copy(), 0 * self.ramped

    def pose(self, q: Array) -> None:
        """The inertia changes slowly, so this need not be called for every state."""
        self.inertia = self.robot.mass_matrix(q)

    def torque(
        self, error: Array, speed_error: Array, step: float, ddq: Array | float = 0.0
    ) -> Array:
        """The errors are the target less the measurement; `step` is the time since the last."""
        push = self.inertia @ error
        step = min(step, 0.02)
        if self.stuck_beyond is not None:
            worst = np.abs(error) >= max(np.abs(error).max(), self.stuck_beyond)
            winding = step * BREAKAWAY * self.robot.limits.effort * np.sign(error) * worst
            self.ramped = np.clip(self.ramped + winding, -self.overrun, self.overrun)
        else:  # the ramp went on after the joint broke free, which would carry it past its target
            winding = step * self.integration * push - self.ramped
            self.ramped = 0 * self.ramped
        bias = self.bias + winding
        self.bias = np.minimum(np.maximum(bias, -self.most_bias), self.most_bias)
        return self.bias + self.stiffness * push + self.inertia @ (self.damping * speed_error + ddq)

    def hold_others(self, n: int, error: Array, dq: Array, step: float) -> Array:
        """The torques that hold all joints but the first n, which follow a policy."""
        error, speed_error, learning_bias = error.copy(), -dq, self.bias[:n]
        error[:n] = speed_error[:n] = 0
        torque = self.torque(error, speed_error, step)
        self.bias[:n] = learning_bias
        return torque[n:]

    def stopping_time(self, dq: Array) -> float:
        """About how long damping takes to stop the arm, were it twice as heavy."""
        momentum = np.abs(self.inertia @ dq) / self.robot.limits.effort
        return float(2.5 * momentum.max() + 2 / self.damping)
