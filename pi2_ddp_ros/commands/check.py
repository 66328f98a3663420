"""`pi2-ddp check`: test a config, and the driver that it names, without sending a command."""

from argparse import ArgumentParser, Namespace

from ..config import Config
from ..config.unused import unused_settings, warn_of_unused
from ..control.realtime.whole_arm import real_time_obstacles, require_real_time
from ..errors import ConfigError
from ..problem import Problem
from ..ros.process.network import require_rclpy
from ..session import Session
from . import add_config_arguments, load_config


def add_arguments(parser: ArgumentParser) -> None:
    add_config_arguments(parser)


def run(arguments: Namespace) -> int:
    config = load_config(arguments)
    problem = Problem.from_config(config, simulated=not config.control.driver)
    if not config.control.driver:
        require_real_time(problem, config)
        Session(config, simulated=True)  # raises whatever `learn` would
    warn_of_unused(unused_settings(config, ros=True))
    joints = ", ".join(problem.robot.joint_names)
    motion = f"a motion of {problem.steps * problem.dt:g} s"
    if problem.task.shortest:
        motion += ", and then the shortest"
    print(f"ok    {config.path.name}: {joints} learn {motion}")
    if not config.control.driver:
        print("note  this config is simulated; set control.driver to true to check a real arm")
        return 0
    require_rclpy()
    from ..ros.driver.inspection import inspect

    # Listening is harmless, so what would keep a session from starting does not prevent it.
    obstacles = [*real_time_obstacles(problem, config), *_refusals(config)]
    for obstacle in obstacles:
        print(f"FAIL  {obstacle}")
    failures = len(obstacles)
    for arm, findings in inspect(config, problem).items():
        for verdict, text in findings:
            print(f"{verdict:6}{arm and f'{arm}: '}{text}")
            failures += verdict == "FAIL"
    print(f"Not ready: {failures} failed." if failures else "Ready. Nothing was commanded.")
    return 1 if failures else 0


def _refusals(config: Config) -> tuple[str, ...]:
    """Why a session on the driver would not begin."""
    if config.control.lacks_gains:  # so those of earlier sessions cannot be compared yet
        config = config.override({"learner.memory": None})
    try:
        Session(config)
    except ConfigError as refusal:
        return refusal.problems
    return ()
