"""The rollouts that a fit learns from."""

from __future__ import annotations

from dataclasses import dataclass

from .dynamics import Motion

MOST_TRANSITIONS = 600  # remembered; at least FEWEST_RECORDS rollouts, however long
FEWEST_RECORDS = 4


@dataclass(frozen=True)
class Record:
    """One remembered rollout, as measured."""

    motion: Motion
    dt: float
    check: bool = False  # a check of this session, much like the others
    weight: float = 1.0
    session: int = 0  # 0 for this one; from 1 for those of learner.memory


@dataclass(frozen=True)
class DataSet:
    records: tuple[Record, ...] = ()

    def adding(self, *new: Record) -> DataSet:
        """Old checks go first: they are much alike. The first exploration stays."""
        records = [*self.records, *new]
        transitions = sum(len(record.motion.u) for record in records)
        while transitions > MOST_TRANSITIONS and len(records) > FEWEST_RECORDS:
            oldest = next((i for i, record in enumerate(records[:-2]) if record.check), 1)
            transitions -= len(records.pop(oldest).motion.u)
        return DataSet(tuple(records))
