"""`pi2-ddp identify`: an arm's masses and friction, from recorded motion."""

from argparse import ArgumentParser, Namespace
from datetime import datetime
from pathlib import Path

from ..config import Config
from ..errors import ConfigError, SessionError
from ..identification.experiment import exciting_config
from ..identification.parameters import describe
from ..identification.sources import fit, names_a_config, read_arm, read_data
from ..interrupts import ending_as_ctrl_c
from ..model.model_file import MODEL, save_model
from ..policy import Rollouts, Trials
from ..results.journal import JOURNAL
from ..results.output import Output, unusable
from ..results.progress import say
from ..session import Session, learn
from .learn import learn_over_ros

PLOT = "validation.png"
SESSION = "session"  # the folder, in the model's, of the motions that were run for it


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("arm", metavar="URDF|CONFIG", help="the arm's URDF, or a config")
    parser.add_argument(
        "logs",
        nargs="*",
        type=Path,
        metavar="LOG",
        help="a CSV with time, q.JOINT and effort.JOINT; a rosbag; or a session's result folder. "
        "With none, the config's arm is moved",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="(a new folder under ./results)")
    parser.add_argument("--no-ros", action="store_true", help="with no log: simulate without ROS")
    parser.add_argument("--overwrite", action="store_true", help="replace a model that is there")
    parser.add_argument(
        "--topic", help="the joint states, in a bag that has several topics of them"
    )


def run(arguments: Namespace) -> None:
    folder = arguments.out or Path("results", f"model-{datetime.now():%Y%m%d-%H%M%S}")
    if (folder / JOURNAL).exists():
        raise ConfigError("holds a session; choose another folder", source=str(folder))
    if (folder / MODEL).exists() and not arguments.overwrite:
        raise ConfigError(
            "holds a model already; choose another folder, or add --overwrite", source=str(folder)
        )
    arm, logs = read_arm(arguments.arm), arguments.logs or [_excite(arguments, folder)]
    model, validation = fit(*read_data(arm, logs, arguments.topic))
    say(describe(model) + "\n")
    say(validation.table() if validation else "With one rollout, nothing can be held out.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        save_model(model, folder / MODEL)
        (folder / PLOT).unlink(missing_ok=True)
        if validation:
            validation.plot(folder / PLOT)
    except OSError as error:
        raise unusable(folder, error) from None
    say(f"\nWrote {folder / MODEL}" + (f" and {folder / PLOT}" if validation else ""))
    say(f"For a URDF with these values: pi2-ddp export {folder} urdf")


def _excite(arguments: Namespace, folder: Path) -> Path:
    """Run a session of exciting motions, and return its folder."""
    if not names_a_config(arguments.arm):
        raise ConfigError(
            "expected a log, or else a config whose arm may be moved; `pi2-ddp init` writes one",
            source=arguments.arm,
        )
    config = exciting_config(Config.load(arguments.arm))
    output = Output(folder / SESSION, overwrite=arguments.overwrite)
    output.check()
    say(f"Moving the arm of {config.path.name} round its start, to identify it")
    start = learn if arguments.no_ros else learn_over_ros
    with ending_as_ctrl_c():
        result = start(config, out=output, on_batch=_announce)
    if result.cause or result.stop_reason == "stopped":
        why = result.cause or "the session was stopped"
        raise SessionError(f"no model was fitted, since the motions did not all run: {why}")
    say(f"Saved the motions in {output.folder}\n")
    return output.folder


def _announce(session: Session, trials: Trials, rollouts: Rollouts) -> None:
    kind = "commissioning" if trials.commissioning else "every joint swings"
    say(f"rollout {session.rollouts}: {kind}" + ("; aborted" if rollouts.spoiled.any() else ""))
