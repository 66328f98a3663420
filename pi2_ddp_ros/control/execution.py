"""Running sampled policies step by step, the same with and without ROS."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import SessionError
from ..plants import BatchPlant
from ..policy import Array, Rollouts, Trials
from ..problem import Problem
from ..safety.guard import Guard
from ..safety.violations import accelerated_too_hard, passed_at_samples
from .feedback import feedback, rate_limited
from .following import Following
from .supervised import CommissioningExecution, PolicyExecution, SupervisedExecution
from .touching import Touching


def score(problem: Problem, x: Array, u: Array, guarded: Array) -> Rollouts:
    """Cost and check the recorded motions."""
    violated = passed_at_samples(problem.arm, x)
    violated |= [accelerated_too_hard(problem.robot.limits, each, problem.dt) for each in x]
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
        if j == self.trials.u_ff.shape[1]:
            return None
        last = self.u[:, j - 1] if j else np.zeros(self.problem.robot.m)
        wanted = rate_limited(self.problem, feedback(self.trials, j, x), last)
        self.u[:, j], self.guarded[:, j] = self.guard.filter(x, wanted)
        self.step += 1
        return self.u[:, j]

    def rollouts(self) -> Rollouts:
        return score(self.problem, self.x, self.u, self.guarded)


def begin(problem: Problem, trials: Trials) -> Execution | SupervisedExecution | Following:
    """The execution that these trials call for. A supervised one takes a single trial."""
    if problem.task.touches:
        return Touching(problem, trials)
    if problem.arm.interface.has_servo:
        return Following(problem, trials)
    if trials.commissioning:
        return CommissioningExecution(problem, trials)
    if trials.response:
        return PolicyExecution(problem, trials, trials.response)
    return Execution(problem, trials)


def execute(problem: Problem, plant: BatchPlant, trials: Trials, first_rollout: int) -> Rollouts:
    """Run the trials on a plant in this process. An aborted rollout is the last."""
    problem, done = problem.asked_by(trials), []
    supervised = trials.commissioning or trials.response or problem.arm.interface.has_servo
    capacity = 1 if supervised else plant.capacity
    for first in range(0, len(trials), capacity):
        execution = begin(problem, trials[first : first + capacity])
        x = plant.reset(execution.trials.start, first_rollout + first)
        while (command := execution.command(x)) is not None:
            x = plant.step(command)
            if isinstance(execution, Touching):
                execution.feel(plant.force())
        outcome = _outcome(problem, plant, execution)  # at once: it may let go of a ball
        done.append(replace(execution.rollouts(), outcome=outcome))
        if done[-1].spoiled.any():
            break
    return Rollouts.join(done)


def _outcome(problem: Problem, plant: BatchPlant, execution: Any) -> Array | None:
    """Of a batch of one, if the plant tells it. Nothing comes of commissioning, or of an abort."""
    if not ((term := problem.outcome) and getattr(plant, "has_outcome", False)):
        return None
    completed = not (execution.trials.commissioning or getattr(execution, "cause", 0))
    answer = plant.outcome() if completed else None
    try:
        return term.read(answer)[None]
    except ValueError as error:
        raise SessionError(f"the plant's outcome(): {error}") from None
