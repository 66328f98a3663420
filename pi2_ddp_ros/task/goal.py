"""The task's goal, as targets at the step of arrival and through the hold."""

from collections.abc import Sequence

import numpy as np

from ..config import Config
from ..config.error_list import ErrorList
from ..config.vectors import vector
from ..costs import Scene
from ..costs.quantities import Directions, Joints, Position, Velocity
from ..costs.scene import joint_positions
from ..costs.target import Target
from ..policy import Array
from ..robot.kinematics import rotation

JOINT_TOLERANCE = 0.01  # rad or m, the default of task.tolerance for a goal in joint positions
TOOL_TOLERANCE = 0.001  # m, its default for the tool
GOAL_SETTINGS = ("task.goal", "task.tool_goal", "task.demonstration")  # each can give the goal


def check_kind_of_goal(config: Config, errors: ErrorList) -> None:
    """Note the settings that belong to the other kind of goal than the config's."""
    of_joints = "task.goal", "task.goal_velocity", "cost.terminal"
    of_tool = "task.tool_orientation", "task.tool_velocity", "cost.tool_terminal"
    if config.task.tool_goal:
        wrong, why = of_joints, "is for a goal in joint positions, but task.tool_goal is given"
    else:
        wrong, why = of_tool, "needs task.tool_goal, which is not given"
    given = config.settings()
    for name in wrong:
        if name in given:
            errors.add(name, why, depends_on=("task.tool_goal",))
    for name in "task.goal_velocity", "task.tool_velocity":
        if config.task.hold and np.any(given.get(name, 0)):
            errors.add("task.hold", f"expected a goal at rest, but {name} is given")


def joint_goal(
    config: Config, scene: Scene, default: Array | None, errors: ErrorList
) -> list[Target]:
    """The position and the velocity; `default` stands in for `task.goal`."""
    task, kinematics, robot = config.task, scene.kinematics, scene.robot
    q, dq = scene.start if default is None else default, np.zeros(robot.n)
    weights: Sequence[Array | None] = None, None
    with errors.caught():
        if task.goal is not None:
            q = joint_positions(kinematics, "task.goal", task.goal)
        elif default is None:
            errors.add(
                "task.goal",
                f"expected {robot.n} numbers, or task.tool_goal; found none",
                GOAL_SETTINGS,
            )
    with errors.caught():
        dq = vector("task.goal_velocity", task.goal_velocity or 0.0, robot.n)
        for name, value, limit in zip(robot.joint_names, dq, robot.limits.velocity, strict=True):
            if abs(value) > limit:
                errors.add(
                    "task.goal_velocity", f"expected {name} within ±{limit:g}, found {value:g}"
                )
    with errors.caught():
        if config.cost.terminal is not None:
            weights = np.split(vector("cost.terminal", config.cost.terminal, 2 * robot.n), 2)
    near, speed = task.tolerance or JOINT_TOLERANCE, Joints(kinematics, velocity=True)
    return [
        Target("final position", Joints(kinematics), scene.arrival, q, near, weights[0]),
        Target("final velocity", speed, scene.arrival, dq, task.speed_tolerance, weights[1]),
    ]


def tool_goal(config: Config, scene: Scene) -> list[Target]:
    """The position, the orientation if it matters, and the velocity."""
    task, kinematics, last = config.task, scene.kinematics, scene.arrival
    of_position, of_angle, of_speed = config.cost.tool_terminal or (None, None, None)
    position, near = Position(kinematics, kinematics.tool), task.tolerance or TOOL_TOLERANCE
    targets = [Target("final position", position, last, task.tool_goal or (), near, of_position)]
    if task.tool_orientation:
        axes = Directions(kinematics, kinematics.tool)
        wanted = axes.of_rotation(rotation(task.tool_orientation))
        targets += [Target("final orientation", axes, last, wanted, task.angle_tolerance, of_angle)]
    moving = any(task.tool_velocity or ())
    speed = Velocity(kinematics, kinematics.tool) if moving else Joints(kinematics, velocity=True)
    value = np.array(task.tool_velocity) if moving else np.zeros(kinematics.n)
    return [*targets, Target("final velocity", speed, last, value, task.speed_tolerance, of_speed)]


def held(goal: list[Target], scene: Scene) -> list[Target]:
    """The goal's targets again, at each step of the hold.

    They stand beside those of the arrival. Sharing one weight would make it cheap to come late.
    """
    steps = np.arange(scene.arrival, scene.steps) + 1
    return [
        Target(
            target.name.replace("final", "held"),
            target.quantity,
            steps,
            target.values[0],
            target.tolerance,
            None if target.relative else target.weights,
        )
        for target in goal
        if scene.hold
    ]
