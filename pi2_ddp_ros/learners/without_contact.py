"""Rollouts as the arm would have run them alone, so that a model learns nothing that it touched."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..control.feedback import as_commanded
from ..model import Motion, Record
from ..model.servo.contact import Belief, estimate_forces, without_force
from ..model.servo.residuals import Residuals
from ..policy import Rollouts, Trials
from ..robot.arm import Arm

LOADED = 0.5  # N of expected force, from which the tool is meant to be in contact
KEPT_FIRST, KEPT_LAST = 3, 6  # rollouts of a session, which bounds the time of a fit


def evidence_of(
    arm: Arm, dt: float, trial: Trials, rollout: Rollouts, steps: int
) -> tuple[Record, Belief]:
    """Of the first steps of a batch of one."""
    assert trial.expected_force is not None
    assert rollout.force is not None
    motion = Motion(rollout.x[0, : steps + 1], as_commanded(trial, rollout).u[0, :steps])
    record = Record(motion, dt, check=not trial.exploring[0])
    if rollout.sensed:
        return record, Belief.from_sensor(rollout.force[0, : steps + 1], dt)
    loaded = np.linalg.norm(trial.expected_force[0, :steps], axis=1) > LOADED
    tool = arm.kinematics.position(motion.x[:-1, : arm.robot.n])
    return record, Belief.without_sensor(tool, loaded)


def for_a_model(arm: Arm, dt: float, batches: Sequence[tuple[Trials, Rollouts]]) -> list[Rollouts]:
    """One session's unspoiled rollouts `as_commanded`, less the torques of any contact."""
    if all(rollouts.force is None for _, rollouts in batches):
        return [as_commanded(trials, rollouts)[~rollouts.spoiled] for trials, rollouts in batches]
    sound = [(trial, rollout) for trial, rollout in batches if not rollout.spoiled[0]]
    del sound[KEPT_FIRST:-KEPT_LAST]
    if not sound:
        return []
    evidence = [evidence_of(arm, dt, *each, each[1].u.shape[1]) for each in sound]
    estimates = estimate_forces(arm, [(Residuals.of(arm, r), belief) for r, belief in evidence])
    return [
        replace(rollout, u=without_force(arm, record, estimate.force).motion.u[None])
        for (_, rollout), (record, _), estimate in zip(sound, evidence, estimates, strict=True)
    ]
