"""Executing trials in this process: on the built-in simulator, or on a user's plant."""

from collections.abc import Callable
from functools import partial

from ..config import Config
from ..config.error_list import shown
from ..control.execution import execute
from ..errors import ConfigError
from ..plants import Plant, Simulator, SinglePlant
from ..policy import Rollouts, Trials
from ..problem import Problem

# Runs trials, given the number of the first rollout. A spoiled rollout ends the batch early.
Executor = Callable[[Trials, int], Rollouts]


def check_plant(plant: Plant | None) -> None:
    methods = (callable(getattr(plant, name, None)) for name in ("reset", "step"))
    if plant is not None and (isinstance(plant, type) or not all(methods)):
        raise ConfigError(
            f"plant: expected an object with reset(state) and step(torque), found {shown(plant)}"
        )


def local_executor(config: Config, problem: Problem, plant: Plant | None) -> Executor:
    if plant is not None:
        return partial(execute, problem, SinglePlant(plant, 2 * problem.robot.n))
    require_lockstep(config)
    return partial(execute, problem, Simulator(problem.robot, config))


def require_lockstep(config: Config) -> None:
    if config.own_clock:
        raise ConfigError(
            "control.driver and sim.real_time need ROS: leave out --no-ros, or set them to false",
            source=str(config.path),
        )
