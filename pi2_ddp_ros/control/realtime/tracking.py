"""One rollout on an arm that runs on its own clock, and answers late."""

from dataclasses import replace

import numpy as np

from ...interpolation import resampled
from ...policy import Array, Cause, Rollouts, Trials
from ...problem import Problem
from ..execution import feedback, rate_limited, score
from .timing import lateness, mean_torques
from .whole_arm import WholeArm

LONGEST_OVERTIME = 0.005  # s for which the last torque outlasts its step; more than usual jitter


class TrialReference:
    """A trial's motion, for the servo to follow. The joints that do not learn stay at home."""

    def __init__(self, whole: WholeArm, trial: Trials, dt: float) -> None:
        q, dq = np.split(trial.x_ref[0], 2, axis=1)
        self.table = np.zeros((len(q), 3, whole.robot.n))
        self.table[:, 0] = whole.home
        self.table[..., : q.shape[1]] = np.stack([q, dq, np.gradient(dq, dt, axis=0)], axis=1)
        self.arm, self.dt = whole.arm, dt
        self.duration, self.end = dt * (len(q) - 1), self.table[-1, 0]

    def at(self, time: float) -> tuple[Array, Array, Array]:
        """Position, velocity and acceleration."""
        j = min(int(time / self.dt), len(self.table) - 2)
        q, dq, ddq = self.table[j] + (time / self.dt - j) * (self.table[j + 1] - self.table[j])
        return q, dq, ddq


class Tracking:
    """Holds each step's torque for task.dt, and records the rollout as the arm felt it.

    The torque of step j acts from one latency after its state was measured. So the recorded
    x[j] is the state at that later moment, and the feedback is given a prediction of it.
    """

    def __init__(self, problem: Problem, trial: Trials, period: float, latency: float) -> None:
        self.problem, self.trial, self.steps = problem, trial, trial.u_ff.shape[1]
        self.period, self.latency = period, latency
        self.grid = problem.dt * np.arange(self.steps + 1)
        # Braking that acts a moment early, through jitter, would show in the final velocity.
        self.overtime = min(period + latency / 4, LONGEST_OVERTIME)
        self.step = -1
        self.error = np.zeros(2 * problem.robot.n)  # from the reference, as predicted at this step
        self.cause, self.culprit = Cause.NONE, 0  # why it was aborted, and by which joint
        self.wanted = np.zeros(problem.robot.m)
        self.guarded = np.zeros((1, self.steps), bool)
        self.samples: list[tuple[float, Array, Array]] = []
        self.ages: list[float] = []  # of each sample's state, when its command had left

    def torque(self, time: float, x: Array) -> Array | None:
        """What the policy asks for, `time` after the start; None once it is over."""
        step = self._step_at(time)
        if step > self.step:
            self.step = step
            if step < self.steps:
                self.error = self._predicted_error(time, x)
                asked = feedback(self.trial, step, self.trial.x_ref[:, step] + self.error)[0]
                last = self.samples[-1][2] if self.samples else self.wanted
                self.wanted = rate_limited(self.problem, asked, last)
        return self.wanted if time + self.period / 2 < self.grid[-1] + self.overtime else None

    def record(self, time: float, x: Array, torque: Array, guarded: bool) -> None:
        self.samples.append((time, x, torque))
        if guarded and (step := self._step_at(time)) < self.steps:
            self.guarded[0, step] = True

    def lateness(self) -> Array:
        """How much later than usual each command left."""
        times = np.array([sample[0] for sample in self.samples])
        if len(self.ages) == len(times) > 1:
            return lateness(times, np.array(self.ages))
        return np.zeros_like(times)

    def rollouts(self, velocity_lag: float, *, spoiled: bool) -> Rollouts:
        """`velocity_lag` is that of our own estimates. A driver's filter stays in the record."""
        problem, n = self.problem, self.problem.robot.n
        times, x, torques = map(np.array, zip(*self.samples, strict=True))
        felt = self.grid + self.latency
        q = resampled(times, x[:, :n], felt)
        dq = resampled(times, x[:, n:], felt + velocity_lag)
        u = mean_torques(times + self.lateness(), torques, self.grid)
        rollouts = score(problem, np.hstack([q, dq])[None], u[None], self.guarded)
        passed = self.cause is Cause.LIMIT or problem.robot.limits.passed(x).any()
        return replace(
            rollouts,
            violated=rollouts.violated | passed,
            spoiled=np.array([spoiled]),
            latency=np.array([self.latency]),
            cause=np.array([self.cause]),
            culprit=np.array([self.culprit]),
        )

    def _step_at(self, time: float) -> int:
        return int((time + self.period / 2) / self.problem.dt)

    def _predicted_error(self, time: float, x: Array) -> Array:
        """The error from the reference when this torque will act, if its rate stays the same."""
        n, dt, x_ref = self.problem.robot.n, self.problem.dt, self.trial.x_ref[0]
        place = max(time - self.latency, 0) / dt  # in steps along the reference
        j = min(int(place), self.steps - 1)
        fraction, change = place - j, x_ref[j + 1] - x_ref[j]
        reference = x_ref[j] + fraction * change
        reference[:n] -= dt * fraction * (1 - fraction) * change[n:] / 2  # along a parabola
        error = x - reference
        error[:n] += (self.step - place) * dt * error[n:]
        return error
