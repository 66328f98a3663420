"""What a session may start from, and the number of steps that follows from it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..config import Config
from ..config.error_list import ErrorList
from ..config.files import locate
from ..config.task import MAX_STEPS, TIMING
from ..errors import ConfigError
from ..policy import Array, Policy
from ..policy_file import load_policy
from ..robot.kinematics import Kinematics
from .demonstration import Demonstration

DEFAULT_STEPS = 50
# A session that seeks the shortest motion begins with one that is long enough to commission an arm.
FIRST_DURATION, LEAST_FIRST_STEPS = 1.0, 10  # s, and steps
TERM_TIMES = ("time", "times", "begin", "end")  # the settings by which a term names a time
ROUNDING = 1e-3  # of a step, by which a time may miss a whole number of them


@dataclass(frozen=True)
class InitialGuess:
    steps: int  # of the whole rollout
    hold: int  # of those, at the goal
    demonstration: Demonstration | None  # or the track
    policy: Policy | None

    @classmethod
    def read(cls, config: Config, kinematics: Kinematics, errors: ErrorList) -> InitialGuess:
        task, folder, robot = config.task, config.path.parent, kinematics.robot
        demonstration = policy = None
        steps, hold = task.steps, math.ceil(min(task.hold / task.dt, MAX_STEPS) - ROUNDING)
        if task.demonstration and task.policy:
            errors.add("task.policy", "expected this or task.demonstration, found both")
        if task.shortest and task.steps:
            errors.add("task.duration", f"is shortest, but task.steps is {task.steps}; give one")
        if isinstance(task.duration, float):
            with errors.caught("task.duration", depends_on=TIMING):
                steps = steps_in(task.duration, task.dt)
                if task.steps not in (None, steps):
                    raise ConfigError(f"is {steps} steps, but task.steps is {task.steps}; give one")
        recorded = kinematics, task.demonstration_topic, config.robot.recorded_as
        if task.demonstration:
            with errors.caught("task.demonstration", about=task.demonstration, depends_on=TIMING):
                path = locate(task.demonstration, folder)
                asked = steps or (_first_steps(config) if task.shortest else None)
                duration = asked * task.dt if asked else None
                demonstration = Demonstration.read(path, *recorded, duration)
                steps = steps or steps_in(demonstration.times[-1], task.dt)
        if task.track:
            with errors.caught("task.track", about=task.track, depends_on=TIMING):
                demonstration = Demonstration.read(locate(task.track, folder), *recorded)
                steps = steps_in(demonstration.times[-1] + (1 - 2 * ROUNDING) * task.dt, task.dt)
        if task.policy:
            with errors.caught("task.policy", about=task.policy, depends_on=TIMING):
                saved = load_policy(locate(task.policy, folder))
                steps = steps or max(len(saved.policy.u_ff) - hold, 2)
                motors = tuple(robot.joint_names[i] for i in robot.motors)
                if saved.joint_names == robot.joint_names and saved.motor_names != motors:
                    raise ConfigError(f"expected the motors {motors}, found {saved.motor_names}")
                policy = saved.fitting(
                    robot.joint_names, task.dt, steps + hold, config.control.interface
                )
        steps = steps or (_first_steps(config) if task.shortest else DEFAULT_STEPS)
        if steps + hold > MAX_STEPS:
            most = (MAX_STEPS - steps) * task.dt
            reason = (
                f"expected at most {most:g} s ({MAX_STEPS} steps in all), found {task.hold:g} s"
            )
            errors.add("task.hold", reason, TIMING)
            hold = 0
        return cls(steps + hold, hold, demonstration, policy)

    def end(self, index: int) -> Array | None:
        """The demonstration's first (0) or last (-1) positions."""
        return self.demonstration.positions[index] if self.demonstration else None


def _first_steps(config: Config) -> int:
    """Of a task whose duration is yet to be found: room for each of its terms."""
    named = [getattr(term, name, None) for term in config.terms.values() for name in TERM_TIMES]
    latest = max((np.max(time) for time in named if time), default=0.0)
    steps = min((latest + FIRST_DURATION) / config.task.dt, MAX_STEPS)
    return max(math.ceil(steps - ROUNDING), LEAST_FIRST_STEPS + len(config.terms))


def steps_in(duration: float, dt: float) -> int:
    steps = duration / dt + ROUNDING
    if not 2 <= steps < MAX_STEPS + 1:
        raise ConfigError(
            f"expected {2 * dt:g} to {MAX_STEPS * dt:g} s (2 to {MAX_STEPS} steps of task.dt), "
            f"found {duration:g} s"
        )
    return int(steps)
