"""A position servo, for homing, braking and holding."""

import numpy as np

from ...policy import Array
from ...robot import Robot
from .calibration import CalibratedRobot, Calibration

# The gains are per unit of inertia: damping d, stiffness d²/2.5 and integral gain d³/30. Without
# delay the loop is stable for inertias up to 12 times the URDF's.
STIFFNESS_RATIO, INTEGRAL_RATIO = 2.5, 30.0
DELAY_PHASE = 0.35  # rad, damping x delay; a third of the inertia still leaves a phase margin
MOST_DAMPING = 40.0  # 1/s; more would only amplify the noise of the velocities
BELOW_RESONANCE = 1 / 3  # the damping over the resonance, at which a spring still feels stiff
FIRM_DAMPING = 25.0  # 1/s; the manoeuvres' time limits suit a servo that is at least this firm
MOST_INTEGRAL = 0.7  # of the effort limit, which leaves the rest for feedback
LONGEST_STEP = 0.02  # s integrated at once, so that a gap in the states winds nothing up
BREAKAWAY_RATE = 2.0  # effort limits a second: frozen sensors show within a fifth of a second
INERTIA_PERIOD = 0.02  # s between updates of the inertia, which changes slowly
HEAVIER = 2.5  # times the URDF's inertia, for which a stop leaves time


class Servo:
    """PID on top of the URDF's inertia. Its torques are on top of gravity compensation.

    It is stable for true inertias from a third of the URDF's to ten times as much, and its
    integral takes up friction and a wrong gravity model.
    """

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self.most_integral = MOST_INTEGRAL * robot.limits.effort
        self.integral = np.zeros(robot.n)  # N·m
        self.resting_integral = self.integral  # as it was when the arm last stood undisturbed
        self.breakaway_error: float | None = None  # see _winding
        self.ramped = np.zeros(robot.n)  # the part of the breakaway ramp that has yet to show
        self.error = self.velocity_error = np.zeros(robot.n)  # as last seen

    def tune(self, calibration: Calibration, period: float) -> None:
        self.model, self.inertia_time = CalibratedRobot(self.robot, calibration), -np.inf
        delay = max(calibration.lag + period, DELAY_PHASE / MOST_DAMPING)
        self._set_damping(min(DELAY_PHASE / delay, BELOW_RESONANCE * calibration.resonance))
        self.firmness = 1.0  # the share of that damping which oscillations have left
        breakaway_delay = 1.5 * delay + LONGEST_STEP  # until an encoder shows that a joint moves
        self.most_ramped = BREAKAWAY_RATE * self.robot.limits.effort * breakaway_delay

    def soften(self) -> None:
        self._set_damping(self.damping / 2)
        self.firmness /= 2

    def _set_damping(self, damping: float) -> None:
        self.damping = damping
        self.stiffness = damping**2 / STIFFNESS_RATIO
        self.integral_gain = damping**3 / INTEGRAL_RATIO
        self.slowness = max(1.0, FIRM_DAMPING / damping) ** 2  # a factor on settling times

    def unwind(self) -> None:
        """Forget the torque that has built up against an obstacle."""
        self.integral = self.resting_integral.copy()
        self.ramped = np.zeros(self.robot.n)

    def update_inertia(self, time: float, q: Array) -> None:
        if time - self.inertia_time >= INERTIA_PERIOD:
            self.inertia_time, self.inertia = time, self.model.mass_matrix(q)

    def torque(
        self, error: Array, velocity_error: Array, step: float, ddq: Array | float = 0.0
    ) -> Array:
        """The errors are the target less the measurement; `step` is the time since the last."""
        self.error, self.velocity_error = error, velocity_error
        integral = self.integral + self._winding(error, min(step, LONGEST_STEP))
        self.integral = np.minimum(np.maximum(integral, -self.most_integral), self.most_integral)
        acceleration = self.stiffness * error + self.damping * velocity_error + ddq
        return self.integral + self.inertia @ acceleration

    def hold_others(self, n: int, error: Array, dq: Array, step: float) -> Array:
        """The torques that hold all joints but the first n, which follow a policy."""
        error, velocity_error = error.copy(), -dq
        error[:n] = velocity_error[:n] = 0
        unchanged = self.integral[:n]
        torque = self.torque(error, velocity_error, step)
        self.integral[:n] = unchanged
        return torque[n:]

    def stopping_time(self, dq: Array) -> float:
        """About how long the servo takes to stop the arm: saturated at first, then by damping."""
        saturated = np.abs(self.inertia @ dq) / self.robot.limits.effort
        return float(HEAVIER * saturated.max() + 2 / self.damping)

    def _winding(self, error: Array, step: float) -> Array:
        """The change of the integral.

        While the state does not change at all, either friction holds the arm or its sensors have
        frozen, and winding slowly would let it drift far unseen. The caller then sets
        `breakaway_error`: the worst joint that is off by more gets a quick ramp, the others none.
        """
        if self.breakaway_error is not None:
            worst = np.abs(error) >= max(np.abs(error).max(), self.breakaway_error)
            ramp = step * BREAKAWAY_RATE * self.robot.limits.effort * np.sign(error)
            winding = np.where(worst, ramp, 0.0)
            self.ramped = np.clip(self.ramped + winding, -self.most_ramped, self.most_ramped)
            return winding
        # The ramp went on after the joint broke free, which would carry it past its target.
        overshoot, self.ramped = self.ramped, np.zeros(self.robot.n)
        return step * self.integral_gain * (self.inertia @ error) - overshoot
