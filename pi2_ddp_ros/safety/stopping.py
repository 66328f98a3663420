"""Bringing an arm to rest after a fault."""

from collections import deque
from math import ceil, exp

import numpy as np

from ..policy import Array
from ..robot.arm import Arm
from .observer import BANDWIDTHS, Observer
from .response import Response

ONSET = 0.08  # s of braking, in which the observer takes in an impact
GIVING_WAY = 0.2  # s after a contact, by when the arm has stopped and left what it met
LEAST_BRAKING = 0.1  # of the effort limit, that braking begins with at least
REVERSAL_TIME = 0.06  # s for which a joint must speed up under the brake
REVERSAL_MEMORY = 0.5  # s of answers that are compared; a load changes little meanwhile
FAINT = 0.02  # of the effort limit: a command whose effect could be friction's
REST_SPEED = 0.02  # of the velocity limit
REST_TIME = 0.1  # s


class Brake:
    """Damping on the observer's predicted velocity, on top of what holds the arm.

    The fault may be that feedback is unstable on this arm. So the observer soon listens to the
    encoders only slowly, which leaves the stop to its model. And the torque is bounded by what the
    stop began with, a bound that is halved whenever the torque swings round.
    """

    def __init__(
        self, observer: Observer, response: Response, effort: Array, *, pushed: bool = False
    ) -> None:
        """`pushed` says that the fault was an unexplained torque, and not an unstable loop."""
        self.observer, self.response, self.effort = observer, response, effort
        self.damping = observer.damping(response.resonance)
        self.time, self.pushed = 0.0, pushed
        self.anchor = observer.q  # where the arm is when it has given way for long enough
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
        slow = min(max(2 * self.response.bandwidth, BANDWIDTHS[0]), observer.bandwidth)
        observer.bandwidth = slow + (observer.bandwidth - slow) * exp(-2 * observer.period / ONSET)
        # What the fault itself left unexplained is no load, and would push the arm for long.
        most = robot.selection @ model_error if self.time > 2 * ONSET else np.zeros(robot.n)
        observer.disturbance = np.clip(observer.disturbance, -most, most)

        dq = observer.predicted(observer.q, observer.dq)[1] * robot.driven
        stopping = -(self.damping * dynamics.inertia @ dq + observer.disturbance)[robot.motors]
        stopping = self.effort * self._bounded(stopping / self.effort)
        return (dynamics.load[robot.motors] + stopping + self._spring()) / model.parameters.gain

    def _spring(self) -> Array:
        """What still moves the arm after it has given way is a load, such as a new payload.

        Damping alone would let it sink to its stops. This stiffness is critically damped.
        """
        observer, robot = self.observer, self.observer.model.robot
        if not self.pushed or self.time <= GIVING_WAY:
            self.anchor = observer.q
        offset = (self.anchor - observer.q) * robot.driven
        return (self.damping**2 / 4 * observer.dynamics.inertia @ offset)[robot.motors]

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


class Reversal:
    """Tells when braking speeds a joint up because its motor has been turned round.

    A new load does so too. But a load stays as it is, and leaves the joint to follow each change
    of its command, whereas a reversed motor answers each change the wrong way.
    """

    def __init__(self, observer: Observer, latency: float) -> None:
        self.observer, period = observer, observer.period
        self.late = round(latency / period)  # periods until a command shows in the velocities
        self.count = max(3, ceil(REVERSAL_TIME / period))
        memory = ceil(REVERSAL_MEMORY / period)
        self.speeds: deque[Array] = deque(maxlen=memory + 1)
        self.felt: deque[Array] = deque(maxlen=memory)  # the torque that each period's motion took
        self.commands: deque[Array] = deque(maxlen=memory + self.late)

    def measured(self, dq: Array) -> None:
        """Take the velocities that follow each command."""
        observer, dynamics = self.observer, self.observer.dynamics
        self.commands.append(observer.commands[0])
        if self.speeds and len(self.commands) > self.late:
            ddq = (dq - self.speeds[-1]) / observer.period
            torque = dynamics.inertia @ ddq + dynamics.load + dynamics.drag
            self.felt.append(torque[observer.model.robot.motors])
        self.speeds.append(dq)

    def joints(self, braked: float) -> Array:
        """Which motors (m,), after braking for so many seconds."""
        model = self.observer.model
        motors, effort = model.robot.motors, model.robot.limits.effort
        periods = round(braked / self.observer.period)
        if periods <= self.count + self.late:
            return np.zeros(len(motors), bool)
        felt = np.array(self.felt)
        commands = np.array(self.commands)[-len(felt) - self.late :][: len(felt)]
        meant = model.parameters.gain * commands
        contrary = np.sum((felt - felt.mean(axis=0)) * meant, axis=0) < 0

        last_felt, last_meant, last_command = (
            each[-self.count :].mean(axis=0) for each in (felt, meant, commands)
        )
        opposite = np.abs(last_felt + last_meant) < np.abs(last_meant) / 2
        speeds = np.abs(self.speeds)[-periods:, motors]
        rising = (np.diff(speeds[-self.count - 1 :], axis=0) > 0).all(axis=0)
        fastest = speeds[-1] >= speeds.max(axis=0)
        return contrary & opposite & rising & fastest & (np.abs(last_command) > FAINT * effort)
