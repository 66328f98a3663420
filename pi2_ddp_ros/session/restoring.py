"""Restoring a session from its journal, by asking and telling as it did. Nothing moves."""

from collections.abc import Iterable

from ..policy import Rollouts
from ..results.history import count_gaps
from ..results.journal import UNFINISHED, Batch, Entry, Restart
from .state import Budget, Session, begins_with


def restore(session: Session, entries: Iterable[Entry]) -> bool:
    """Bring a new session to where the journal ends.

    Another release may ask for other trials. Then return False: a new learner goes on from the
    best policy, with the rollouts so far if it has a memory.
    """
    budget, faithful = session.budget, True
    seen: list[Rollouts] = []
    for entry in entries:
        count_gaps(session.statistics, entry)
        if isinstance(entry, Restart):
            session.restart(seen)
            faithful = True
        elif isinstance(entry, Batch):
            trials, rollouts, fields = entry.trials, entry.rollouts, entry.record.fields
            session.budget = Budget(fields["max_rollouts"], fields.get("reserve", 0))
            faithful = faithful and begins_with(session.ask(), trials)
            take = session.tell if faithful else session.statistics.count
            take(trials, rollouts, session.assess(trials, rollouts))
            if session.has_memory:
                seen.append(rollouts[~rollouts.spoiled])
    if not faithful:
        session.restart(seen)
    session.budget, session.end = budget, UNFINISHED
    return faithful
