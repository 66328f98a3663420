"""Watching every state for an arm that does not answer as expected."""

from dataclasses import replace

import numpy as np

from ...model.link_prior import LinkPrior
from ...policy import Array, Cause
from ...safety.supervisor import DIVERGED_POSITION, DIVERGED_SPEED
from .interlock import Abort
from .phase import Phase
from .positioning import Positioner

LIMIT_SLACK = 0.02  # rad or m by which an arm that is already at a limit may go further
RUNAWAY_SPEED = 1.5  # rad/s or m/s from where it should be, unless DIVERGED_SPEED is less
SWING = (
    0.1  # rad/s or m/s while holding: well above the noise of velocities and a joint's stick-slip
)
MOVING_SWING = 0.5  # the same on the move, above what a dither or friction does
SUSTAINED = 0.8  # of the last swing. A stable servo's swings die away faster than this
LONGEST_SWING = 0.4  # s from one to the next; delays of 0.1 s make them no slower
SOFTENING = 0.15  # s until softer gains show, on the slowest arm
LEAST_DAMPING = 2.0  # 1/s; a softer servo would not hold an arm


class Swings:
    """Counts, joint by joint, the reversals of an error in a row that have not died away."""

    def __init__(self, n: int, after: float = 0.0) -> None:
        self.after = after
        self.peak = np.zeros(n)  # of the present swing, with its sign
        self.began = np.full(n, -np.inf)
        self.count = np.zeros(n, int)

    def update(self, time: float, error: Array, least: float) -> None:
        large = np.abs(error) > least
        if time < self.after or not large.any():
            return
        recent = time - self.began < LONGEST_SWING
        reversed_ = large & recent & (-error * np.sign(self.peak) > SUSTAINED * np.abs(self.peak))
        first = large & ~recent
        grown = np.abs(error) > np.abs(self.peak)
        self.count = np.where(first, 0, self.count + reversed_)
        self.peak = np.where(first | reversed_ | grown, error, self.peak)
        self.began = np.where(first | reversed_, time, self.began)


class Supervision:
    """Raises Abort for a passed limit or an unstable servo, and Blocked for a push."""

    def __init__(self, positioner: Positioner, *, grips: bool = False) -> None:
        """An arm that `grips` may have another payload each time that it has been let go."""
        self.positioner, self.sensors, self.servo = positioner, positioner.sensors, positioner.servo
        self.limits = positioner.whole.robot.limits
        self.lower, self.upper = np.full((2, len(self.limits.lower)), [[-np.inf], [np.inf]])
        self.outside = False  # of a limit, at the last state
        self.swings = Swings(len(self.lower))
        self.runaway_speed = np.minimum(RUNAWAY_SPEED, DIVERGED_SPEED * self.limits.velocity)
        self.proven = False  # the arm has been seen to answer the right way
        self.observing = True
        links = LinkPrior.of(positioner.whole.arm, logged=False, firm=False) if grips else None
        self.payload = links and links.payloads[0]

    def check(self, phase: Phase, *, left_alone: bool) -> None:
        """Unless the arm is to be `left_alone`, the operator may be handling it."""
        self.proven |= self.positioner.calibration.response is not None
        self._check_limits()
        self._check_servo(phase)
        self._check_disturbance(phase, left_alone)

    def _check_limits(self) -> None:
        """An arm that is outside a limit may come in, and from then on must stay in."""
        q, limits = self.sensors.q, self.limits
        self.lower = np.maximum(self.lower, np.minimum(limits.lower, q - LIMIT_SLACK))
        self.upper = np.minimum(self.upper, np.maximum(limits.upper, q + LIMIT_SLACK))
        kept = replace(limits, lower=self.lower, upper=self.upper)
        passed = kept.joints_passed(self.sensors.state(len(q)))
        was_outside, self.outside = self.outside, bool(passed.any())
        if self.outside and not was_outside:
            raise Abort(Cause.LIMIT, int(passed.argmax()))

    def _check_servo(self, phase: Phase) -> None:
        """An oscillation is met with softer gains, since a delay or a strong motor causes it."""
        servo, swings = self.servo, self.swings
        swings.update(
            self.sensors.time, servo.velocity_error, MOVING_SWING if phase.moving else SWING
        )
        # A push and its end make one reversal too, so a proven servo is given the benefit of that.
        if swings.count.max() >= (3 if self.proven else 1):
            joint = int(swings.count.argmax())
            self.swings = Swings(len(self.lower), after=self.sensors.time + SOFTENING)
            if servo.damping >= 2 * LEAST_DAMPING:
                servo.soften()
            elif not phase.moving:
                raise Abort(Cause.OSCILLATION, joint, uncontrollable=True)
        if self.proven:
            return
        away = np.maximum(
            np.abs(servo.velocity_error) / self.runaway_speed,
            np.abs(servo.error) / DIVERGED_POSITION,
        )
        if away.max() > 1:
            joint = int(away.argmax())
            cause = Cause.OSCILLATION if servo.firmness < 1 else Cause.DIVERGED
            raise Abort(cause, joint, uncontrollable=True)

    def _check_disturbance(self, phase: Phase, left_alone: bool) -> None:
        positioner = self.positioner
        self.servo.breakaway_error = None
        if self.sensors.unchanging:
            tolerance = positioner.settings.start_tolerance
            self.servo.breakaway_error = tolerance if phase.moving else np.inf
        if not left_alone:
            positioner.observer.restart()
        elif not self.observing:
            positioner.model.inflate()
            if self.payload:
                positioner.model.allow_for(self.payload.basis)
        self.observing = left_alone
        positioner.observer.observe(self.sensors)
