"""Watching a rollout for what the guard cannot mend, and braking the arm after it."""

from math import exp

import numpy as np

from ..model import Sensors
from ..policy import Array, Cause
from ..robot.arm import Arm
from .measurement import leaned
from .observer import Observer
from .response import Response
from .response_model import Bodies, ResponseModel
from .stopping import Brake, Reversal

# A contact is an unexplained torque above `control.disturbance`, or a sudden one above a share of
# it: what a model lacks changes slowly. These pairs are for the whole torque and the sudden part.
CONTACT_SHARES = np.array([[1.0], [0.2]])
SUDDEN = 0.1  # s
# On top of that comes what the model may be wrong by, away from the start:
MOTION_ERROR = 0.5  # of the torques of inertia and of speed
SWINGING_ERROR = 1.0  # the same beside a joint with no motor, which commissioning barely moved
FRICTION_ERROR = 0.8
LOAD_ERRORS = np.array([[0.3], [0.1]])
DRAG = 0.5  # of the threshold per rad/s: friction at speeds that commissioning never saw
DIVERGED_SPEED = 0.4  # of the velocity limit, from the reference
LEAST_DIVERGED_SPEED = 0.6  # rad/s; friction alone can hold a slow joint back by nearly as much
DIVERGED_POSITION = 0.35  # rad or m from the reference
RINGING = 0.12  # of the velocity limit: a step's mean velocity that far from the model's
RINGING_MEMORY = 0.7  # of such a surprise, that is kept from one period to the next
SWING = 0.15  # of the effort limit, to either side
BALANCING_SWING = 0.5  # beside a joint with no motor, which is balanced by swinging the torque
MOST_SWINGS, SWING_MEMORY = 2.0, 0.6  # s: the third within about that time is an oscillation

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
        self.brake: Brake | None = None
        self.reversal = Reversal(self.observer, response.delay)
        self.pushed = False  # the fault that is braked for was a contact
        self.sensors = Sensors(response.noise, response.lean, response.velocity_lag)
        self.last = x.copy()
        self.last_surprise = np.zeros(robot.n)

    def sent(self, command: Array) -> None:
        self.observer.sent(command)

    def measured(self, x: Array) -> tuple[Cause, int]:
        """Take the state one period after the last command; return a fault and its joint."""
        robot, observer, n = self.arm.robot, self.observer, self.arm.robot.n
        steady = np.r_[self.sensors.next_position(self.last, x, self.period), x[n:]]
        observer.measured(leaned(steady, self.response.lean, self.period))
        self._follow_tolerance()
        dq = x[n:] + self.response.velocity_lag * (x[n:] - self.last[n:]) / self.period
        self.last = steady
        self.reversal.measured(dq)
        if self.brake and (turned := self.reversal.joints(self.brake.time)).any():
            self._turn_round(turned, x[:n], dq)

        if (passed := robot.limits.joints_passed(np.concatenate([x[:n], dq]))).any():
            return Cause.LIMIT, int(passed.argmax())
        if not self.response.answers.all():  # a model that was never measured explains nothing
            return NO_FAULT
        if (rings := self._rings()).any():
            return Cause.OSCILLATION, int(rings.argmax())
        if (unexplained := self._unexplained()).max() > 1:
            self.pushed |= not self.brake
            return Cause.CONTACT, int(robot.motors[unexplained.argmax()])
        return NO_FAULT

    def braking_torque(self) -> Array:
        """The next command (m,), from a fault on."""
        if not self.brake:
            self.brake = Brake(self.observer, self.response, self.effort, pushed=self.pushed)
        return self.brake.torque(self.tolerances[0] / 2)

    def _turn_round(self, motors: Array, q: Array, dq: Array) -> None:
        """Begin the stop anew, with these motors (m,) taken to be reversed."""
        parameters, observer = self.model.parameters, self.observer
        gain = np.where(motors, -parameters.gain, parameters.gain)
        self.model = ResponseModel(Bodies(self.arm), parameters._replace(gain=gain))
        observer.q, observer.dq, observer.disturbance = q, dq, 0 * q
        observer.retune(self.model, self.response.delay, self.response.observer_bandwidth)
        self.brake = None

    def _rings(self) -> Array:
        """Which joints (n,) do. An impact is one surprise; only ringing changes its sign."""
        robot = self.arm.robot
        surprise = robot.driven * self.observer.surprise / (self.period * robot.limits.velocity)
        rings = -surprise * self.last_surprise > RINGING**2
        notable = np.abs(surprise) > RINGING / 2
        self.last_surprise = np.where(notable, surprise, RINGING_MEMORY * self.last_surprise)
        return rings

    def _unexplained(self) -> Array:
        """The torque (m,) that the model lacks, as a share of what it may."""
        whole = self.observer.disturbance[self.arm.robot.motors]
        sudden = whole - self.lasting
        self.lasting = self.lasting + sudden * min(self.period / SUDDEN, 1)
        return (np.abs([whole, sudden]) / self.tolerances).max(axis=0)

    def _follow_tolerance(self) -> None:
        """What the model may get wrong. It falls no faster than the observer forgets."""
        robot, observer, dynamics = self.arm.robot, self.observer, self.observer.dynamics
        # Neither an impact nor pressing on a wall is to excuse itself, so take the lesser.
        undisturbed = observer.acceleration - dynamics.mobility @ observer.disturbance
        inertial = np.abs([observer.acceleration, undisturbed]) @ np.abs(dynamics.inertia).T
        motion_error = MOTION_ERROR if robot.m == robot.n else SWINGING_ERROR
        errors = motion_error * (inertial.min(axis=0) + np.abs(dynamics.drag))
        errors += FRICTION_ERROR * dynamics.dry
        errors = errors + LOAD_ERRORS * (np.abs(dynamics.load) + self.first_load)
        # A joint with no motor whips round, so then what a model lacks is sudden too.
        shares = CONTACT_SHARES if robot.m == robot.n else np.ones_like(CONTACT_SHARES)
        threshold = shares * self.arm.interface.disturbance * self.effort
        threshold = threshold * (1 + DRAG * np.abs(observer.dq[robot.motors]))
        forgetting = exp(-observer.bandwidth * self.period / 4)
        self.tolerances = np.maximum(
            threshold + errors[:, robot.motors], forgetting * self.tolerances
        )


def divergence(arm: Arm, error: Array, gains: Array) -> tuple[Cause, int]:
    """Whether a feedback (m, 2n) has lost its reference by this error (2n,), and at which joint."""
    robot = arm.robot
    speeds = np.maximum(DIVERGED_SPEED * robot.limits.velocity, LEAST_DIVERGED_SPEED)
    allowed = np.r_[np.full(robot.n, DIVERGED_POSITION), speeds]
    lost = (np.abs(error) > allowed) & gains.any(axis=0) & np.tile(robot.driven > 0, 2)
    return (Cause.DIVERGED, int(lost.argmax()) % robot.n) if lost.any() else NO_FAULT


class Hunting:
    """Tells when a feedback keeps swinging its torque from one side to the other."""

    def __init__(self, arm: Arm, period: float) -> None:
        self.robot, self.forgetting = arm.robot, exp(-period / SWING_MEMORY)
        self.swing = SWING if arm.robot.m == arm.robot.n else BALANCING_SWING
        self.side, self.swings = np.zeros(arm.robot.m), np.zeros(arm.robot.m)

    def fault(self, correction: Array) -> tuple[Cause, int]:
        """Take the feedback's part (m,) of a command."""
        large = np.abs(correction) > self.swing * self.robot.limits.effort
        side = np.where(large, np.sign(correction), self.side)
        self.swings = self.forgetting * self.swings + np.where(side * self.side < 0, 1, 0)
        self.side = side
        if self.swings.max() > MOST_SWINGS:
            return Cause.OSCILLATION, int(self.robot.motors[self.swings.argmax()])
        return NO_FAULT
