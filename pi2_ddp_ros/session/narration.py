"""A session as the command and the learner node tell it."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import closing

from ..config import Config
from ..interrupts import ending_as_ctrl_c
from ..results.output import Output
from ..results.progress import Progress, closing_words, say
from ..results.stored_config import code_settings
from ..results.summary import SUMMARY
from .loop import learn
from .result import Result


def narrate(
    config: Config, output: Output, start: Callable[..., Result], assignments: Sequence[str] = ()
) -> Result:
    """Call start(config, out=, on_batch=), and print its progress and its outcome.

    `assignments` are the --set options that the config was loaded with.
    """
    output.check()
    verb = "Resuming" if output.resume else "Learning"
    say(f"{verb} {config.path.name} with {config.learner.algorithm}")
    before = _summary_stamp(output)
    try:
        with ending_as_ctrl_c(), closing(Progress()) as progress:
            return start(config, out=output, on_batch=progress)
    finally:
        if _summary_stamp(output) not in (None, before):
            say(closing_words(output.folder, _command(config, assignments, ros=start is not learn)))


def _command(config: Config, assignments: Sequence[str], *, ros: bool) -> str:
    """How the command to resume begins. A config that runs code must be named again."""
    words = ["pi2-ddp", "learn"]
    if any(code_settings(config.settings(), config.path.parent)):
        words += [str(config.path), *(word for each in assignments for word in ("--set", each))]
    return shlex.join(words if ros else [*words, "--no-ros"])


def _summary_stamp(output: Output) -> int | None:
    path = output.folder / SUMMARY
    return path.stat().st_mtime_ns if path.is_file() else None
