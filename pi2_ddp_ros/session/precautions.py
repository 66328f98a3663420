"""What a session knows of how its arm answers, and whether the arm may go on."""

from dataclasses import replace

import numpy as np

from ..config import Config
from ..control.commissioning import commissioning_trial
from ..errors import ConfigError
from ..policy import FALLS, Array, Cause, Rollouts, Trials
from ..problem import Problem
from ..results.journal import End
from ..safety.admission import admit_saved
from ..safety.diagnosis import OTHERWISE, STOP_REASONS, SWUNG_PAST, TOO_HARD, diagnosis
from ..safety.measurement import SURE, measure, stride
from ..safety.response import Response
from ..safety.violations import accelerated_too_hard, passed_at_samples

MOST_COMMISSIONINGS = 3  # a short rollout may end before every joint has broken free
LEAST_SAMPLES = 8  # in fewer, a torque cannot be told from its delay
MOST_LOAD = 0.9  # of a motor's torque
# One of these may be bad luck, or be cured by softer gains. A second one soon after will recur.
MAY_PASS = Cause.CONTACT, Cause.DIVERGED, Cause.OSCILLATION, Cause.OFF_PATH
SOON = 100  # rollouts
MOST_FALLS = 3  # of an arm that balances a joint with no motor, and learns from each fall


def require_room_to_commission(config: Config, problem: Problem, rollouts: int) -> None:
    why = "on an arm, whose first rollout measures how it answers"
    least_steps, errors = LEAST_SAMPLES * stride(problem.dt), []
    if rollouts < 2:
        errors.append(f"learner.max_rollouts: expected at least 2 {why}; found {rollouts}")
    if problem.steps < least_steps:
        errors.append(
            f"task.steps: expected at least {least_steps} ({least_steps * problem.dt:g} s) {why}; "
            f"found {problem.steps}"
        )
    if errors:
        raise ConfigError(*errors, source=str(config.path))


def require_safe_first_policy(config: Config, problem: Problem) -> None:
    """Behind a servo it runs as it is, with no guard."""
    policy = problem.task.first_policy
    if policy is None or not problem.arm.interface.has_servo:
        return
    try:
        admit_saved(problem, Trials.checking(policy, problem.start))
    except ValueError as error:
        advice = "name that result in learner.memory instead"
        raise ConfigError(f"task.policy: {error}; {advice}", source=str(config.path)) from None


class Precautions:
    """All of it follows from the rollouts, so a replay of the journal restores it."""

    def __init__(self, problem: Problem, *, on_an_arm: bool) -> None:
        self.problem = problem
        self.on_an_arm = on_an_arm
        # The next rollout is to commission the arm. A servo holds it, whatever it is like.
        self.due = on_an_arm and not problem.arm.interface.has_servo
        self.response: Response | None = None
        self.end: End | None = None
        self.commissionings = 0
        self.since_abort = SOON
        self.falls = 0

    def commissioning(self) -> Trials:
        return replace(commissioning_trial(self.problem), response=self.response)

    def tell(self, trials: Trials, rollouts: Rollouts) -> Response | None:
        """Return the response, if it is new and the learner is to go on with it."""
        self.since_abort += len(rollouts)
        known = self.response
        force = 0 if rollouts.force is None else np.linalg.norm(rollouts.force, axis=-1).max()
        if force and force > self.problem.task.contact.force_limit:
            self.end = End(STOP_REASONS[Cause.LIMIT], cause=TOO_HARD.format(force=force))
        elif self.on_an_arm and (endangered := self._endangered(rollouts)).any():
            self._after_a_violation(rollouts[endangered])
        elif rollouts.cause.any() and rollouts.cause[0] != Cause.FORCE:  # the learner sees to that
            self._after_an_abort(rollouts[rollouts.cause > 0])
        elif trials.commissioning and not rollouts.spoiled[0]:
            self._measure(rollouts)
        return None if self.due or self.end or self.response is known else self.response

    def _endangered(self, rollouts: Rollouts) -> Array:
        """Which rollouts passed a limit, unless it was that on the acceleration alone.

        A joint that breaks free of its friction can pass that one, with the arm well in hand.
        """
        problem = self.problem
        sudden = [accelerated_too_hard(problem.robot.limits, x, problem.dt) for x in rollouts.x]
        if not any(sudden):
            return rollouts.violated
        otherwise = (rollouts.cause == Cause.LIMIT) | passed_at_samples(problem.arm, rollouts.x)
        return np.where(sudden, otherwise, rollouts.violated)

    def _after_a_violation(self, violated: Rollouts) -> None:
        self._stop(Cause.LIMIT, self._nearest_a_limit(violated))
        for clearance in self.problem.arm.clearances:
            distances = clearance.distances(violated.x[0, :, : self.problem.robot.n]).min(axis=0)
            if distances.min() < 0:
                words = f"a rollout put {clearance.labels[distances.argmin()]}. {OTHERWISE}"
                self.end = End(STOP_REASONS[Cause.LIMIT], cause=words)

    def _after_an_abort(self, aborted: Rollouts) -> None:
        cause = Cause(aborted.cause[0])
        robot = self.problem.robot
        fell = robot.m < robot.n and cause in FALLS and self.falls < MOST_FALLS
        self.falls += fell
        if not self.due and cause in MAY_PASS and (fell or self.since_abort >= SOON):
            self.response, self.since_abort = self.response and self.response.softened(), 0
        else:
            self._stop(cause, int(aborted.culprit[0]))

    def _measure(self, rollouts: Rollouts) -> None:
        problem, motors = self.problem, self.problem.robot.motors
        x, u, latency = rollouts.x[0], rollouts.u[0], float(rollouts.latency[0])
        response = measure(problem.arm, problem.dt, x, u, latency)
        self.response, self.commissionings = response, self.commissionings + 1
        low, high = problem.arm.torque_bounds(x[0, : problem.robot.n])
        spare = np.minimum(high - response.load, response.load - low) / problem.robot.limits.effort
        certainty = response.gain / response.gain_std
        if certainty.min() < -SURE:
            self._stop(Cause.REVERSED, int(motors[certainty.argmin()]))
        elif not response.answers.all():
            if self.commissionings == MOST_COMMISSIONINGS:
                self._stop(Cause.UNRESPONSIVE, int(motors[certainty.argmin()]))
        elif spare.min() < 1 - MOST_LOAD:
            self._stop(Cause.OVERLOAD, int(motors[spare.argmin()]))
        else:
            # A rough measurement is worth one more try, but a springy arm gives no better.
            self.due = self.commissionings == 1 and not response.measured.all()

    def _stop(self, cause: Cause, joint: int) -> None:
        robot = self.problem.robot
        name = robot.joint_names[joint]
        words = diagnosis(cause, name, None if self.due else self.response)
        if cause is Cause.LIMIT and joint not in robot.motors:
            words = SWUNG_PAST.format(joint=name)
        self.end = End(STOP_REASONS[cause], cause=words)

    def _nearest_a_limit(self, rollouts: Rollouts) -> int:
        if rollouts.cause[0] == Cause.LIMIT:
            return int(rollouts.culprit[0])
        limits, (q, dq) = self.problem.robot.limits, np.split(rollouts.x[0], 2, axis=1)
        room = np.min(
            [q - limits.lower, limits.upper - q, 1 - np.abs(dq) / limits.velocity], (0, 1)
        )
        return int(room.argmin())
