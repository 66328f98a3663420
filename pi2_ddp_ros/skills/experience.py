"""The rollouts that a skill rests on, by the payload that they carried."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ..control.feedback import as_commanded
from ..model import DataSet, Motion, Record
from ..model.data_set import is_too_much
from ..policy import Array, Rollouts, Trials
from ..safety.response import Response

# Of each payload. Feedback makes torques depend on the sensors' noise, and with many rollouts that
# are alike, a fit begins to take that for an effect of the arm.
MOST_CHECKS = 6
FEWEST_CHECKS = 2  # where rollouts are long: the newest, and the one that went furthest
MOST_EARLIER = 4  # payloads whose rollouts are kept once they have been replaced


@dataclass(frozen=True)
class Experience:
    """Payloads are numbered from 0. Those of `learner.memory` have negative numbers."""

    records: dict[int, tuple[Record, ...]] = field(default_factory=dict)
    responses: dict[int, Response] = field(default_factory=dict)  # on a torque arm

    @classmethod
    def of(cls, data: DataSet, response: Response | None = None) -> Experience:
        """From one session's data, and that which it remembers."""
        records: dict[int, tuple[Record, ...]] = {}
        for record in data.records:
            records[-record.session] = (*records.get(-record.session, ()), record)
        return cls(records, {0: response} if response else {})

    def __or__(self, other: Experience) -> Experience:
        return Experience(self.records | other.records, self.responses | other.responses)

    def knowing(self, load: int, response: Response | None) -> Experience:
        """With how the arm answers under this payload, if that was measured."""
        return self | Experience(responses={load: response} if response else {})

    def adding(self, load: int, trial: Trials, rollout: Rollouts, dt: float) -> Experience:
        """With one more rollout, and without those that tell least once there are too many."""
        known = self.knowing(load, trial.response)
        if rollout.spoiled[0]:
            return known
        motion = Motion(rollout.x[0], as_commanded(trial, rollout).u[0])
        records = [*self.records.get(load, ()), Record(motion, dt, not trial.exploring[0])]
        return known | Experience({load: _thinned(records)})

    def retiring(self, load: int) -> Experience:
        """The payload has changed, so its rollouts become those of an earlier one.

        Those show only the links and the friction, so the ones that moved the arm least go first.
        """
        records = dict(self.records)
        if retired := records.pop(load, ()):
            records[min(0, *self.records) - 1] = retired
        travels = {
            other: sum(travel(record.motion.x) for record in own)
            for other, own in records.items()
            if other < 0
        }
        for other in sorted(travels, key=travels.__getitem__)[:-MOST_EARLIER]:
            del records[other]
        responses = {other: each for other, each in self.responses.items() if other != load}
        return Experience(records, responses)

    def data(self, load: int) -> DataSet:
        """For a model with this payload. Each of the others counts as an earlier session."""
        others = [records for other, records in self.records.items() if other != load]
        earlier = [
            replace(record, session=number)
            for number, records in enumerate(others, start=1)
            for record in records
        ]
        return DataSet().adding(*earlier, *self.records.get(load, ()))


def travel(x: Array) -> float:
    """The size of a motion (N+1, 2n): the diagonal of the box that its joints sweep."""
    return float(np.linalg.norm(np.ptp(x[:, : x.shape[1] // 2], axis=0)))


def _thinned(records: list[Record]) -> tuple[Record, ...]:
    """The oldest check goes first, but not one of the longer half: short ones show no inertia."""
    while True:
        checks = [index for index, record in enumerate(records) if record.check]
        if len(checks) <= (FEWEST_CHECKS if is_too_much(records) else MOST_CHECKS):
            return DataSet().adding(*records).records
        checks.sort(key=lambda index: travel(records[index].motion.x))
        del records[min(checks[: (len(checks) + 1) // 2])]
