"""All that a learner and a controller may know of a task: nothing of the plant."""

from __future__ import annotations

from dataclasses import dataclass

from .config import Config
from .config.error_list import ErrorList
from .config.vectors import vector
from .costs import Cost, Miss
from .costs.measured import Unknown
from .errors import ConfigError
from .policy import Array
from .robot import Robot
from .robot.arm import Arm, Interface
from .robot.description import Description
from .robot.kinematics import Kinematics
from .robot.roles import held_positions
from .task.reading import TaskReader
from .task.task import Task

__all__ = ["Miss", "Problem"]

# A problem that speaks of a key may be untrue if one of its settings could not be read.
DEPENDS = {
    "task.start": {"task.tool_start", "task.demonstration", "task.policy"},
    "task.goal": {"task.tool_goal", "task.demonstration"},
    "task.policy": {"task.dt", "task.steps", "task.duration"},
    "the task's": {"task.dt", "task.steps", "task.duration", "task.demonstration"},
    "out of reach": {"robot.tool", "robot.tool_offset"},
}


@dataclass(frozen=True)
class Problem:
    """An arm and a task, with the parts of each that most callers need."""

    arm: Arm
    task: Task
    cautions: tuple[str, ...] = ()  # to tell before the arm moves

    @classmethod
    def from_config(cls, config: Config) -> Problem:
        """Raise one ConfigError for all that does not fit the robot."""
        problems, torque_rate = ErrorList(), None
        with problems.caught():
            description = Description.read(config.robot, config.path.parent)
            task = TaskReader(config, description, problems)
            with problems.caught():
                if (rate := config.control.torque_rate_limit) is not None:
                    shares = vector("control.torque_rate", rate, task.robot.m)
                    torque_rate = shares * task.robot.limits.effort
            cost = task.cost()
        problems.raise_any(str(config.path))
        control = config.control
        arm = Arm(
            task.robot,
            task.kinematics,
            tuple(task.workspace.clearances),
            Interface(control.motors_carry_gravity, torque_rate, control.driver),
            description,
            held_positions(description, config.robot),
            tuple(gaps.shape for gaps in task.obstacles),
        )
        path = None if task.is_straight else task.path
        timing = config.task.dt, task.scene.steps
        asked = Task(task.start, task.goal, cost, *timing, path, task.beginning.policy)
        return cls(arm, asked, tuple(task.route.cautions))

    @property
    def robot(self) -> Robot:
        return self.arm.robot

    @property
    def kinematics(self) -> Kinematics:
        return self.arm.kinematics

    @property
    def start(self) -> Array:
        return self.task.start

    @property
    def goal(self) -> Array:
        return self.task.goal

    @property
    def cost(self) -> Cost:
        return self.task.cost

    @property
    def dt(self) -> float:
        return self.task.dt

    @property
    def steps(self) -> int:
        return self.task.steps

    @property
    def measured(self) -> bool:
        """Whether another node adds to the cost of each rollout."""
        return any(isinstance(term, Unknown) for term in self.cost.terms.values())

    def misses(self, x: Array) -> list[Miss]:
        """How far one motion (N+1, 2n) is from each thing asked for; the goal comes first."""
        return self.cost.total.misses(x)


def further_problems(config: Config, doubtful: set[str]) -> list[str]:
    """What does not fit the robot, in a config whose `doubtful` settings could not be read."""
    if doubtful & {"robot", "robot.urdf", "robot.xacro_arguments", "robot.joints", "robot.passive"}:
        return []
    try:
        Problem.from_config(config)
    except ConfigError as error:
        unsure = doubtful | {words for words, settings in DEPENDS.items() if settings & doubtful}
        return [p for p in error.problems if not any(name in p for name in unsure)]
    return []
