"""From a guess that no motor could make to a motion near it that one can.

The solver's steps close all defects at once, as far as the linearised dynamics tell. Beside a joint
with no motor that asks for steps of many radians, which lose the guess. Here the defects stay, as
if each joint had a helping motor, and the price of that help rises until next to none is taken.
"""

from dataclasses import dataclass

import numpy as np

from ..model import Dynamics, Linearization, Motion
from ..policy import Array
from ..robot.arm import Arm
from ..task.task import Task
from .constraints import Candidate, Slack
from .objective import Objective
from .riccati import riccati
from .subproblem import Subproblem

PRICES = (10.0, 100.0, 1e3, 1e4)  # of the help, in turn, relative to that of a motor's effort
ITERATIONS = 10  # at each price
TOLERANCE = 0.02  # the share of the objective that is not worth another of them
STEP_SIZES = (1.0, 0.5, 0.2, 0.05)
POSITION_PRICE = 100.0  # of a jump in position, relative to the change of velocity that makes it up


def relaxed(arm: Arm, dynamics: Dynamics, task: Task, guess: Motion) -> Motion:
    """A motion of little cost and small defects. It may pass any limit."""
    motion, model = guess, dynamics.linearize(guess)
    objective = Objective(arm, task, guess, model.inertia, weight=0.0)
    metric = _defect_metric(arm, task)
    for price in PRICES:
        motion, model = Relaxation(dynamics, objective, price * metric).solve(motion, model)
    return motion


def _defect_metric(arm: Arm, task: Task) -> Array:
    """Weights (2n, 2n) that price a defect as a motor's impulse of the same kinetic energy."""
    robot = arm.robot
    inertia = robot.mass_matrix(task.path()).mean(axis=0)
    mobility = np.diag(np.linalg.inv(inertia))[robot.motors]
    per_acceleration = np.mean(task.cost.effort / mobility) * inertia
    return np.kron(np.diag([POSITION_PRICE / task.dt**4, 1 / task.dt**2]), per_acceleration)


@dataclass(frozen=True)
class Relaxation:
    """Gauss-Newton on the cost plus d' W d / 2 for each step's defect d."""

    dynamics: Dynamics
    objective: Objective
    weights: Array  # W, (2n, 2n)

    def solve(self, motion: Motion, model: Linearization) -> tuple[Motion, Linearization]:
        value = self._value(motion, model)
        for _ in range(ITERATIONS):
            step, before = self._step(motion, model), value
            for size in STEP_SIZES:
                trial = Motion(motion.x + size * step.x, motion.u + size * step.u)
                trial_model = self.dynamics.linearize(trial)
                if (trial_value := self._value(trial, trial_model)) < value:
                    motion, model, value = trial, trial_model, trial_value
                    break
            if not before - value > TOLERANCE * size * value:
                break
        return motion, model

    def _value(self, motion: Motion, model: Linearization) -> float:
        for_help = np.sum(model.defects @ self.weights * model.defects) / 2
        return self.objective.values(motion)[1] + float(for_help)

    def _step(self, motion: Motion, model: Linearization) -> Motion:
        """Riccati's recursion, with the help as 2n further inputs behind the torques."""
        (stages, states), m = motion.x.shape, motion.u.shape[1]
        no_limits = Slack(np.zeros((stages, 0)), np.zeros((stages, 0, Candidate(motion).size)))
        problem = Subproblem.of(*self.objective.quadratic(motion, damping=0.0), model, no_limits)
        x, more = slice(1, 1 + states), (0, states)
        hessians = np.pad(problem.hessians, ((0, 0), more, more))
        transitions = np.pad(problem.transitions, ((0, 0), (0, 0), more))
        hessians[:, -states:, -states:] = self.weights
        transitions[:, x, -states:] = np.eye(states)
        solved = riccati(hessians, transitions).stages
        return Motion(solved[:, x], solved[:-1, -states - m : -states])
