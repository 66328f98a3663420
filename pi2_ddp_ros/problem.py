"""All that a learner and a controller may know of a task: nothing of the plant."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from .config import Config
from .config.adjusted import adjusted_settings
from .config.error_list import ErrorList, follows_from, overlaps, shown
from .costs import Cost, Miss
from .costs.obstacle import obstacle_shapes
from .costs.outcome import Awaited
from .errors import BadInput, ConfigError
from .policy import Array, Trials
from .robot import Robot
from .robot.arm import Arm
from .robot.collision.shapes import Shape
from .robot.description import Description
from .robot.interface import Interface
from .robot.kinematics import Kinematics
from .task.moves import Move, read_moves
from .task.outcome import check_outcome
from .task.reading import read_task
from .task.request import requested_task
from .task.simulation import check_simulation
from .task.task import Task

__all__ = ["Miss", "Problem"]

CACHED_TASKS = 16  # those of the last few rollouts, and of the tries between them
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
    moves: tuple[Move, ...] = ()  # several in a sequence; `task` is that of the first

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
            check_outcome(config, errors)
            if config.task.is_skill:
                arm, moves, cautions = read_moves(config, arm, errors)
                task = moves[0].task
            else:
                arm, task, cautions = read_task(config, arm, errors)
                moves = [Move(config, task)]
            problem = cls(arm, task, (*arm.cautions, *cautions), tuple(moves))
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
    def outcome(self) -> Awaited | None:
        """The term whose value is measured after each rollout, if there is one."""
        return next((t for t in self.cost.terms.values() if isinstance(t, Awaited)), None)

    @property
    def measured(self) -> bool:
        """Whether a measurement adds to the cost of each rollout."""
        return self.outcome is not None

    def lasting(self, steps: int) -> Problem:
        """With a task of just so many steps; see `Task.lasting`."""
        return replace(self, task=self.task.lasting(steps))

    def move(self, name: str) -> Move:
        """Raise a ConfigError if there is none. That of a task without a sequence has no name."""
        for move in self.moves:
            if move.name == name:
                return move
        names = ", ".join(move.name for move in self.moves)
        expected = f"one of {names}" if names else "none, since there is no task.sequence"
        raise ConfigError.at("move", f"expected {expected}; found {shown(name or None)}")

    def asked_by(self, trials: Trials) -> Problem:
        """With the task that these trials were planned for, if they say that it is another."""
        if trials.adjusted is not None:
            return self.adjusted(trials.adjusted[0])
        if (request := trials.request) is None:
            return self
        task = requested_task(self.move(request.move), request, self.arm, trials.x_ref[0])
        return replace(self, task=task)

    def adjusted(self, values: Array | None) -> Problem:
        """With these numbers in the settings that an outcome's `adjust` names.

        Raise a ConfigError if the arm cannot reach what they ask for.
        """
        return self if values is None else self._adjusted(tuple(values.tolist()))

    @cached_property
    def _adjusted(self) -> Callable[[tuple[float, ...]], Problem]:
        @lru_cache(CACHED_TASKS)
        def build(values: tuple[float, ...]) -> Problem:
            config = self.moves[0].config
            if not (changes := adjusted_settings(config.settings(), values)):
                return self
            # The arm stays the one that the controller guards.
            task = Problem.from_config(config.override(changes), arm=self.arm).task
            return replace(self, task=replace(task, first_policy=None))

        return build

    def for_controller(self, config: Config) -> Problem:
        """What executing needs. Where goals vary, that is any motion which keeps the limits."""
        opened = config.task.is_skill or config.control.any_start
        return replace(self, task=self.task.opened()) if opened else self

    def starting(self, start: Array, steps: int) -> Problem:
        """For a trial from this state (2n,), if the task leaves that open."""
        if not self.task.any_start:
            return self
        at_rest = np.r_[start[: self.robot.n], np.zeros(self.robot.n)]
        return replace(self, task=replace(self.task, start=at_rest, steps=steps))

    def misses(self, x: Array) -> list[Miss]:
        """How far one motion (N+1, 2n) is from each thing asked for; the goal comes first."""
        if self._goal_is_a_means:
            terms = self.cost.terms.items()
            return [miss for name, term in terms if name != "terminal" for miss in term.misses(x)]
        return self.cost.misses(x)

    @property
    def _goal_is_a_means(self) -> bool:
        """Whether an outcome moves it, and nobody has asked for it to be met closely."""
        adjust = self.outcome.adjust if self.outcome else ()
        moves_it = any(name.startswith("task.") for name in adjust)
        return moves_it and self.moves[0].config.task.tolerance is None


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
