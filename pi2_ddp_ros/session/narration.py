"""A session as the command and the learner node tell it."""

from collections.abc import Callable
from contextlib import closing

from ..config import Config
from ..interrupts import ending_as_ctrl_c
from ..results.folder import Output
from ..results.progress import Progress, closing_words, say
from ..results.statistics import Result
from ..results.summary import SUMMARY
from .loop import learn


def narrate(config: Config, output: Output, start: Callable[..., Result]) -> Result:
    """Call start(config, out=, on_batch=), and print its progress and its outcome."""
    output.check()
    verb = "Resuming" if output.resume else "Learning"
    say(f"{verb} {config.path.name} with {config.learner.algorithm}")
    before = _summary_stamp(output)
    try:
        with ending_as_ctrl_c(), closing(Progress()) as progress:
            return start(config, out=output, on_batch=progress)
    finally:
        if _summary_stamp(output) not in (None, before):
            say(closing_words(output.folder, "pi2-ddp learn" + " --no-ros" * (start is learn)))


def _summary_stamp(output: Output) -> int | None:
    path = output.folder / SUMMARY
    return path.stat().st_mtime_ns if path.is_file() else None
