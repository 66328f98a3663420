"""Executing trials in this process: on the built-in simulator, or on a user's plant."""

from functools import partial

from ..config import Config
from ..config.error_list import shown
from ..control.execution import execute
from ..errors import ConfigError
from ..plants import Plant, ServoPlant, SinglePlant, make_simulator
from ..problem import Problem
from .chaining import Chain, Executor, calling, plant_caller, require_methods

__all__ = ["Executor", "check_plant", "local_executor", "require_lockstep"]


def check_plant(plant: Plant | ServoPlant | None, config: Config) -> None:
    interface = config.control.interface
    stepping = "step(torque)" if interface == "torque" else "follow(position, velocity, torque)"
    if plant is None:
        return
    methods = (getattr(plant, name, None) for name in ("reset", stepping.partition("(")[0]))
    if isinstance(plant, type) or not all(map(callable, methods)):
        raise ConfigError(
            f"plant: expected an object with reset(state) and {stepping}, since "
            f"control.interface is {interface}; found {shown(plant)}"
        )
    require_methods(plant, config)
    if interface == "impedance" and None in (config.control.stiffness, config.control.damping):
        raise ConfigError(
            "control.stiffness and control.damping: expected the gains of the plant's servo, "
            "found nothing",
            source=str(config.path),
        )


def local_executor(config: Config, problem: Problem, plant: Plant | ServoPlant | None) -> Executor:
    if plant is not None:
        single = SinglePlant(plant, 2 * problem.robot.n, has_servo=problem.arm.interface.has_servo)
        call = plant_caller(plant)
        return calling(Chain(problem, single, call), call)
    require_lockstep(config)
    return partial(execute, problem, make_simulator(problem.arm, config))


def require_lockstep(config: Config) -> None:
    if config.own_clock:
        raise ConfigError(
            "control.driver and sim.real_time need ROS: leave out --no-ros, or set them to false",
            source=str(config.path),
        )
