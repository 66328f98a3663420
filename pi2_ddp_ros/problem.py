"""All that a learner and a controller may know of a task: nothing of the plant."""

from __future__ import annotations

from dataclasses import dataclass, field

from .config import Config
from .config.problems import Problems
from .config.vectors import vector
from .costs import Cost, Miss
from .costs.measured import Unknown
from .errors import ConfigError
from .policy import Array, Policy
from .robot import Clearance, Robot
from .robot.description import Description
from .robot.kinematics import Kinematics
from .robot.roles import held_positions
from .robot.shapes import Shape
from .task.reading import Task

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
    kinematics: Kinematics = field(kw_only=True)
    description: Description = field(kw_only=True)
    held: dict[str, float] = field(kw_only=True)  # where the joints that do not learn are
    obstacles: tuple[Shape, ...] = field(kw_only=True)
    cautions: tuple[str, ...] = field(kw_only=True, default=())  # to tell before the arm moves

    @classmethod
    def from_config(cls, config: Config) -> Problem:
        """Raise one ConfigError for all that does not fit the robot."""
        problems, torque_rate = Problems(), None
        with problems.caught():
            description = Description.read(config.robot, config.path.parent)
            task = Task(config, description, problems)
            with problems.caught():
                if (rate := config.control.torque_rate_limit) is not None:
                    shares = vector("control.torque_rate", rate, task.robot.m)
                    torque_rate = shares * task.robot.limits.effort
            cost = task.cost()
        problems.raise_any(str(config.path))
        return cls(
            task.robot,
            cost,
            task.start,
            task.goal,
            config.task.dt,
            task.scene.steps,
            tuple(task.workspace.clearances),
            None if task.is_straight else task.path,
            task.beginning.policy,
            config.control.motors_carry_gravity,
            torque_rate,
            config.control.driver,
            kinematics=task.kinematics,
            description=description,
            held=held_positions(description, config.robot),
            obstacles=tuple(gaps.shape for gaps in task.obstacles),
            cautions=tuple(task.route.cautions),
        )

    @property
    def measured(self) -> bool:
        """Whether another node adds to the cost of each rollout."""
        return any(isinstance(term, Unknown) for term in self.cost.terms.values())

    def torque_bounds(self, q: Array) -> tuple[Array, Array]:
        """The least and the greatest u at positions (..., n); they broadcast to (..., m)."""
        effort = self.robot.limits.effort
        if not self.motors_carry_gravity:
            return -effort, effort
        load = self.robot.gravity(q)[..., self.robot.motors]
        return -effort - load, effort - load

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
