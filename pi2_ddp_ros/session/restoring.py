"""Restoring a session from its journal, by asking and telling as it did. Nothing moves."""

from collections.abc import Iterable
from dataclasses import replace

from ..control.feedback import as_commanded
from ..policy import Rollouts
from ..results.history import take_notes
from ..results.journal import UNFINISHED, Batch, Entry, Restart
from .state import Budget, Session, begins_with

OTHER_TRIALS = (
    "The learner no longer asks for the rollouts that this session ran (another release, or a "
    "changed input file?), so it starts anew from the best policy so far."
)
AFTER_A_FAULT = "A fault had ended this session, so it measures the arm anew before it goes on."


def restore(session: Session, entries: Iterable[Entry]) -> str:
    """Bring a new session to where the journal ends.

    Another release may ask for other trials, or a fault may have ended the session. Then say so:
    the arm is commissioned anew, and a new learner goes on from the best policy, with the rollouts
    so far if it has a memory.
    """
    budget, faithful = session.budget, True
    seen: list[Rollouts] = []
    for entry in entries:
        take_notes(session.statistics, entry)
        if isinstance(entry, Restart):
            session.restart(seen)
            faithful = True
        elif isinstance(entry, Batch):
            trials, rollouts, fields = entry.trials, entry.rollouts, entry.record.fields
            session.budget = Budget(fields["max_rollouts"], fields.get("reserve", 0))
            faithful = faithful and begins_with(session.ask(), trials)
            if faithful and entry.awaits_outcome:
                session.unmeasured = trials, replace(rollouts, outcome=None)
                continue
            take = session.tell if faithful else session.statistics.count
            take(trials, rollouts, session.assess(trials, rollouts))
            if session.has_memory:
                seen.append(as_commanded(trials, rollouts)[~rollouts.spoiled])
    news = OTHER_TRIALS if not faithful else AFTER_A_FAULT if session.fault else ""
    if news:
        session.restart(seen)
    session.budget, session.end = budget, UNFINISHED
    return news
