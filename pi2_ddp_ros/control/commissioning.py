"""The first rollout on an arm: hold it, move it gently, and learn how it answers meanwhile.

No fixed policy could: a payload pulls from the first step, while the motors' sign, their gain
and the delay are unknown. So the model is fitted anew after each sample, and the controller acts
on it as far as it is sure (a cautious adaptive controller).
"""

from dataclasses import replace

import numpy as np

from ..policy import Array, Cause, Policy, Trials
from ..problem import Problem
from ..safety.actuator import Actuator
from ..safety.measurement import DELAYS, LONGEST, SURE, stride
from ..safety.observer import Observer
from ..safety.response import DAMPING, Response, safe_bandwidth
from ..safety.response_fit import ResponseFit
from ..safety.response_model import STICKING_SPEED
from ..safety.violations import joints_past_limits
from .excitation import excitation

EAGER = 15  # samples after each of which the fit is refined; then after every third
TORQUE_RATE = 4.0  # effort limits a second: below any drive's own limit, which the fit lacks
LIVELY = 0.4  # of the velocity limit or of the effort limit, above which the motion is shrunk
DITHER = 0.6  # velocity limits a second; a ninefold gain makes half the limit of it in 0.1 s
DITHER_TORQUE = 0.02  # of the effort limit, which a light rotor behind a spring feels in full
BREAKAWAY_SPEED = 0.12  # of the velocity limit, that a joint may gain as it breaks free
BREAKAWAY_STEP, MOST_BREAKAWAY = 0.04, 0.5  # of the effort limit: in a period, and in all


def commissioning_trial(problem: Problem) -> Trials:
    """The trial that asks for commissioning. Its policy is the same motion on the URDF's word."""
    robot, dt = problem.robot, problem.dt
    q = problem.start[: robot.n] + excitation(problem, dt, problem.steps)
    dq = np.gradient(q, dt, axis=0)
    dq[[0, -1]] = 0
    inertia = robot.mass_matrix(q[0])[robot.motors] * robot.driven
    bandwidth = safe_bandwidth(dt, DELAYS[-1] / 2, np.inf)
    gains = -bandwidth * np.hstack([bandwidth * inertia, DAMPING * inertia])
    u_ff = np.diff(dq, axis=0) / dt @ inertia.T
    policy = Policy(np.hstack([q, dq]), u_ff, np.tile(gains, (problem.steps, 1, 1)))
    trial = Trials.checking(policy, problem.start)
    return replace(trial, exploring=np.ones(1, bool), commissioning=True)


class Commissioning:
    """Once a period: `measured` (but for the first), then `torque`, then `sent`."""

    def __init__(self, problem: Problem, x: Array, earlier: Response | None = None) -> None:
        self.problem, self.robot = problem, problem.robot
        robot, self.period = problem.robot, stride(problem.dt) * problem.dt
        self.fit = ResponseFit(problem.arm, self.period, x, [Actuator(d) for d in DELAYS])
        self.observer = Observer(self.fit.model, self.period, self.fit.delay, np.inf, x)
        self.home, self.count = x[: robot.n].copy(), problem.steps // stride(problem.dt)
        self.offsets = excitation(problem, self.period, max(self.count, 1))
        self.random = np.random.default_rng(0)
        self.smooth = self.dither = self.breakaway = np.zeros(robot.m)
        self.gain_std = self.fit.gain_std()
        self.resonance, self.size = np.inf, 1.0
        if earlier:
            self.breakaway = np.where(earlier.gain < SURE * earlier.gain_std, earlier.friction, 0)
        self.tick = 0

    def sent(self, command: Array) -> None:
        self.observer.sent(command)

    def measured(self, x: Array) -> None:
        fit, observer, q = self.fit, self.observer, x[: self.robot.n].copy()
        self.tick += 1
        if self.tick * self.period <= LONGEST:
            fit.add(observer.commands[0], q)
            if self.tick <= EAGER or self.tick % 3 == 0:
                fit.refine(2)
                self.gain_std, self.resonance = fit.gain_std(), fit.resonance()
                observer.retune(fit.model, fit.delay, fit.observer_bandwidth)
        observer.measured(q)
        observer.disturbance *= 0  # the fit takes up the load
        limits = self.robot.limits
        speed = np.abs(observer.dq * self.robot.driven) / limits.velocity
        change = np.abs(observer.commands[0] - observer.commands[3]) / limits.effort
        if max(speed.max(), change.max()) > LIVELY:
            self.size *= 0.8

    def fault(self, x: Array) -> tuple[Cause, int]:
        """What has shown for sure that the arm cannot learn, and at which joint."""
        gain, motors = self.fit.parameters.gain, self.robot.motors
        if (passed := joints_past_limits(self.robot.limits, x)).any():
            return Cause.LIMIT, int(passed.argmax())
        if (reversed_ := gain < -SURE * self.gain_std).any():
            return Cause.REVERSED, int(motors[reversed_.argmax()])
        most = MOST_BREAKAWAY * self.robot.limits.effort
        if (stuck := self.breakaway >= most).any():
            return Cause.UNRESPONSIVE, int(motors[stuck.argmax()])
        return Cause.NONE, 0

    def torque(self, *, braking: bool = False) -> Array:
        robot, observer, motors = self.robot, self.observer, self.robot.motors
        q, dq = observer.predicted(observer.q, observer.dq)
        damping = observer.damping(self.resonance)
        offset, speed, acceleration = self._reference()
        if braking:
            speed = acceleration = 0 * speed
            friction = dither = np.zeros(robot.m)
        else:
            speed = speed + damping / 4 * (self.home + offset - q)
            friction, dither = self._probing(speed[motors])
        ddq = (acceleration + damping * (speed - dq)) * robot.driven
        dynamics = observer.dynamics
        torque = dynamics.inertia @ ddq + dynamics.load + dynamics.drag
        wanted = self._cautious(torque[motors] + dither + friction)
        friction = self._cautious(friction) - self._cautious(0 * friction)
        change = wanted - friction - self.smooth
        excess = np.abs(change) / (TORQUE_RATE * self.period * robot.limits.effort)
        self.smooth = self.smooth + change / max(excess.max(), 1)
        return self.smooth + friction

    def _reference(self) -> tuple[Array, Array, Array]:
        """The offset, speed and acceleration at the moment when the next command acts."""
        last = len(self.offsets) - 1
        tick = self.tick + round(self.observer.delay / self.period)
        before, now, after, later = (
            self.size * self.offsets[np.clip(tick + np.arange(-1, 3), 0, last)]
        )
        speed, next_speed = (after - before) / (2 * self.period), (later - now) / (2 * self.period)
        return now, speed, (next_speed - speed) / self.period

    def _probing(self, speed: Array) -> tuple[Array, Array]:
        """Torques (m,) that overcome friction, and a dither whose edges show the delay."""
        robot, observer, motors = self.robot, self.observer, self.robot.motors
        effort, top_speed = robot.limits.effort, robot.limits.velocity[motors]
        felt = 1 / observer.dynamics.mobility.diagonal()[motors]
        unit = effort * np.maximum(np.abs(self.fit.parameters.gain), 0.3)

        # A joint that sticks is pushed ever harder, no faster than it could be caught again.
        moved = np.abs(self.fit.positions[-1] - self.fit.positions[-2:][0])[motors] / self.period
        stuck = (moved < np.minimum(2 * STICKING_SPEED, np.abs(speed) / 2)) & (self.tick > 1)
        reaction = 2 * self.period + observer.delay
        growth = 2 * BREAKAWAY_SPEED * top_speed * felt * self.period / reaction**2
        grown = self.breakaway + np.minimum(growth, BREAKAWAY_STEP * unit)
        self.breakaway = np.where(stuck, grown, 0.8 * self.breakaway)
        known = observer.model.dry(robot.selection @ speed)[motors]
        friction = np.maximum(known, self.breakaway) * np.tanh(speed / (2 * STICKING_SPEED))

        # Each pulse is undone two periods later.
        if self.tick % 2 == 0:
            self.dither = -self.dither if self.tick % 4 else self.random.choice([-1, 1], robot.m)
        ending = self.tick >= min(self.count, LONGEST / self.period) - 4
        size = 0 if ending else np.minimum(DITHER * top_speed * felt, DITHER_TORQUE * effort)
        return friction, self.size * size * self.dither

    def _cautious(self, torque: Array) -> Array:
        """The command with the least expected error, for a gain that is not known exactly."""
        gain = self.fit.parameters.gain
        usual = np.mean([self.observer.commands[age] for age in range(4)], axis=0)
        return usual + gain / (gain**2 + self.gain_std**2 + 0.2**2) * (torque - gain * usual)
