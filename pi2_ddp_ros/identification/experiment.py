"""The session that excites an arm, where there is no log to identify it from."""

from ..config import Config
from ..costs.obstacle import Obstacle
from ..errors import ConfigError
from ..problem import Problem

DURATION = 3.0  # s of each motion
RETURN_TOLERANCE = 0.3  # rad, m or their rates; it only has to end near the start
BELOW_THE_TASK = 0.05  # m under the lower of the task's start and goal, where a table may be
NO_TORQUES = (
    "a position arm shows no torques, so no masses either; identify it from a log of efforts"
)


def exciting_config(config: Config) -> Config:
    """The config's arm, cell and start, with motions for identification in place of its task."""
    problem = Problem.from_config(config, simulated=False)
    if problem.robot.m < problem.robot.n:
        raise ConfigError.at("robot.passive", "a joint with no motor cannot be excited; give a log")
    if problem.arm.interface.kind == "position":
        raise ConfigError.at("control.interface", NO_TORQUES)
    if problem.task.touches:
        reason = "says that the arm starts beside things, which it would swing into; give a log"
        raise ConfigError.at("robot.force_limit", reason)
    ends = [x[: problem.robot.n] for x in (problem.start, problem.goal)]
    lowest = min(problem.kinematics.position(q)[2] for q in ends)
    obstacles = [name for name, term in config.terms.items() if isinstance(term, Obstacle)]
    kept = ("robot.", "sim.", "control.", *(f"terms.{name}." for name in obstacles))
    settings = {name: value for name, value in config.settings().items() if name.startswith(kept)}
    settings.setdefault("robot.tool_floor", float(lowest) - BELOW_THE_TASK)
    task = {
        "task.start": ends[0].tolist(),
        "task.goal": ends[0].tolist(),
        "task.tolerance": RETURN_TOLERANCE,
        "task.speed_tolerance": RETURN_TOLERANCE,
        "task.dt": problem.dt,
        "task.duration": DURATION,
        "learner.algorithm": "excitation",
        "learner.seed": config.learner.seed,
    }
    return Config.from_settings(settings | task, config.path)
