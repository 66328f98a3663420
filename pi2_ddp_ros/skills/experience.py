"""The rollouts that a skill rests on, by the payload that they carried."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ..control.feedback import as_commanded
from ..model import DataSet, Motion, Record
from ..policy import Rollouts, Trials
from ..safety.response import Response

# Of each payload. Feedback makes torques depend on the sensors' noise, and with many rollouts that
# are alike, a fit begins to take that for an effect of the arm.
MOST_CHECKS = 6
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

    def adding(self, load: int, trial: Trials, rollout: Rollouts, dt: float) -> Experience:
        """With one more rollout, and without those that tell least once there are too many."""
        responses = self.responses | ({load: trial.response} if trial.response else {})
        if rollout.spoiled[0]:
            return replace(self, responses=responses)
        motion = Motion(rollout.x[0], as_commanded(trial, rollout).u[0])
        records = list(self.records.get(load, ()))
        if (
            len(checks := [index for index, each in enumerate(records) if each.check])
            >= MOST_CHECKS
        ):
            del records[checks[0]]
        data = DataSet(tuple(records)).adding(Record(motion, dt, not trial.exploring[0]))
        return Experience(self.records | {load: data.records}, responses)

    def retiring(self, load: int) -> Experience:
        """The payload has changed, so its rollouts become those of an earlier one."""
        earlier = sorted(other for other in self.records if other < 0)[: MOST_EARLIER - 1]
        records = {k: own for k, own in self.records.items() if k >= 0 or k in earlier}
        if retired := records.pop(load, ()):
            records[min(earlier, default=0) - 1] = retired
        return replace(self, records=records)

    def data(self, load: int) -> DataSet:
        """For a model with this payload. Each of the others counts as an earlier session."""
        others = [records for other, records in self.records.items() if other != load]
        earlier = [
            replace(record, session=number)
            for number, records in enumerate(others, start=1)
            for record in records
        ]
        return DataSet().adding(*earlier, *self.records.get(load, ()))
