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
from ..config.robot import RobotSettings
from ..errors import ConfigError
from ..model import ArmModel, DataSet, Record
from ..model.model_file import MODEL, bare_arm, read_model
from ..model.servo import identify_servo
from ..results.compatibility import require_same_servo
from ..results.history import History
from ..results.journal import JOURNAL
from ..results.stored_arm import commanded_as_in, session_arm, session_experience
from ..robot.arm import Arm
from ..robot.description import Description
from ..share import bundled
from ..threads import one_thread
from .efforts import check_efforts
from .experiment import NO_TORQUES
from .logs import STEP, Log
from .validation import Validation

Name = str | PathLike[str]
SHORTEST = 1.5  # s of motion, in all logs together


def identify(arm: Name | Config, logs: Name | Iterable[Name], topic: str | None = None) -> ArmModel:
    """The model of the arm in a URDF or a config, from CSV logs, rosbags or sessions' folders.

    `topic` names the joint states in a bag that has several.
    """
    return fit(*read_data(read_arm(arm), logs, topic))[0]


def load_model(folder: Name) -> ArmModel:
    """The model in a folder or a model file. A session that saved none is fitted now."""
    path = Path(folder)
    if path.is_file() or (path / MODEL).is_file():
        return read_model(path if path.is_file() else path / MODEL)
    if not (path / JOURNAL).is_file():
        raise ConfigError(
            f"expected a folder with {MODEL} or with a session, found neither", source=str(path)
        )
    return model_of(*read_data(session_arm(History(path).setup), [path]))


def model_of(arm: Arm, data: DataSet) -> ArmModel:
    """By the fit that suits the arm's interface."""
    if arm.interface.kind == "position":
        raise ConfigError.at("control.interface", NO_TORQUES)
    with one_thread():
        if arm.interface.has_servo:
            return identify_servo(arm, data).arm
        return fitting.identify(arm, data)


def fit(arm: Arm, data: DataSet) -> tuple[ArmModel, Validation | None]:
    """The model of all the data. It expects no smaller errors than held-out motion has shown."""
    with one_thread():
        model, validation = model_of(arm, data), Validation.of(arm, data)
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


def read_data(
    arm: Arm, logs: Name | Iterable[Name], topic: str | None = None
) -> tuple[Arm, DataSet]:
    """The arm comes back with the interface by which the data were commanded."""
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
    return arm, DataSet(tuple(records), logged=True)


def _of_sessions(arm: Arm, folders: list[Path]) -> tuple[Arm, DataSet]:
    """The last session's arm is the one to describe. The others may have had other payloads."""
    histories, data = [History(folder).read() for folder in folders], DataSet()
    last = histories[-1].setup
    for number, history in enumerate(histories, start=1):
        source = str(history.journal.folder)
        if tuple(names := history.setup["joint_names"]) != arm.robot.joint_names:
            raise ConfigError(
                f"expected a session on the joints {list(arm.robot.joint_names)}, found {names}; "
                "name its config in place of the URDF",
                source=source,
            )
        arm = commanded_as_in(history.setup, arm)
        if not (records := session_experience(history, arm).records.get(0)):
            raise ConfigError("has no whole rollout to fit a model to", source=source)
        session = number if number < len(folders) else 0
        data = data.adding(*(replace(record, session=session) for record in records))
    for history in histories[:-1]:
        try:
            require_same_servo(history.setup["settings"], last["settings"])
        except ConfigError as error:
            raise ConfigError(*error.errors, source=str(history.journal.folder)) from None
    return arm, data
