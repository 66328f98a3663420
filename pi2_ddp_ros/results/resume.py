"""Building on an earlier session: going on with it, or reusing its rollouts."""

import logging
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..config import Config
from ..errors import ConfigError
from ..policy import Array, Rollouts
from ..problem import Problem
from ..robot import Robot
from ..storage import plain, to_json
from .journal import Journal, file_settings

# These leave the task and the arm as they were, so they may change when a session is resumed.
ADJUSTABLE = {
    "learner.max_rollouts",
    "control.brake_service",
    "control.confirm",
    "control.disturbance",
    "control.engage_command",
    "control.hold_command",
    "control.homing_speed",
    "control.latency",
    "control.node_timeout",
    "control.retreat",
    "control.start_tolerance",
    "control.startup_timeout",
    "control.state_timeout",
    "control.watchdog",
}
ADVICE = "Undo that to resume, or begin a new session with this folder in learner.memory"


def stored_config(
    folder: str | Path, overrides: Mapping[str, Any] | None = None, *, resuming: bool = False
) -> Config:
    """The config with which the session in this folder last ran."""
    setup = Journal(folder).read().setup
    path = Path(setup["config_path"])
    then, now = setup["config_file"] or {}, file_settings(path)
    if now is None:
        now = then
    edits = {name: now[name] for name in ADJUSTABLE & now.keys() if now[name] != then.get(name)}
    config = Config.from_settings(setup["settings"] | edits, path).override(overrides or {})
    # Going on in silence would ignore the edit, which may have been a tighter limit.
    if changes := _changes(then, now):
        news = f"{path} has changed since the session ({'; '.join(changes)})"
        if resuming or config.control.driver:
            raise ConfigError(f"{news}. {ADVICE if resuming else 'Undo that, or name the config'}")
        logging.getLogger(__name__).warning("%s. The session's own settings are used.", news)
    return config


def _changes(then: dict[str, Any], now: dict[str, Any]) -> list[str]:
    def shown(settings: dict[str, Any], name: str) -> str:
        return to_json(settings[name]) if name in settings else "unset"

    return [
        f"{name}: was {shown(then, name)} and is now {shown(now, name)}"
        for name in sorted((then.keys() | now.keys()) - ADJUSTABLE)
        if then.get(name) != now.get(name)
    ]


def require_same_task(journal: Journal, setup: dict[str, Any], problem: Problem) -> None:
    """Refuse to go on with a session under another config, robot or kind of plant."""
    then = journal.setup
    # Through the schema, so that a setting added by a later release has its default here too.
    settings = Config.from_settings(then["settings"], Path(then["config_path"])).settings()
    problems = _changes(plain(settings), setup["settings"])
    if not problems and any(then[name] != setup[name] for name in ("urdf", "limits")):
        problems.append("robot.urdf: the file has changed")
    if not problems and then["simulated"] != setup["simulated"]:
        plant = "the built-in simulator" if then["simulated"] else "a plant passed to learn()"
        problems.append(f"the session ran on {plant}, and now does not")
    if not problems and not _same_cost(journal, problem):
        problems.append("the cost has changed, through a file that the config names")
    if problems:
        raise ConfigError(f"cannot resume {journal.folder}: {'; '.join(problems)}. {ADVICE}")


def _same_cost(journal: Journal, problem: Problem) -> bool:
    batch = next((batch for batch in journal.batches() if batch.record["terms"]), None)
    if batch is None:
        return True
    then = sum(filter(None, batch.record["terms"].values()))
    terms = problem.cost.by_term(batch.rollouts.x[batch.shown], batch.rollouts.u[batch.shown])
    return math.isclose(then, sum(filter(None, plain(terms).values())), rel_tol=1e-6)


def remembered(config: Config, robot: Robot) -> Iterator[tuple[Array, Array, float]]:
    """The states, torques and step of the unspoiled rollouts in each folder of learner.memory."""
    names = list(robot.joint_names), [robot.joint_names[joint] for joint in robot.motors]
    for name in config.learner.memory:
        # A name given on the command line, beside a bundled config, starts where the user is.
        places = config.path.parent / Path(name).expanduser(), Path(name)
        try:
            journal = Journal(next(filter(Path.exists, places), places[0]))
            for kind, ours in zip(("joint", "motor"), names, strict=True):
                if (theirs := journal.setup[f"{kind}_names"]) != ours:
                    raise ConfigError(
                        f"expected a session on the {kind}s {ours}, found {theirs}",
                        source=str(journal.folder),
                    )
            batches = [batch.rollouts[~batch.rollouts.spoiled] for batch in journal.batches()]
        except ConfigError as error:
            raise ConfigError(f"learner.memory: {error}", source=str(config.path)) from None
        if batches and len(rollouts := Rollouts.join(batches)):
            yield rollouts.x, rollouts.u, journal.setup["dt"]
