"""Seeing to it that each rollout counts and is in the journal, whenever the session ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from ..policy import Rollouts, Trials
from ..results.assessment import Assessments
from ..results.folder import Folder
from ..results.journal import batch_record
from ..results.peak import torque_over_limit
from .executors import Executor
from .measuring import Gauge, charged, measured, unmeasured_outcome
from .state import Session


class Recorder:
    def __init__(self, session: Session, folder: Folder | None) -> None:
        self.session, self.folder = session, folder
        self.provisional = False  # the last batch is in the journal, but without its outcome

    def execute(self, executor: Executor, trials: Trials) -> Rollouts:
        if self.folder and not self.session.lockstep:
            self.folder.begin(trials)
        with self._counting(trials):
            return executor(trials, self.session.rollouts)

    def with_outcomes(self, gauge: Gauge | None, trials: Trials, rollouts: Rollouts) -> Rollouts:
        """A person may take minutes, so the rollouts are saved first. Resuming asks again."""
        term = self.session.problem.outcome
        if term is None or rollouts.outcome is not None:
            return charged(term, rollouts)
        so_far = unmeasured_outcome(term, rollouts)
        if gauge is None:  # the executor has added the cost itself, or a resumed plant has moved on
            return so_far if self.provisional or term.adjust else rollouts

        def save() -> None:
            if not self.provisional:
                self._append(trials, so_far, {}, provisional=True)
                self.provisional = True

        with self._counting(trials, so_far):
            return charged(term, measured(gauge, trials, rollouts, self.session.rollouts, save))

    def append(self, trials: Trials, rollouts: Rollouts, assessments: Assessments) -> None:
        notes = {"replaces": True} if self.provisional else {}
        self._append(trials, rollouts, assessments, **notes)
        self.provisional = False

    @contextmanager
    def _counting(self, trials: Trials, so_far: Rollouts | None = None) -> Iterator[None]:
        session = self.session
        try:
            yield
        except BaseException:
            if self.provisional and so_far is not None:
                session.statistics.count(trials, so_far, {})
            elif not session.lockstep:  # a simulated batch runs again, as in an unbroken session
                session.statistics.count_aborted(len(trials))
            raise

    def _append(
        self, trials: Trials, rollouts: Rollouts, assessments: Assessments, **notes: Any
    ) -> None:
        session = self.session
        over_limit = torque_over_limit(session.problem.kinematics, session.rollouts + 1, rollouts)
        session.statistics.note_over_limit(over_limit)
        if self.folder is None:
            return
        if over_limit:
            notes["over_limit"] = asdict(over_limit)
        record = batch_record(
            session.problem,
            trials,
            rollouts,
            assessments,
            max_rollouts=session.budget.rollouts,
            reserve=session.budget.reserve,
            unwatched_time=session.statistics.unwatched_time,
            learner=session.learner.diagnostics(),
            **notes,
        )
        self.folder.append(record)
