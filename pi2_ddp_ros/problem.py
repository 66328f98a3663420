"""All that a learner and a controller may know of a task: nothing of the plant."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .config import Config
from .config.vectors import vector
from .costs import Cost
from .costs.effort import Effort
from .costs.joint_goal import JointGoal
from .errors import ConfigError
from .policy import Array, Policy
from .robot import Clearance, Robot, load_robot


@dataclass(frozen=True)
class Miss:
    """How far a motion is from one thing that the task asks for, in plain units."""

    name: str
    error: float
    unit: str
    tolerance: float

    @property
    def met(self) -> bool:
        return self.error <= self.tolerance


@dataclass(frozen=True)
class Problem:
    robot: Robot
    cost: Cost
    start: Array  # (2n,)
    goal: Array  # (2n,) a state that meets the goal
    dt: float
    steps: int
    clearances: tuple[Clearance, ...] = ()
    first_path: Array | None = None  # (N+1, n) positions that the first rollout follows
    first_policy: Policy | None = None  # an earlier policy to start from
    motors_carry_gravity: bool = False  # the effort limit applies to u + g(q)
    torque_rate: Array | None = None  # (m,) N·m/s
    hardware: bool = False  # explore gently

    @classmethod
    def from_config(cls, config: Config) -> Problem:
        """Raise one ConfigError for all that does not fit the robot."""
        try:
            robot = load_robot(config.robot, config.path.parent)
            n, m, steps = robot.n, robot.m, config.task.steps
            start = np.r_[vector("task.start", config.task.start, n), np.zeros(n)]
            goal = np.r_[vector("task.goal", config.task.goal, n), np.zeros(n)]
            running, final = np.zeros((2, steps + 1, 2 * n))
            running[:-1] = vector("cost.state", config.cost.state, 2 * n)
            final[-1] = vector("cost.terminal", config.cost.terminal, 2 * n)
            effort = vector("cost.effort", config.cost.effort, m)
            rate = config.control.torque_rate_limit
            if rate is not None:
                torque_rate = vector("control.torque_rate", rate, m) * robot.limits.effort
        except ConfigError as error:
            raise ConfigError(*error.problems, source=str(config.path)) from None
        terms = {
            "terminal": JointGoal(goal, final),
            "state": JointGoal(goal, running),
            "effort": Effort(effort),
        }
        return cls(
            robot,
            Cost(terms, effort),
            start,
            goal,
            config.task.dt,
            steps,
            motors_carry_gravity=config.control.motors_carry_gravity,
            torque_rate=None if rate is None else torque_rate,
            hardware=config.control.driver,
        )

    def torque_bounds(self, q: Array) -> tuple[Array, Array]:
        """The least and the greatest u at positions (..., n); they broadcast to (..., m)."""
        effort = self.robot.limits.effort
        if not self.motors_carry_gravity:
            return -effort, effort
        load = self.robot.gravity(q)[..., self.robot.motors]
        return -effort - load, effort - load

    def misses(self, x: Array) -> list[Miss]:
        """How far one motion (N+1, 2n) is from each thing asked for; the goal comes first."""
        position, velocity = np.split(np.abs(x[-1] - self.goal), 2)
        return [
            Miss("final position", float(position.max()), "rad", 0.01),
            Miss("final velocity", float(velocity.max()), "rad/s", 0.1),
        ]
