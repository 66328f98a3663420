"""The one learning loop, used with and without ROS."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path

from ..config import Config
from ..config.unused import unused_settings, warn_of_unused
from ..errors import SessionError
from ..interrupts import ending_as_ctrl_c, undisturbed
from ..plants import Plant, ServoPlant
from ..policy import Rollouts, Trials
from ..results.compatibility import require_same_task
from ..results.folder import Folder
from ..results.journal import End
from ..results.output import Output
from ..results.setup_record import setup_record
from ..threads import one_thread
from .executors import Executor, check_plant, local_executor, require_lockstep
from .measuring import Gauge, local_gauge
from .recording import Recorder
from .restoring import restore
from .result import Result
from .state import Session

OnBatch = Callable[[Session, Trials, Rollouts], None]
BeforeBatch = Callable[[Session, Trials], None]

MAX_SPOILED_IN_A_ROW = 5


class Stop(Exception):
    """Raised by a callback or an executor to end the session in good order."""


def run(
    session: Session,
    executor: Executor,
    out: Output | str | Path | None = None,
    on_batch: OnBatch | None = None,
    before_batch: BeforeBatch | None = None,
    gauge: Gauge | None = None,
) -> Result:
    """Learn until the session is over, and keep it in `out` however it ends.

    In lockstep the executor gets whole batches. Otherwise it gets one trial an arm, and these
    count from the moment `before_batch` returns. The gauge tells the outcomes that the executor
    does not.
    """
    for caution in session.problem.cautions:
        logging.getLogger(__name__).warning("%s", caution)
    with one_thread(), _keeping(session, out) if out else nullcontext() as folder:
        try:
            _loop(session, executor, on_batch, before_batch, gauge, folder)
        except Stop:
            session.end = End("stopped")
    return session.result()


@contextmanager
def _keeping(session: Session, out: Output | str | Path) -> Iterator[Folder]:
    """Restore the session if it is resumed, and save it at the end."""
    output = out if isinstance(out, Output) else Output(Path(out))
    setup = setup_record(session.config, session.problem, session.simulated)
    with ending_as_ctrl_c(), closing(Folder(output, setup)) as folder:
        if folder.earlier:
            require_same_task(folder.earlier, setup.fields, session.problem)
            restarted = restore(session, folder.earlier)
            folder.go_on(folder.earlier)
            if restarted:
                logging.getLogger(__name__).warning(restarted)
                folder.note("restart")
        try:
            yield folder
        except BaseException as error:
            cause = (str(error) or repr(error)) if isinstance(error, Exception) else ""
            # The first failure is the one to tell; the journal has every rollout regardless.
            with undisturbed(), suppress(SessionError):
                folder.finish(session.statistics, End("error" if cause else "interrupted", cause))
            raise
        has_model = session.statistics.best and session.problem.arm.interface.kind != "position"
        fit = (lambda: session.result().model) if has_model else None
        with undisturbed():
            folder.finish(session.statistics, session.end, fit)


def _loop(
    session: Session,
    executor: Executor,
    on_batch: OnBatch | None,
    before_batch: BeforeBatch | None,
    gauge: Gauge | None,
    folder: Folder | None,
) -> None:
    whole_batches = session.lockstep and gauge is None
    capacity = None if whole_batches else max(1, len(session.config.control.arms))
    recorder, spoiled_in_a_row = Recorder(session, folder), 0
    while True:
        if session.unmeasured:
            (trials, rollouts), session.unmeasured = session.unmeasured, None
            recorder.provisional = True
        elif (asked := session.ask()) is not None:
            trials = asked[:capacity]
            if before_batch:
                before_batch(session, trials)
            rollouts = recorder.execute(executor, trials)
        else:
            return
        rollouts = recorder.with_outcomes(gauge, trials, rollouts)
        assessments = session.assess(trials, rollouts)
        recorder.append(trials, rollouts, assessments)  # the learner's update may fail
        session.tell(trials, rollouts, assessments)
        if folder and folder.stale(session.statistics):
            folder.refresh(session.statistics)
        if on_batch:
            on_batch(session, trials, rollouts)
        spoiled_in_a_row = spoiled_in_a_row + 1 if rollouts.spoiled.all() else 0
        if spoiled_in_a_row == MAX_SPOILED_IN_A_ROW:
            raise SessionError(f"a fault spoiled {spoiled_in_a_row} rollouts in a row")


def learn(
    config: Config,
    plant: Plant | ServoPlant | None = None,
    out: Output | str | Path | None = None,
    on_batch: OnBatch | None = None,
) -> Result:
    """Learn without ROS, on the built-in simulator or on `plant`; keep the session in `out`."""
    check_plant(plant, config)
    if plant is None:
        require_lockstep(config)
    with one_thread():
        session = Session(config, simulated=plant is None)
    gauge = local_gauge(config, session.problem, plant)
    warn_of_unused(unused_settings(config, plant=plant is not None))
    return run(session, local_executor(config, session.problem, plant), out, on_batch, gauge=gauge)
