"""The rollouts, or the logs, that a fit learns from."""

from __future__ import annotations

from dataclasses import dataclass

from ..policy import Array
from .dynamics import Motion

# Steps that are kept, which bounds the time of a fit.
MOST_TRANSITIONS = 600  # of this session, or FEWEST_RECORDS rollouts if that is more
MOST_REMEMBERED = 400  # of all earlier sessions together, or one rollout of each
FEWEST_RECORDS = 4


@dataclass(frozen=True)
class Record:
    """One rollout, as measured. Of an arm with a servo, `u` is all that it was sent, (N, 3n)."""

    motion: Motion
    dt: float
    check: bool = False  # a rollout without exploration, much like the other checks
    weight: float = 1.0
    session: int = 0  # 0 for this one; from 1 for those of learner.memory, oldest first


@dataclass(frozen=True)
class DataSet:
    records: tuple[Record, ...] = ()
    # From logs: torques include gravity, and a record may begin in the middle of a motion.
    logged: bool = False

    def remembering(self, x: Array, u: Array, dt: float) -> DataSet:
        """With the rollouts (K, N+1, 2n), (K, N, ·) of one more earlier session."""
        session = 1 + max((record.session for record in self.records), default=0)
        return self.adding(*(Record(motion, dt, session=session) for motion in map(Motion, x, u)))

    def adding(self, *new: Record) -> DataSet:
        """With these records too, less those that tell least once there are too many."""
        sessions: dict[int, list[Record]] = {}
        for record in (*self.records, *new):
            sessions.setdefault(record.session, []).append(record)
        own = sessions.pop(0, [])
        while is_too_much(own):
            _drop_one(own)
        while sum(map(_steps, sessions.values())) > MOST_REMEMBERED:
            reducible = [records for records in sessions.values() if len(records) > 1]
            if not reducible:
                break
            _drop_one(max(reducible, key=_steps))
        remembered = [record for records in sessions.values() for record in records]
        return DataSet((*remembered, *own), self.logged)


def is_too_much(records: list[Record]) -> bool:
    """Whether a data set would drop one of these rollouts of its own session."""
    return _steps(records) > MOST_TRANSITIONS and len(records) > FEWEST_RECORDS


def _steps(records: list[Record]) -> int:
    return sum(len(record.motion.u) for record in records)


def _drop_one(records: list[Record]) -> None:
    """Old checks go first: they are much alike. The first rollout stays: it explored."""
    old_checks = (i for i, record in enumerate(records[:-2]) if record.check)
    del records[next(old_checks, 1)]
