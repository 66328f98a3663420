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
from ..safety.response import Response, pd_gains, safe_bandwidth
from ..safety.response_fit import ResponseFit
from ..safety.response_model import STICKING_SPEED
from ..safety.supervisor import NO_FAULT
from .excitation import FADE, excitation, probing_speed

EAGER = 15  # samples after each of which the fit is refined; then after every third
CONVINCING_TIME = 0.2  # s; a spring that rebounds can pass for a reversed motor, but not for long
LEAST_GAIN_STD = 0.2  # so that a gain near 0 calls for no huge command
TORQUE_RATE = 3.0  # effort limits a second: below any drive's own limit, which the fit lacks
LIVELY = 0.25  # of a limit: speed beyond that meant, or swing of torque, that shrinks the motion
AVERAGED = 8  # periods, for the command that is the usual one
FADING = 0.8  # by this factor a period
CREEPING = 0.08  # rad/s; a joint that is slower than meant, but faster than this, is not stuck
SWINGING = 0.12  # of the velocity limit, beyond the speed meant
LEAST_FIRMNESS = 0.25
OTHER_WAY = 0.5  # of the push that a joint resisted one way, to begin with in the other
DITHER = 1.0  # velocity limits a second: two periods of it change a speed by 4% of its limit
DITHER_TORQUE = 0.02  # of the effort limit, which a light rotor behind a spring feels in full
DITHER_FRICTION = 0.2  # of dry friction, on top of that
BREAKAWAY_SPEED = 0.12  # of the velocity limit, that a joint may gain as it breaks free
BREAKAWAY_STEP, MOST_BREAKAWAY = 0.02, 0.7  # of the effort limit: in the first period, and in all
BREAKAWAY_GROWTH = 0.4  # of the push so far, so that light friction is not overshot by far


def commissioning_trial(problem: Problem) -> Trials:
    """The trial that asks for commissioning. Its policy is the same motion on the URDF's word."""
    robot, dt = problem.robot, problem.dt
    q = problem.start[: robot.n] + excitation(problem, dt, problem.steps)
    dq = np.gradient(q, dt, axis=0)
    dq[[0, -1]] = 0
    inertia = robot.mass_matrix(q[0])[robot.motors] * robot.driven
    gains = pd_gains(safe_bandwidth(dt, DELAYS[-1] / 2, np.inf), inertia)
    u_ff = np.diff(dq, axis=0) / dt @ inertia.T
    policy = Policy(np.hstack([q, dq]), u_ff, np.tile(gains, (problem.steps, 1, 1)))
    trial = Trials.checking(policy, problem.start)
    return replace(trial, exploring=np.ones(1, bool), commissioning=True)


class Commissioning:
    """Once a period: `measured` (but for the first), then `torque`, then `sent`.

    `earlier` is from an attempt that ended before every joint had broken free.
    """

    def __init__(self, problem: Problem, x: Array, earlier: Response | None = None) -> None:
        robot, every = problem.robot, stride(problem.dt)
        self.robot, self.period = robot, every * problem.dt
        self.fit = ResponseFit(problem.arm, self.period, x, [Actuator(d) for d in DELAYS])
        self.observer = Observer(self.fit.model, self.period, self.fit.delay, np.inf, x)
        self.gain_std, self.resonance = self.fit.gain_std(), np.inf
        self.home = self.last = x[: robot.n].copy()
        fading = FADE / 3 if earlier else FADE
        self.offsets = excitation(problem, self.period, max(problem.steps // every, 1), fading)
        self.last_tick = min(len(self.offsets) - 1, round(LONGEST / self.period))
        self.tick = 0
        self.size = 1.0  # of the motion and the dither, shrunk if the arm gets lively
        self.firmness = 1.0  # of the feedback and of the probing, halved if the arm swings
        self.side = np.zeros(robot.n)  # to which each joint last swung
        self.random = np.random.default_rng(0)
        self.seen_reversed = np.zeros(robot.m)  # s, without a break
        self.has_moved = np.zeros(robot.m, bool)
        self.dither = np.zeros(robot.m)  # its signs
        self.heading = np.zeros(robot.m)  # the sign of the speed last meant
        self.smooth = self.usual = np.zeros(robot.m)  # the command but for friction; its average
        self.breakaway = self.smooth
        if earlier:
            self.breakaway = np.where(earlier.measured, 0, earlier.friction)
        self.other_way = self.breakaway

    def sent(self, command: Array) -> None:
        self.observer.sent(command)

    def measured(self, x: Array) -> None:
        fit, observer, limits = self.fit, self.observer, self.robot.limits
        q = x[: self.robot.n].copy()
        self.tick += 1
        dq, self.last = (q - self.last) / self.period, q
        if self.tick * self.period <= LONGEST:
            fit.add(observer.commands[0], q)
            if self.tick <= EAGER or self.tick % 3 == 0:
                fit.refine(2)
                self.gain_std, self.resonance = fit.gain_std(), fit.resonance()
                observer.retune(fit.model, fit.delay, fit.errors.crossover)
        observer.measured(q)
        observer.disturbance *= 0  # the fit takes up the load
        turned = fit.parameters.gain < -SURE * self.gain_std
        self.seen_reversed = np.where(turned, self.seen_reversed + self.period, 0)
        # The observer leans on a rigid model, and so would smooth a spring's swing away.
        speed = (np.abs(dq * self.robot.driven) - probing_speed(limits)) / limits.velocity
        swing = np.abs(self.smooth - self.usual) / limits.effort
        if max(speed.max(), swing.max()) > LIVELY:
            self.size *= FADING
        # Lively one way and then the other is a spring, which feedback would only pump.
        side = np.where(speed > SWINGING, np.sign(dq), self.side)
        if (side * self.side < 0).any():
            self.firmness = max(self.firmness / 2, LEAST_FIRMNESS)
        self.side = side

    def fault(self, x: Array) -> tuple[Cause, int]:
        """What shows for sure that the arm cannot go on, and at which joint."""
        motors = self.robot.motors
        if (passed := self.robot.limits.joints_passed(x)).any():
            return Cause.LIMIT, int(passed.argmax())
        if (turned := self.has_moved & (self.seen_reversed >= CONVINCING_TIME)).any():
            return Cause.REVERSED, int(motors[turned.argmax()])
        stuck = ~self.has_moved & (self.breakaway >= MOST_BREAKAWAY * self.robot.limits.effort)
        if stuck.any():
            return Cause.UNRESPONSIVE, int(motors[stuck.argmax()])
        return NO_FAULT

    def torque(self, *, braking: bool = False) -> Array:
        robot, observer, motors = self.robot, self.observer, self.robot.motors
        q, dq = observer.predicted(observer.q, observer.dq)
        damping, dynamics = self.firmness * observer.damping(self.resonance), observer.dynamics
        if braking:
            self._approach(dynamics.load - dynamics.inertia @ (damping * dq * robot.driven))
            return self.smooth
        offset, speed, acceleration = self._reference()
        speed = speed + damping / 4 * (self.home + offset - q)  # critically damped
        ddq = (acceleration + damping * (speed - dq)) * robot.driven
        self._approach(dynamics.inertia @ ddq + dynamics.load + dynamics.drag)
        return self.smooth + self.firmness * self._probing(speed[motors])

    def _reference(self) -> tuple[Array, Array, Array]:
        """The offset, speed and acceleration at the moment when the next command acts."""
        tick = self.tick + round(self.observer.delay / self.period)
        ticks = np.clip(tick + np.arange(-1, 3), 0, self.last_tick)
        before, now, after, later = self.size * self.firmness * self.offsets[ticks]
        speed, next_speed = (after - before) / (2 * self.period), (later - now) / (2 * self.period)
        return now, speed, (next_speed - speed) / self.period

    def _approach(self, torque: Array) -> None:
        """Move to the command whose expected error is least, for a gain that is in doubt."""
        gain, effort = self.fit.parameters.gain, self.robot.limits.effort
        lacking = torque[self.robot.motors] - gain * self.usual
        change = self.usual + gain / self._mean_square_gain() * lacking - self.smooth
        excess = np.abs(change) / (TORQUE_RATE * self.period * effort)
        self.smooth = np.clip(self.smooth + change / max(excess.max(), 1), -effort, effort)
        self.usual = self.usual + (self.smooth - self.usual) / AVERAGED

    def _mean_square_gain(self) -> Array:
        return self.fit.parameters.gain**2 + self.gain_std**2 + LEAST_GAIN_STD**2

    def _probing(self, speed: Array) -> Array:
        """Commands (m,) that overcome friction, with a dither whose edges show the delay."""
        robot, observer, motors = self.robot, self.observer, self.robot.motors
        effort, top_speed = robot.limits.effort, robot.limits.velocity[motors]
        gain, rms_gain = self.fit.parameters.gain, np.sqrt(self._mean_square_gain())
        felt = 1 / (observer.dynamics.mobility.diagonal()[motors] * rms_gain)  # inertia

        # A joint that lags is pushed ever harder, no faster than it could be caught again.
        moved = np.ptp(self.fit.positions[-2:], axis=0)[motors] / self.period
        lagging = (moved < np.minimum(np.abs(speed) / 2, CREEPING)) & (
            1 < self.tick < self.last_tick
        )
        reaction = 2 * self.period + observer.delay
        growth = 2 * BREAKAWAY_SPEED * top_speed * felt * self.period / reaction**2
        step = BREAKAWAY_STEP * effort + BREAKAWAY_GROWTH * self.breakaway
        grown = self.breakaway + np.minimum(growth, step)
        # Once it has shown its friction, the model says how much more there can be.
        most = np.where(self.has_moved, self.fit.friction_bound(2)[motors] / rms_gain, np.inf)
        grown = np.minimum(grown, np.minimum(most, MOST_BREAKAWAY * effort))
        self.breakaway = np.where(lagging, grown, FADING * self.breakaway)
        # A load may be what held it, so each direction has a push of its own.
        pushes = np.array([self.breakaway, np.maximum(self.other_way, OTHER_WAY * self.breakaway)])
        self.breakaway, self.other_way = np.where(speed * self.heading < 0, pushes[::-1], pushes)
        self.heading = np.sign(speed)
        self.has_moved |= moved > 2 * STICKING_SPEED
        known = self.fit.friction_bound(-1)[motors] / rms_gain
        friction = np.maximum(known, self.breakaway) * np.tanh(speed / (2 * STICKING_SPEED))

        # Each pulse is undone two periods later.
        if self.tick == 0:  # towards the room that there is
            self.dither = np.sign(self.offsets.sum(axis=0))[motors]
        elif self.tick % 2 == 0:
            self.dither = -self.dither if self.tick % 4 else self.random.choice([-1, 1], robot.m)
        # Where friction is heavy, so is all that the model does not know about it.
        dither = np.minimum(DITHER * top_speed * felt, DITHER_TORQUE * effort)
        dither = (dither + DITHER_FRICTION * np.abs(friction)) * self.size * self.dither
        if self.tick >= self.last_tick - 4:
            dither = 0 * dither
        # While the sign is in doubt, a push either way will show it.
        return np.copysign(np.maximum(np.abs(gain) / rms_gain, 0.5), gain) * (friction + dither)
