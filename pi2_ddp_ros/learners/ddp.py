"""DDP on the simulator's own model: the optimum that the learners are measured against."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..config.learner import LearnerSettings
from ..errors import SessionError
from ..model import Linearization, Motion, Sensors, TorqueHistory
from ..planning import Planner, Termination, tracking_gains
from ..planning.shortest import shortest_plan
from ..policy import Array, Policy, Rollouts, Trials
from ..problem import Problem
from ..safety.envelope import Envelope
from .learner import Learner, PlanningSettings

PERTURBATION = 1e-6  # rad, rad/s, or a share of the effort limit
THOROUGHLY = Termination(tolerance=1e-6, iterations=150)


class TrueDynamics:
    """Central differences of a batched step function."""

    def __init__(self, problem: Problem, advance: Callable[[Array, Array], Array]) -> None:
        self.robot, self.step = problem.robot, advance

    def linearize(self, motion: Motion) -> Linearization:
        robot, states = self.robot, 2 * self.robot.n
        sizes = PERTURBATION * np.r_[np.ones(states), robot.limits.effort]
        offsets = np.r_[np.zeros((1, len(sizes))), np.diag(sizes), -np.diag(sizes)]
        points = np.hstack([motion.x[:-1], motion.u])[:, None] + offsets
        flat = points.reshape(-1, len(sizes))
        reached = self.step(flat[:, :states], flat[:, states:]).reshape(*points.shape[:2], -1)
        above, below = np.split(reached[:, 1:], 2, axis=1)
        jacobian = (above - below).transpose(0, 2, 1) / (2 * sizes)
        return Linearization(
            reached[:, 0] - motion.x[1:],
            jacobian[..., :states],
            jacobian[..., states:],
            np.zeros((len(points), states, robot.m)),
            TorqueHistory.of_last_step(robot.m),
            robot.mass_matrix(motion.x[:-1, : robot.n])[:, robot.motors],
        )


class Ddp(Learner):
    Settings = PlanningSettings
    default_rollouts = 1

    def __init__(
        self, problem: Problem, settings: LearnerSettings, advance: Callable[[Array, Array], Array]
    ) -> None:
        super().__init__(problem, settings)
        self.dynamics = TrueDynamics(problem, advance)

    @cached_property
    def policy(self) -> Policy:
        arm, task = self.problem.arm, self.problem.task
        planner = Planner(arm, self.dynamics, Envelope(arm, task.dt), termination=THOROUGHLY)
        plan = shortest_plan(arm.robot, planner.plan, task) if task.shortest else planner.plan(task)
        task = task.lasting(len(plan.motion.u))
        if not plan.sound:
            raise SessionError(plan.describe())
        exact = Sensors(noise=np.zeros(2 * arm.robot.n), lean=0.5, velocity_lag=0.0)
        gains = tracking_gains(arm, task, plan.motion, plan.model, exact, np.zeros(arm.robot.n))
        return Policy(plan.motion.x, plan.motion.u, gains)

    def ask(self, remaining: int) -> Trials:
        return Trials.checking(self.policy, self.problem.start)

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        self.converged = True
