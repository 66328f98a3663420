"""Bringing an arm to rest after a fault."""

from collections import deque
from math import ceil, exp

import numpy as np

from ..policy import Array
from ..robot.arm import Arm
from .observer import Observer
from .response import Response

ONSET = 0.08  # s of braking, in which the observer takes in an impact
LEAST_BRAKING = 0.1  # of the effort limit, that braking begins with at least
REST_SPEED = 0.02  # of the velocity limit
REST_TIME = 0.1  # s


class Brake:
    """Damping on the observer's predicted velocity, on top of what holds the arm.

    The fault may be that feedback is unstable on this arm. So the observer soon listens to the
    encoders only slowly, which leaves the stop to its model. And the torque is bounded by what the
    stop began with, a bound that is halved whenever the torque swings round.
    """

    def __init__(self, observer: Observer, response: Response, effort: Array) -> None:
        self.observer, self.response, self.effort = observer, response, effort
        self.damping = observer.damping(response.resonance)
        self.time = 0.0
        self.most = LEAST_BRAKING
        self.direction = np.zeros(len(effort))  # of the last large torque

    def torque(self, model_error: Array) -> Array:
        """The next command (m,).

        Of the unexplained torque it makes up only for what the model may lack, and so does not go
        on pressing on whatever the arm has met.
        """
        observer, model, dynamics = self.observer, self.observer.model, self.observer.dynamics
        robot = model.robot
        self.time += observer.period
        slow = min(2 * self.response.bandwidth, observer.bandwidth)
        observer.bandwidth = slow + (observer.bandwidth - slow) * exp(-2 * observer.period / ONSET)
        most = robot.selection @ model_error
        observer.disturbance = np.clip(observer.disturbance, -most, most)

        dq = observer.predicted(observer.q, observer.dq)[1] * robot.driven
        stopping = -(self.damping * dynamics.inertia @ dq + observer.disturbance)[robot.motors]
        stopping = self.effort * self._bounded(stopping / self.effort)
        return (dynamics.load[robot.motors] + stopping) / model.parameters.gain

    def _bounded(self, shares: Array) -> Array:
        size = np.abs(shares).max()
        if self.time <= ONSET:
            self.most = max(self.most, size)
        elif size > self.most / 2:
            if shares @ self.direction < 0:
                self.most /= 2
            self.direction = shares
        return shares * self.most / max(size, self.most)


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
