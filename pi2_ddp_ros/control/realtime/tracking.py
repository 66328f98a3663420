"""One rollout on an arm that runs on its own clock, and answers late."""

from dataclasses import replace

import numpy as np

from ...policy import Array, Rollouts, Trials
from ...problem import Problem
from ..execution import feedback, rate_limited, score
from .latency import impulses, lateness, resampled

LONGEST_OVERTIME = 0.005  # s for which the last torque outlasts its step; more than usual jitter


class Tracking:
    """Holds each step's torque for task.dt, and records the rollout as the arm felt it.

    The torque of step j acts from one latency after its state was measured. So the recorded
    x[j] is the state at that later moment, and the feedback is given a prediction of it.
    """

    def __init__(self, problem: Problem, trial: Trials, period: float, latency: float) -> None:
        self.problem, self.trial = problem, trial
        self.period, self.latency = period, latency
        self.grid = problem.dt * np.arange(problem.steps + 1)
        # Braking that acts a moment early, through jitter, would show in the final velocity.
        self.overtime = min(period + latency / 4, LONGEST_OVERTIME)
        self.step = -1
        self.wanted = np.zeros(problem.robot.m)
        self.guarded = np.zeros((1, problem.steps), bool)
        self.samples: list[tuple[float, Array, Array]] = []
        self.ages: list[float] = []  # of each sample's state, when its command had left

    def torque(self, time: float, x: Array) -> Array | None:
        """What the policy asks for, `time` after the start; None once it is over."""
        step = int((time + self.period / 2) / self.problem.dt)
        if step > self.step:
            self.step = step
            if step < self.problem.steps:
                asked = feedback(self.trial, step, self._predicted(time, x)[None])[0]
                last = self.samples[-1][2] if self.samples else self.wanted
                self.wanted = rate_limited(self.problem, asked, last)
        return self.wanted if time + self.period / 2 < self.grid[-1] + self.overtime else None

    def record(self, time: float, x: Array, torque: Array, guarded: bool) -> None:
        self.samples.append((time, x, torque))
        if guarded and self.step < self.problem.steps:
            self.guarded[0, self.step] = True

    def lateness(self) -> Array:
        """How much later than usual each command left."""
        times = np.array([sample[0] for sample in self.samples])
        if len(self.ages) == len(times) > 1:
            return lateness(times, np.array(self.ages))
        return np.zeros_like(times)

    def rollouts(self, velocity_lag: float, *, spoiled: bool) -> Rollouts:
        """The samples must go on for a latency past the last step."""
        problem, n = self.problem, self.problem.robot.n
        times, x, torques = map(np.array, zip(*self.samples, strict=True))
        felt = self.grid + self.latency
        q = resampled(times, x[:, :n], felt - velocity_lag)
        dq = resampled(times, x[:, n:], felt)
        sent = times + self.lateness()
        u = np.diff(impulses(sent, torques, self.grid), axis=0) / problem.dt
        rollouts = score(problem, np.hstack([q, dq])[None], u[None], self.guarded)
        return replace(
            rollouts,
            violated=rollouts.violated | problem.robot.limits.passed(x).any(),
            spoiled=np.array([spoiled]),
            latency=np.array([self.latency]),
        )

    def _predicted(self, time: float, x: Array) -> Array:
        """The state when this torque will act, if it keeps its present error from the reference."""
        n, dt, x_ref = self.problem.robot.n, self.problem.dt, self.trial.x_ref[0]
        place = max(time - self.latency, 0) / dt  # in steps along the reference
        j = min(int(place), self.problem.steps - 1)
        fraction, change = place - j, x_ref[j + 1] - x_ref[j]
        reference = x_ref[j] + fraction * change
        reference[:n] -= dt * fraction * (1 - fraction) * change[n:] / 2  # along a parabola
        error = x - reference
        error[:n] += (self.step - place) * dt * error[n:]
        return x_ref[self.step] + error
