"""What went wrong in a rollout, in words: a passed limit, the guard, an abort or a fault."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...policy import Cause
from ..journal import Batch
from ..peak import Peak
from ..wording import quantity
from .peaks import Peaks
from .recorded_arm import RecordedArm


@dataclass(frozen=True)
class Event:
    rollout: int
    passed: list[str]  # the limits, with the worst first
    besides: list[str]


def events(arm: RecordedArm, first: int, batch: Batch, peaks: Peaks) -> Iterator[Event]:
    rollouts = batch.rollouts
    troubled = rollouts.guarded.any(axis=1) | rollouts.violated | rollouts.spoiled
    for k in np.flatnonzero(troubled).tolist():
        passed = _passed(arm, batch, k, peaks.of_rollout(k)) if rollouts.violated[k] else []
        yield Event(first + k, passed, list(_besides(arm, batch, k)))


def _passed(arm: RecordedArm, batch: Batch, k: int, peaks: list[Peak]) -> list[str]:
    # Torques are clipped, so they are never why a rollout counts as having passed a limit.
    watched = (peak for peak in peaks if peak.quantity != "torque")
    nearest_first = sorted(watched, key=lambda peak: peak.share, reverse=True)
    named = [peak.words(arm.dt) for peak in nearest_first if peak.is_over]
    for collision in batch.record.fields.get("collisions", []):
        if collision["k"] == k:
            depth, time = quantity(collision["depth"], "m"), collision["step"] * arm.dt
            named.append(f"it put {collision['what']} by {depth} at {time:.4g} s")
    if named:
        return named
    if batch.rollouts.cause[k] == Cause.LIMIT:
        culprit = arm.joints[batch.rollouts.culprit[k]]
        return [f"{culprit} passed its position or speed limit between the recorded steps"]
    return [
        "the recorded steps do not show which, as happens between two of them or while braking. "
        f"Nearest was this: {nearest_first[0].words(arm.dt)}"
    ]


def _besides(arm: RecordedArm, batch: Batch, k: int) -> Iterator[str]:
    rollouts = batch.rollouts
    if len(steps := np.flatnonzero(rollouts.guarded[k])):
        yield (
            f"the guard overrode the policy in {len(steps)} of the steps from "
            f"{steps[0] * arm.dt:.3g} s to {(steps[-1] + 1) * arm.dt:.3g} s"
        )
    if rollouts.cause[k] == Cause.FORCE:
        yield "it turned back as the force neared its limit"
    elif rollouts.cause[k]:
        cause = Cause(rollouts.cause[k]).name.lower().replace("_", " ")
        yield f"it was aborted ({cause}, at {arm.joints[rollouts.culprit[k]]}) and braked"
    elif rollouts.spoiled[k]:
        yield "a fault spoiled it, so it taught nothing"
