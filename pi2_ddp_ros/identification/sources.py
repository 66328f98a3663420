"""Where a model comes from: a URDF and logs, or a folder."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from .. import model as fitting
from ..config import Config
from ..config.error_list import ErrorList
from ..config.loading import flatten
from ..config.robot import RobotSettings
from ..errors import ConfigError
from ..model import ArmModel, DataSet, Record
from ..model.model_file import MODEL, bare_arm, read_model, stored_arm
from ..results.history import History
from ..results.journal import JOURNAL
from ..robot.arm import Arm
from ..robot.description import Description
from ..share import bundled
from ..threads import one_thread
from .efforts import check_efforts
from .logs import STEP, Log
from .validation import Validation

Name = str | PathLike[str]
SHORTEST = 1.5  # s of motion, in all logs together


def identify(arm: Name | Config, logs: Name | Iterable[Name], topic: str | None = None) -> ArmModel:
    """The model of the arm in a URDF or a config, from CSV logs, rosbags or sessions' folders.

    `topic` names the joint states in a bag that has several.
    """
    built = read_arm(arm)
    return fit(built, read_data(built, logs, topic))[0]


def load_model(folder: Name) -> ArmModel:
    """The model in a folder or a model file. A session that saved none is fitted now."""
    path = Path(folder)
    if path.is_file() or (path / MODEL).is_file():
        return read_model(path if path.is_file() else path / MODEL)
    if not (path / JOURNAL).is_file():
        raise ConfigError(
            f"expected a folder with {MODEL} or with a session, found neither", source=str(path)
        )
    setup = History(path).setup
    settings = dict(flatten(setup["settings"]))
    of_robot = {key.removeprefix("robot."): value for key, value in settings.items()}
    arm = stored_arm(setup["urdf"], of_robot)
    with one_thread():
        return fitting.identify(arm, read_data(arm, [path]))


def fit(arm: Arm, data: DataSet) -> tuple[ArmModel, Validation | None]:
    """The model of all the data. It expects no smaller errors than held-out motion has shown."""
    with one_thread():
        model, validation = fitting.identify(arm, data), Validation.of(arm, data)
    if validation:
        residual = np.maximum(model.uncertainty.residual, arm.robot.selection @ validation.error)
        model = replace(model, uncertainty=replace(model.uncertainty, residual=residual))
    return model, validation


def names_a_config(name: str) -> bool:
    configs = bundled("config", ".yaml") | bundled("examples", ".yaml")
    return name.endswith((".yaml", ".yml")) or name in configs


def read_arm(source: Name | Config) -> Arm:
    if not isinstance(source, Config):
        name = str(source)
        if names_a_config(name):
            source = Config.load(name)
        else:
            settings = RobotSettings(urdf=name)
            return bare_arm(Description.read(settings, Path()), settings)
    return bare_arm(Description.read(source.robot, source.path.parent), source.robot)


def read_data(arm: Arm, logs: Name | Iterable[Name], topic: str | None = None) -> DataSet:
    paths = [Path(logs)] if isinstance(logs, str | PathLike) else list(map(Path, logs))
    sessions = [path for path in paths if (path / JOURNAL).is_file()]
    if not paths:
        raise ConfigError("expected at least one log, found none")
    if sessions == paths:
        return _of_sessions(arm, sessions)
    if sessions:
        raise ConfigError(
            "expected logs or sessions, found both: a session's torques leave out gravity",
            source=str(sessions[0]),
        )
    records: list[Record] = []
    errors = ErrorList()
    for path in paths:
        with errors.caught(about=str(path)):
            log = Log.read(path, arm.kinematics, topic, arm.settings.recorded_as)
            read = log.records(arm.kinematics)
            check_efforts(arm.robot, read)
            records += read
    errors.raise_any()
    if (seconds := STEP * sum(len(record.motion.u) for record in records)) < SHORTEST:
        raise ConfigError(
            f"is too short: expected at least {SHORTEST:g} s in which the arm moves, found "
            f"{seconds:.2g} s; half a minute of varied motion is better",
            source=", ".join(map(str, paths)),
        )
    return DataSet(tuple(records), logged=True)


def _of_sessions(arm: Arm, folders: list[Path]) -> DataSet:
    """The last session's arm is the one to describe. The others may have had other payloads."""
    data = DataSet()
    for number, folder in enumerate(folders, start=1):
        history = History(folder).read()
        if tuple(names := history.setup["joint_names"]) != arm.robot.joint_names:
            raise ConfigError(
                f"expected a session on the joints {list(arm.robot.joint_names)}, found {names}; "
                "name its config in place of the URDF",
                source=str(folder),
            )
        session = number if number < len(folders) else 0
        if not (records := history.statistics.sample.records(history.setup["dt"], session)):
            raise ConfigError("has no whole rollout to fit a model to", source=str(folder))
        data = data.adding(*records)
    return data
