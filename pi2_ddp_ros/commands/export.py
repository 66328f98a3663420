"""`pi2-ddp export`: a session's policy, motion, rollouts or model, for other tools."""

import shutil
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import ConfigError
from ..identification import load_model
from ..identification.parameters import describe
from ..identification.urdf_export import write_urdf
from ..policy_file import load_policy
from ..results.exports import csv_files, trajectory
from ..results.exports.servo_points import Efforts
from ..results.history import History
from ..results.journal import Journal, holds_session
from ..results.output import EXPORTS, FILES
from ..results.stored_arm import interface_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder")
    parser.add_argument(
        "format",
        choices=EXPORTS,
        help="the policy as CSV; every rollout as CSV; the motion as a JointTrajectory in YAML; "
        "the session as a ROS 2 bag; the URDF with the identified inertias and friction",
    )
    parser.add_argument("--out", type=Path, metavar="PATH", help="what to write (a name in DIR)")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier export")
    parser.add_argument(
        "--joints",
        nargs="+",
        metavar="NAME",
        help="trajectory: the controller's joints, held ones included (those that learned)",
    )
    parser.add_argument(
        "--efforts",
        choices=("points", "offsets", "none"),
        help="trajectory: the torques go in the points (the default for an impedance arm); or, for "
        "Humble's controller, as offsets of the positions; or nowhere",
    )
    parser.add_argument(
        "--approach",
        type=float,
        default=5.0,
        metavar="SECONDS",
        help="trajectory: the time in which the arm goes to the start (5)",
    )


def run(arguments: Namespace) -> None:
    # A file in a result folder stands for the folder.
    folder = arguments.folder.parent if arguments.folder.is_file() else arguments.folder
    if not folder.is_dir():
        raise ConfigError("expected a session's result folder, found nothing", source=str(folder))
    path = arguments.out or folder / EXPORTS[arguments.format]
    _require_free(path, arguments.overwrite)
    try:
        # Written aside and then moved, so that a failure leaves no half of a file.
        with TemporaryDirectory(dir=path.parent, prefix=".export") as scratch:
            _write(arguments, folder, Path(scratch, path.name))
            if path.is_dir():
                shutil.rmtree(path)
            Path(scratch, path.name).replace(path)
    except OSError as error:
        problem = "no such folder" if not path.parent.is_dir() else error.strerror
        raise ConfigError(f"cannot write there: {problem}", source=str(path.parent)) from None
    print(f"Wrote {path}")


def _require_free(path: Path, overwrite: bool) -> None:
    if not path.exists():
        return
    bag = {"metadata.yaml", f"{path.name}.mcap"}
    if path.name in FILES or (path.is_dir() and {item.name for item in path.iterdir()} != bag):
        raise ConfigError("is not an earlier export; give --out a new name", source=str(path))
    if not overwrite:
        raise ConfigError("exists; name another --out, or add --overwrite", source=str(path))


def _write(arguments: Namespace, folder: Path, path: Path) -> None:
    if arguments.format in ("csv", "trajectory"):
        _require_one_motion(folder)
    if arguments.format == "csv":
        csv_files.write_policy(load_policy(arguments.folder), path)
    elif arguments.format == "rollouts":
        csv_files.write_rollouts(History(folder), path)
    elif arguments.format == "trajectory":
        _write_trajectory(arguments, History(folder).read(), path)
    elif arguments.format == "urdf":
        model = load_model(folder)
        print(describe(model), "\n".join(write_urdf(model, path)), sep="\n\n")
    elif find_spec("rosbags") is None:
        raise ConfigError("writing a bag needs the rosbags library: pip install rosbags")
    else:
        from ..results.exports.bag import write_bag

        write_bag(History(folder), path)


def _require_one_motion(folder: Path) -> None:
    if holds_session(folder) and Journal(folder).setup["settings"].get("task.sequence"):
        reason = (
            "each move is planned from where the last one ended, so there is no one motion to "
            "export; run it with `pi2-ddp play`, or serve it"
        )
        raise ConfigError.at("task.sequence", reason)


def _write_trajectory(arguments: Namespace, history: History, path: Path) -> None:
    setup, best = history.setup, history.statistics.best
    if not 0 <= arguments.approach <= 3600:
        raise ConfigError(f"--approach: expected 0 to 3600 seconds, found {arguments.approach}")
    if best is None:
        raise ConfigError(
            "no policy of this session has been checked on the arm and stayed inside the limits",
            source=str(history.journal.folder),
        )
    joints, efforts = arguments.joints or setup["joint_names"], _efforts(arguments, history)
    trajectory.write_trajectory(setup, best, path, joints, arguments.approach, efforts)
    if best.policy.set_points is not None and best.policy.gains.any():
        print("The policy's feedback is left out: a trajectory has no place for it.")
    if (held := setup["scene"]["held"]) and not arguments.joints:
        print(f"If the controller also drives {', '.join(held)}, list all its joints in --joints.")


def _efforts(arguments: Namespace, history: History) -> Efforts | None:
    interface = interface_of(history.setup["settings"])
    where = arguments.efforts or ("points" if interface == "impedance" else "none")
    if where == "none":
        return None
    if interface == "position":
        raise ConfigError(f"--efforts {where}: a session on a position arm learns no torques")
    return Efforts(load_model(history.journal.folder), as_offsets=where == "offsets")
