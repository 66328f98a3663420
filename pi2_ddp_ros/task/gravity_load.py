"""Whether the motors can hold the arm up where a task has it stand still."""

import numpy as np

from ..config.error_list import ErrorList
from ..policy import Array
from ..robot import Robot
from ..robot.arm import Arm


def overloads(robot: Robot, postures: dict[str, Array]) -> list[str]:
    """A sentence for each motor whose limit is below its gravity load at one of the postures."""
    loads = np.abs(robot.gravity(np.array(list(postures.values()))))[:, robot.motors]
    sentences = []
    for motor, limit, of_motor in zip(robot.motors, robot.limits.effort, loads.T, strict=True):
        if of_motor.max() > limit:
            where = list(postures)[of_motor.argmax()]
            sentences.append(
                f"{robot.joint_names[motor]} needs an effort of {of_motor.max():.3g} to hold the "
                f"arm up at the {where}, and its limit is {limit:g}"
            )
    return sentences


def check_gravity_load(arm: Arm, start: Array, goal: Array, errors: ErrorList) -> list[str]:
    """Refuse an arm that would sag. Return cautions instead, if gravity is not the motors' job."""
    states = {"start": start, "goal": goal}
    n = arm.robot.n
    at_rest = {name: x[:n] for name, x in states.items() if not x[n:].any()}
    advice = "check the limit and the URDF's masses"
    sentences = overloads(arm.robot, at_rest)
    if not arm.interface.motors_carry_gravity:
        return [
            f"robot.effort_limit: {sentence}. This runs only because without control.gravity the "
            f"limit leaves gravity out; {advice}."
            for sentence in sentences
        ]
    for sentence in sentences:
        errors.add("robot.effort_limit", f"{sentence}; {advice}", depends_on=("task", "robot"))
    return []
