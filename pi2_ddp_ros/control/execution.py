"""Running sampled policies step by step, the same with and without ROS."""

import numpy as np

from ..plants import BatchPlant
from ..policy import Array, Rollouts, Trials
from ..problem import Problem
from ..safety.guard import Guard


def feedback(trials: Trials, step: int, x: Array) -> Array:
    """The torques (K, m) that the policies ask for at states (K, 2n), before any limit."""
    error = x - trials.x_ref[:, step]
    return trials.u_ff[:, step] + (trials.gains[:, step] * error[:, None, :]).sum(axis=-1)


def rate_limited(problem: Problem, wanted: Array, last: Array) -> Array:
    """The torques nearest those wanted that the rate limit allows, one step after `last`."""
    if problem.arm.interface.torque_rate is None:
        return wanted
    change = problem.arm.interface.torque_rate * problem.dt
    return np.clip(wanted, last - change, last + change)


def score(problem: Problem, x: Array, u: Array, guarded: Array) -> Rollouts:
    """Cost and check the recorded motions."""
    violated = np.asarray(problem.robot.limits.passed(x).any(axis=-1))
    for clearance in problem.arm.clearances:
        violated |= (clearance.distances(x[..., : problem.robot.n]) < 0).any(axis=(-1, -2))
    costs = problem.cost.step_costs(x, u)
    return Rollouts(x, u, costs, guarded, violated, np.zeros(len(x), bool), np.zeros(len(x)))


class Execution:
    """A batch of rollouts in lockstep: give it each measured state, and apply what it returns."""

    def __init__(self, problem: Problem, trials: Trials) -> None:
        self.problem, self.trials = problem, trials
        self.guard = Guard(problem.arm, problem.dt)
        self.x = np.empty(trials.x_ref.shape)
        self.u = np.empty(trials.u_ff.shape)
        self.guarded = np.empty(self.u.shape[:2], bool)
        self.step = 0

    def command(self, x: Array) -> Array | None:
        """Record the states (K, 2n); return the next torques, or None after the last step."""
        j = self.step
        self.x[:, j] = x
        if j == self.problem.steps:
            return None
        last = self.u[:, j - 1] if j else np.zeros(self.problem.robot.m)
        wanted = rate_limited(self.problem, feedback(self.trials, j, x), last)
        self.u[:, j], self.guarded[:, j] = self.guard.filter(x, wanted)
        self.step += 1
        return self.u[:, j]

    def rollouts(self) -> Rollouts:
        return score(self.problem, self.x, self.u, self.guarded)


def execute(problem: Problem, plant: BatchPlant, trials: Trials, first_rollout: int) -> Rollouts:
    """Run the trials on a plant in this process."""
    done = []
    for first in range(0, len(trials), plant.capacity):
        execution = Execution(problem, trials[first : first + plant.capacity])
        x = plant.reset(execution.trials.start, first_rollout + first)
        while (u := execution.command(x)) is not None:
            x = plant.step(u)
        done.append(execution.rollouts())
    return Rollouts.join(done)
