"""The one learning loop, used with and without ROS."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from .config import Config
from .control.execution import execute
from .errors import ConfigError, SessionError
from .learners import Learner, make_learner
from .plants import Plant, Simulator, SinglePlant
from .policy import Rollouts, Trials
from .problem import Miss, Problem
from .results.earlier import remembered, require_same_task
from .results.folder import Folder, Output
from .results.journal import Aborted, Batch, Entry, Restart, batch_record, setup_record
from .results.signals import ending_as_ctrl_c, undisturbed
from .results.tally import Result, Tally
from .threads import one_thread

# Runs trials, given the number of the first rollout. A spoiled rollout ends the batch early.
Executor = Callable[[Trials, int], Rollouts]
OnBatch = Callable[["Session", Trials, Rollouts], None]
BeforeBatch = Callable[["Session", Trials], None]

MAX_SPOILED_IN_A_ROW = 5
RESTARTED = (
    "The learner no longer asks for the rollouts that this session ran (another release, or a "
    "changed input file?), so it starts anew from the best policy so far."
)


class Stop(Exception):
    """Raised by a callback or an executor to end the session in good order."""


class Session(Tally):
    """Counts rollouts and keeps the best checked policy. The caller executes what it asks."""

    def __init__(self, config: Config, *, simulated: bool = True) -> None:
        super().__init__()
        self.config = config
        self.problem = Problem.from_config(config)
        self.simulated = simulated and not config.control.driver
        self.lockstep = self.simulated and not config.sim.real_time  # else it counts as an arm
        self._begin_learning(self.problem)
        self.max_rollouts = config.learner.max_rollouts or self.learner.default_rollouts
        self.stop_reason = ""

    def _begin_learning(self, problem: Problem) -> None:
        true_model = Simulator(problem.robot, self.config).advance if self.simulated else None
        self.learner = make_learner(problem, self.config.learner, true_model)
        self._asked: Trials | None = None  # the learner's batch, until all of it has run
        self._done: list[Rollouts] = []  # the part of it that has
        self._closing = False  # the last trial handed out was the closing check
        self._last_check: Trials | None = None  # which need not run again to close
        if self.config.learner.memory and not self._has_memory:
            raise ConfigError(
                f"learner.memory: {self.config.learner.algorithm} cannot reuse earlier sessions; "
                "remove the setting, or set learner.algorithm to pi2_ddp_memory",
                source=str(self.config.path),
            )
        for x, u, dt in remembered(self.config, problem.robot):
            self.learner.remember(x, u, dt)

    @property
    def _has_memory(self) -> bool:
        return type(self.learner).remember is not Learner.remember

    def ask(self) -> Trials | None:
        """The trials to execute next, or None when the session is over."""
        remaining = self.max_rollouts - self.rollouts
        if self.learner.converged and self.best is not None:
            reached = all(miss.met for miss in self.misses())
            self.stop_reason = "converged" if reached else "goal_not_reached"
            return None
        if remaining > 0 and not self.learner.converged:
            if self._asked is None:
                self._asked = self.learner.ask(remaining)
            trials = self._asked[sum(map(len, self._done)) :] if self._done else self._asked
            # Exploring is wasted unless a rollout is left to check what it taught.
            self._closing = len(trials) + bool(self._asked.exploring.all()) > remaining
            if not self._closing:
                return trials
        self._closing = True
        if remaining > 0:
            check = Trials.checking(self.learner.policy, self.problem.start)
            if not _begins_with(self._last_check, check, tolerance=0):
                return check
        self.stop_reason = "max_rollouts"
        return None

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        """Take the rollouts of all the trials last asked for, or of the first few.

        A spoiled rollout counts and never teaches. The sound ones before it are kept, and its
        trial runs again; if there are none, the learner is asked for a new batch.
        """
        self.count(trials, rollouts)
        if len(checks := np.flatnonzero(~trials.exploring[: len(rollouts)] & ~rollouts.spoiled)):
            self._last_check = trials[checks[-1:]]
        if self._closing or self._asked is None:
            return
        spoiled = rollouts.spoiled
        if len(sound := rollouts[: int(spoiled.argmax())] if spoiled.any() else rollouts):
            self._done.append(sound)
        asked, done = self._asked, self._done
        if sum(map(len, done)) in (0, len(asked)):
            self._asked, self._done = None, []
            if done:
                self.learner.tell(asked, done[0] if len(done) == 1 else Rollouts.join(done))

    def misses(self) -> list[Miss]:
        """How far the best checked policy is from each thing asked for."""
        return self.problem.misses(self.best.rollout.x[0]) if self.best else []

    def result(self) -> Result:
        if self.best is None:
            raise SessionError("the session ended before any policy had been checked on the arm")
        return Result(
            self.best.policy,
            self.best.cost,
            self.rollouts,
            self.limit_violations,
            self.guarded_rollouts,
            self.stop_reason,
            self.misses(),
        )

    def replay(self, entries: Iterable[Entry]) -> bool:
        """Restore this new session from a journal, by asking and telling as it did.

        Another release may ask for other trials. Then return False: a new learner goes on from
        the best policy, with the rollouts so far if it has a memory.
        """
        budget, faithful = self.max_rollouts, True
        seen: list[Rollouts] = []
        for entry in entries:
            if isinstance(entry, Aborted):
                self.count_aborted(entry.count)
            elif isinstance(entry, Restart):
                self._restart(seen)
                faithful = True
            elif isinstance(entry, Batch):
                self.max_rollouts = entry.record["max_rollouts"]
                faithful = faithful and _begins_with(self.ask(), entry.trials)
                (self.tell if faithful else self.count)(entry.trials, entry.rollouts)
                if self._has_memory:
                    seen.append(entry.rollouts[~entry.rollouts.spoiled])
        if not faithful:
            self._restart(seen)
        self.max_rollouts = budget
        return faithful

    def _restart(self, seen: list[Rollouts]) -> None:
        first_policy = self.best.policy if self.best else self.problem.first_policy
        self._begin_learning(replace(self.problem, first_policy=first_policy))
        if seen and len(rollouts := Rollouts.join(seen)):
            self.learner.remember(rollouts.x, rollouts.u, self.problem.dt)


def _begins_with(asked: Trials | None, executed: Trials, tolerance: float = 1e-6) -> bool:
    """Whether the trials are the same, but for another processor's rounding."""
    if asked is None or len(asked) < len(executed):
        return False
    pairs = zip(asked[: len(executed)].arrays().values(), executed.arrays().values(), strict=True)
    return all(a.shape == b.shape and np.allclose(a, b, tolerance, tolerance) for a, b in pairs)


def run(
    session: Session,
    executor: Executor,
    out: Output | str | Path | None = None,
    on_batch: OnBatch | None = None,
    before_batch: BeforeBatch | None = None,
) -> Result:
    """Learn until the session is over, and keep it in `out` however it ends.

    In lockstep the executor gets whole batches. Otherwise it gets one trial an arm, and these
    count from the moment `before_batch` returns.
    """
    with one_thread(), _keeping(session, out) if out else nullcontext() as folder:
        try:
            _loop(session, executor, on_batch, before_batch, folder)
        except Stop:
            session.stop_reason = "stopped"
    return session.result()


@contextmanager
def _keeping(session: Session, out: Output | str | Path) -> Iterator[Folder]:
    """Restore the session if it is resumed, and save it at the end."""
    output = out if isinstance(out, Output) else Output(Path(out))
    setup = setup_record(session.config, session.problem, session.simulated)
    with ending_as_ctrl_c(), closing(Folder(output, setup)) as folder:
        if folder.earlier:
            require_same_task(folder.earlier, setup.fields, session.problem)
            faithful = session.replay(folder.earlier)
            folder.go_on(folder.earlier)
            if not faithful:
                logging.getLogger(__name__).warning(RESTARTED)
                folder.note("restart")
        try:
            yield folder
        except BaseException as error:
            cause = (str(error) or repr(error)) if isinstance(error, Exception) else ""
            # The first failure is the one to tell; the journal has every rollout regardless.
            with undisturbed(), suppress(SessionError):
                folder.finish(session, session.misses(), "error" if cause else "interrupted", cause)
            raise
        with undisturbed():
            folder.finish(session, session.misses(), session.stop_reason)


def _loop(
    session: Session,
    executor: Executor,
    on_batch: OnBatch | None,
    before_batch: BeforeBatch | None,
    folder: Folder | None,
) -> None:
    capacity = None if session.lockstep else max(1, len(session.config.control.arms))
    spoiled_in_a_row = 0
    while (trials := session.ask()) is not None:
        trials = trials[:capacity]
        if before_batch:
            before_batch(session, trials)
        rollouts = _execute(session, executor, trials, folder)
        session.tell(trials, rollouts)
        if folder and folder.stale(session):
            folder.refresh(session, session.misses())
        if on_batch:
            on_batch(session, trials, rollouts)
        spoiled_in_a_row = spoiled_in_a_row + 1 if rollouts.spoiled.all() else 0
        if spoiled_in_a_row == MAX_SPOILED_IN_A_ROW:
            raise SessionError(f"a fault spoiled {spoiled_in_a_row} rollouts in a row")


def _execute(
    session: Session, executor: Executor, trials: Trials, folder: Folder | None
) -> Rollouts:
    if folder and not session.lockstep:
        folder.begin(trials)
    try:
        rollouts = executor(trials, session.rollouts)
    except BaseException:
        # A simulated batch simply runs again, so that a resumed session equals an unbroken one.
        session.count_aborted(0 if session.lockstep else len(trials))
        raise
    if folder:
        notes = {"max_rollouts": session.max_rollouts, "learner": session.learner.diagnostics()}
        folder.append(batch_record(session.problem, trials, rollouts, **notes))
    return rollouts


def learn(
    config: Config,
    plant: Plant | None = None,
    out: Output | str | Path | None = None,
    on_batch: OnBatch | None = None,
) -> Result:
    """Learn without ROS, on the built-in simulator or on `plant`; keep the session in `out`."""
    if plant is None and (config.control.driver or config.sim.real_time):
        raise ConfigError(
            "control.driver and sim.real_time need ROS: leave out --no-ros, or set them to false",
            source=str(config.path),
        )
    with one_thread():
        session = Session(config, simulated=plant is None)
    if session.problem.measured:
        raise ConfigError(
            "terms: a measured cost arrives over a topic, so it cannot run with --no-ros or plant=",
            source=str(config.path),
        )
    robot = session.problem.robot
    arm = Simulator(robot, config) if plant is None else SinglePlant(plant, 2 * robot.n)
    return run(session, partial(execute, session.problem, arm), out, on_batch)
