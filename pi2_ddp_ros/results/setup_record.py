"""The journal's first record: what a session was given."""

import platform
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from importlib import import_module, metadata
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ..config import Config
from ..config.loading import read_settings
from ..costs import Stages
from ..errors import SessionError
from ..problem import Problem
from ..robot.limits import random_positions
from ..storage import plain
from ..task.moves import Move
from .drawing import scene
from .records import Record
from .scenery import scene_solids

SAMPLE_SPREADS = (1.0, 0.1, 0.01)  # of the joints' ranges, round the way from start to goal


def setup_record(config: Config, problem: Problem, simulated: bool) -> Record:
    """All that a report or a resumed session needs, should the user's files move or change."""
    robot, things = problem.robot, scene_solids(config, problem) if simulated else []
    setup = {
        "kind": "setup",
        "started": datetime.now().astimezone().isoformat(timespec="seconds"),
        "versions": _versions(),
        "config_path": config.path,
        "config_file": file_settings(config.path),
        "settings": config.settings(),
        "simulated": simulated,
        "urdf": robot.urdf,
        "joint_names": robot.joint_names,
        "motor_names": [robot.joint_names[joint] for joint in robot.motors],
        "limits": asdict(robot.limits),
        "motors_carry_gravity": problem.arm.interface.motors_carry_gravity,
        "dt": problem.dt,
        "steps": problem.steps,
        "start": problem.start,
        "goal": problem.goal,
        "scene": scene(problem) | {"things": [asdict(thing) for thing in things]},
        "cost_samples": _cost_samples(config, problem),
    }
    if config.task.track:
        setup["track"] = problem.task.path()
    if config.task.is_skill:
        setup["moves"] = [_move(problem, move) for move in problem.moves]
    return Record(plain(setup), {})


def _move(problem: Problem, move: Move) -> dict[str, Any]:
    tool = problem.kinematics.position(move.task.goal[: problem.robot.n])
    return {
        "name": move.name,
        "centre": move.config.task.tool_goal or tool,
        "half_widths": move.half_widths,
        "call": move.call,
    }


def _cost_samples(config: Config, problem: Problem) -> dict[str, dict[str, float]]:
    """What each Python term charges for some fixed motions, so that a change to it shows."""
    names = [name for name, term in config.terms.items() if term.type == "python"]
    if not names:
        return {}
    limits, points = problem.robot.limits, problem.steps + 1
    random = np.random.default_rng(0)
    velocities = limits.velocity * random.uniform(-1, 1, (points, problem.robot.n))
    anywhere = np.hstack([random_positions(limits, points), velocities])
    torques = limits.effort * random.uniform(-1, 1, (problem.steps, problem.robot.m))
    way = np.linspace(problem.start, problem.goal, points)
    samples: dict[str, dict[str, float]] = {str(spread): {} for spread in SAMPLE_SPREADS}
    for name, spread in product(names, SAMPLE_SPREADS):
        motion = Stages(way + spread * (anywhere - way), spread * torques)
        # The user's function need not be defined so far from the task.
        with suppress(SessionError), np.errstate(all="ignore"):
            samples[str(spread)][name] = float(problem.cost.terms[name].step_costs(motion).sum())
    return samples


def file_settings(path: Path) -> dict[str, Any] | None:
    """What a config file itself says, or None if there is none."""
    return plain(read_settings(path)) if path.is_file() else None


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    with suppress(metadata.PackageNotFoundError):
        versions["pi2_ddp_ros"] = metadata.version("pi2_ddp_ros")
    for name in ("numpy", "scipy", "pinocchio"):
        versions[name] = import_module(name).__version__
    return versions
