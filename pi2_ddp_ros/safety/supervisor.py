"""Watching a rollout for what the guard cannot mend, and braking the arm after it."""

from collections import deque
from math import ceil, exp

import numpy as np

from ..policy import Array, Cause
from ..robot.arm import Arm
from .measurement import leaned
from .observer import Observer
from .response import Response
from .violations import joints_past_limits

# A contact is an unexplained torque above `control.disturbance`, or a sudden one above a share of
# it: what a model lacks changes slowly. These pairs are for the whole torque and the sudden part.
CONTACT_SHARES = np.array([[1.0], [0.2]])
SUDDEN = 0.1  # s
# On top of that comes what the model may be wrong by, away from the start:
MOTION_ERROR = 0.5  # of the torques of inertia and of speed
FRICTION_ERROR = 0.8
LOAD_ERRORS = np.array([[0.3], [0.1]])
DRAG = 0.5  # of the threshold per rad/s: friction at speeds that commissioning never saw
DIVERGED_SPEED = 0.4  # of the velocity limit, from the reference
DIVERGED_POSITION = 0.35  # rad or m from the reference
RINGING = 0.12  # of the velocity limit: a step's mean velocity that far from the model's
SWING = 0.15  # of the effort limit, to either side
MOST_SWINGS, SWING_MEMORY = 2.0, 0.6  # s: the third within about that time is an oscillation
ONSET = 0.08  # s of braking, in which the observer takes in an impact
LEAST_BRAKING = 0.1  # of the effort limit, that braking begins with at least
REST_SPEED = 0.02  # of the velocity limit
REST_TIME = 0.1  # s

NO_FAULT = Cause.NONE, 0


class Supervisor:
    """Once a period: `measured`, which may name a fault, and then `sent`."""

    def __init__(self, arm: Arm, response: Response, period: float, x: Array) -> None:
        self.arm, self.response, self.period, robot = arm, response, period, arm.robot
        self.model = response.model(arm)
        self.observer = Observer(self.model, period, response.delay, response.observer_bandwidth, x)
        # In the model's torques. Strong motors make more of a command, so they are allowed less.
        self.effort = np.abs(self.model.parameters.gain) * robot.limits.effort
        self.effort /= np.maximum(np.abs(response.gain), 1)
        self.first_load = np.abs(self.observer.dynamics.load)
        self.tolerances = np.zeros((2, robot.m))
        self.lasting = np.zeros(robot.m)  # the unexplained torque, low-passed
        self.braked = 0.0  # s
        self.authority = Authority(robot.m)
        self.last = x.copy()
        self.ringing = np.zeros(robot.n)

    def sent(self, command: Array) -> None:
        self.observer.sent(command)

    def measured(self, x: Array) -> tuple[Cause, int]:
        """Take the state one period after the last command; return a fault and its joint."""
        robot, observer, n = self.arm.robot, self.observer, self.arm.robot.n
        observer.measured(leaned(x, self.response.lean, self.period))
        self._follow_tolerance()
        dq = x[n:] + self.response.velocity_lag * (x[n:] - self.last[n:]) / self.period
        self.last = x.copy()

        limits = robot.limits
        passed = joints_past_limits(limits, np.concatenate([x[:n], dq]))
        if passed.any():
            return Cause.LIMIT, int(passed.argmax())
        # An impact is one surprise. Only ringing keeps changing its sign.
        surprise = observer.surprise / (self.period * limits.velocity)
        ringing = -surprise * self.ringing > RINGING**2
        self.ringing = np.where(np.abs(surprise) > RINGING / 2, surprise, 0.7 * self.ringing)
        if (ringing & (robot.driven > 0)).any():
            return Cause.OSCILLATION, int((ringing * robot.driven).argmax())
        whole = observer.disturbance[robot.motors]
        sudden = whole - self.lasting
        self.lasting = self.lasting + sudden * min(self.period / SUDDEN, 1)
        unexplained = (np.abs([whole, sudden]) / self.tolerances).max(axis=0)
        if unexplained.max() > 1:
            return Cause.CONTACT, int(robot.motors[unexplained.argmax()])
        return NO_FAULT

    def braking_torque(self) -> Array:
        """Damping on the predicted velocity, on top of what holds the arm.

        The fault may be that feedback is unstable on this arm. So the observer soon listens to the
        encoders only slowly, which leaves the stop to its model, and `Authority` bounds the torque.
        Of the unexplained torque it makes up only for what the model may
        lack, and so does not go on pressing on whatever the arm has met.
        """
        robot, observer, dynamics = self.arm.robot, self.observer, self.observer.dynamics
        if not self.braked:
            self.damping = observer.damping(self.response.resonance)
        self.braked += self.period
        slow = min(2 * self.response.bandwidth, observer.bandwidth)
        observer.bandwidth = slow + (observer.bandwidth - slow) * exp(-2 * self.period / ONSET)
        most = robot.selection @ self.tolerances[0] / 2
        observer.disturbance = np.clip(observer.disturbance, -most, most)

        dq = observer.predicted(observer.q, observer.dq)[1] * robot.driven
        stopping = -(self.damping * dynamics.inertia @ dq + observer.disturbance)[robot.motors]
        stopping = self.effort * self.authority.granted(stopping / self.effort, self.braked)
        return (dynamics.load[robot.motors] + stopping) / self.model.parameters.gain

    def _follow_tolerance(self) -> None:
        """What the model may get wrong. It falls no faster than the observer forgets."""
        robot, observer, dynamics = self.arm.robot, self.observer, self.observer.dynamics
        # Neither an impact nor pressing on a wall is to excuse itself, so take the lesser.
        undisturbed = observer.acceleration - dynamics.mobility @ observer.disturbance
        inertial = np.abs([observer.acceleration, undisturbed]) @ np.abs(dynamics.inertia).T
        errors = MOTION_ERROR * (inertial.min(axis=0) + np.abs(dynamics.drag))
        errors += FRICTION_ERROR * dynamics.dry
        errors = errors + LOAD_ERRORS * (np.abs(dynamics.load) + self.first_load)
        threshold = CONTACT_SHARES * self.arm.interface.disturbance * self.effort
        threshold = threshold * (1 + DRAG * np.abs(observer.dq[robot.motors]))
        forgetting = exp(-observer.bandwidth * self.period / 4)
        self.tolerances = np.maximum(
            threshold + errors[:, robot.motors], forgetting * self.tolerances
        )


class Authority:
    """Bounds a braking torque, so that it cannot feed an oscillation.

    The bound is what the stop began with, and is halved whenever the torque swings round.
    """

    def __init__(self, motors: int) -> None:
        self.most = LEAST_BRAKING
        self.direction = np.zeros(motors)  # of the last large torque

    def granted(self, shares: Array, time: float) -> Array:
        """Torques (m,) as shares of the effort limits, at this time into the stop."""
        size = np.abs(shares).max()
        if time <= ONSET:
            self.most = max(self.most, size)
        elif size > self.most / 2:
            if shares @ self.direction < 0:
                self.most /= 2
            self.direction = shares
        return shares * self.most / max(size, self.most)


def divergence(arm: Arm, error: Array, gains: Array) -> tuple[Cause, int]:
    """Whether a feedback (m, 2n) has lost its reference by this error (2n,), and at which joint."""
    robot = arm.robot
    allowed = np.r_[np.full(robot.n, DIVERGED_POSITION), DIVERGED_SPEED * robot.limits.velocity]
    lost = (np.abs(error) > allowed) & gains.any(axis=0) & np.tile(robot.driven > 0, 2)
    return (Cause.DIVERGED, int(lost.argmax()) % robot.n) if lost.any() else NO_FAULT


class Hunting:
    """Tells when a feedback keeps swinging its torque from one side to the other."""

    def __init__(self, arm: Arm, period: float) -> None:
        self.robot, self.forgetting = arm.robot, exp(-period / SWING_MEMORY)
        self.side, self.swings = np.zeros(arm.robot.m), np.zeros(arm.robot.m)

    def fault(self, correction: Array) -> tuple[Cause, int]:
        """Take the feedback's part (m,) of a command."""
        large = np.abs(correction) > SWING * self.robot.limits.effort
        side = np.where(large, np.sign(correction), self.side)
        self.swings = self.forgetting * self.swings + np.where(side * self.side < 0, 1, 0)
        self.side = side
        if self.swings.max() > MOST_SWINGS:
            return Cause.OSCILLATION, int(self.robot.motors[self.swings.argmax()])
        return NO_FAULT


class Standstill:
    """Tells from positions when the driven joints have come to rest."""

    def __init__(self, arm: Arm, period: float) -> None:
        self.motors = arm.robot.motors
        self.most = REST_SPEED * REST_TIME * arm.robot.limits.velocity[self.motors]
        self.positions: deque[Array] = deque(maxlen=ceil(REST_TIME / period) + 1)

    def reached(self, q: Array) -> bool:
        self.positions.append(q[self.motors])
        whole = len(self.positions) == self.positions.maxlen
        return whole and bool((np.ptp(self.positions, axis=0) <= self.most).all())
