"""All that a learner and a controller may know of a task: nothing of the plant."""

from __future__ import annotations

from dataclasses import astuple, dataclass, replace

import numpy as np

from .config import Config
from .config.error_list import ErrorList, follows_from, overlaps
from .costs import Cost, Miss
from .costs.measured import Unknown
from .costs.obstacle import obstacle_shapes
from .errors import BadInput, ConfigError
from .policy import Array
from .robot import Robot
from .robot.arm import Arm
from .robot.collision.shapes import Shape
from .robot.description import Description
from .robot.interface import Interface
from .robot.kinematics import Kinematics
from .task.reading import read_task
from .task.simulation import check_simulation
from .task.task import Task

__all__ = ["Miss", "Problem"]

# They say which joints there are, so without them nothing else can be checked.
JOINT_SETTINGS = (
    "robot.urdf",
    "robot.xacro_arguments",
    "robot.joint_limits",
    "robot.joints",
    "robot.passive",
)


@dataclass(frozen=True)
class Problem:
    """An arm and a task, with the parts of each that most callers need."""

    arm: Arm
    task: Task
    cautions: tuple[str, ...] = ()  # to tell before the arm moves

    @classmethod
    def from_config(
        cls, config: Config, *, arm: Arm | None = None, simulated: bool = False
    ) -> Problem:
        """Raise one ConfigError for all that does not fit the robot.

        Given the `arm` of a config that differs only in its task, it is not built again.
        If the task is to be `simulated`, the `sim.*` settings must fit too.
        """
        errors = ErrorList()
        with errors.caught():
            arm = _build_arm(config, errors) if arm is None else _reuse_arm(config, arm)
            arm = replace(arm, interface=Interface.read(config, arm.robot, errors))
            arm, task, cautions = read_task(config, arm, errors)
            problem = cls(arm, task, (*arm.cautions, *cautions))
            if simulated:
                check_simulation(config, arm.robot, task, errors)
        errors.raise_any(str(config.path))
        return problem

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

    def lasting(self, steps: int) -> Problem:
        """With a task of just so many steps; see `Task.lasting`."""
        return replace(self, task=self.task.lasting(steps))

    def misses(self, x: Array) -> list[Miss]:
        """How far one motion (N+1, 2n) is from each thing asked for; the goal comes first."""
        return self.cost.misses(x)


def _build_arm(config: Config, errors: ErrorList) -> Arm:
    description = Description.read(config.robot, config.path.parent)
    return Arm.build(description, config.robot, errors, obstacle_shapes(config.terms))


def _reuse_arm(config: Config, arm: Arm) -> Arm:
    listed = obstacle_shapes(config.terms)
    if config.robot != arm.settings:
        raise ConfigError.at("robot", "expected the settings with which the arm was built")
    if len(listed) != len(arm.obstacles) or not all(map(_same_shape, listed, arm.obstacles)):
        raise ConfigError.at("terms", "expected the obstacles with which the arm was built")
    return arm.nominal()


def _same_shape(a: Shape, b: Shape) -> bool:
    return type(a) is type(b) and all(map(np.array_equal, astuple(a), astuple(b)))


def misfits(config: Config, unread: set[str]) -> list[BadInput]:
    """What does not fit the robot, in a config whose `unread` settings have stand-ins."""
    if any(overlaps(name, unread) for name in JOINT_SETTINGS):
        return []
    try:
        Problem.from_config(config, simulated=not config.control.driver)
    except ConfigError as raised:
        return [error for error in raised.errors if not follows_from(error, unread)]
    return []
