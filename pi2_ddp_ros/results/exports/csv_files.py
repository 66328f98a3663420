"""CSV. A column's name starts with its quantity, so no joint name can pass for a formula."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ...policy import Rollouts
from ...policy_file import SavedPolicy
from ..history import History
from ..stored_arm import interface_of

SET_POINT = ("q_set", "dq_set")


def _columns(quantities: Iterable[str], names: Sequence[str]) -> list[str]:
    return [f"{quantity}.{name}" for quantity in quantities for name in names]


def write_policy(saved: SavedPolicy, path: Path) -> None:
    """One row a step. The last row has only the final reference state."""
    policy, joints, motors = saved.policy, saved.joint_names, saved.motor_names
    gains = _columns(_columns(["gain"], motors), _columns(["q", "dq"], joints))
    states, quantities = policy.x_ref, ["q_ref", "dq_ref"]
    if policy.set_points is not None:
        states, quantities = np.hstack([states, policy.set_points]), [*quantities, *SET_POINT]
    header = ["time", *_columns(quantities, joints), *_columns(["u_ff"], motors), *gains]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for j, state in enumerate(states.tolist()):
            law = policy.u_ff[j : j + 1].ravel().tolist() + policy.gains[j : j + 1].ravel().tolist()
            row = [round(j * saved.dt, 9), *state, *law]
            writer.writerow(row + [""] * (len(header) - len(row)))


def write_rollouts(history: History, path: Path) -> None:
    """One row for each step of each rollout. A rollout's last row has no torque."""
    setup = history.setup
    has_servo = interface_of(setup["settings"]) != "torque"
    states = _columns(["q", "dq", *(SET_POINT if has_servo else ())], setup["joint_names"])
    torques = _columns(["u", "u_ff"] if has_servo else ["u"], setup["motor_names"])
    flags = ["exploring", "spoiled", "violated"]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        header = ["rollout", "time", *states, *torques, "step_cost", "guarded", *flags]
        writer.writerow(header + _measured_columns(history))
        for first, batch in history.batches():
            rollouts, trials = batch.rollouts, batch.trials
            all_states, all_torques = rollouts.x, rollouts.u
            if trials.set_points is not None:
                all_states = np.concatenate([all_states, trials.set_points], axis=2)
                all_torques = np.concatenate([all_torques, trials.u_ff], axis=2)
            for k, marks in enumerate(
                zip(trials.exploring, rollouts.spoiled, rollouts.violated, strict=True)
            ):
                steps = zip(
                    all_states[k].tolist(),
                    [*all_torques[k].tolist(), [""] * len(torques)],
                    rollouts.step_costs[k].tolist(),
                    [*rollouts.guarded[k].tolist(), False],
                    _measured(rollouts[k : k + 1]),
                    strict=True,
                )
                for j, (x, u, cost, guarded, measured) in enumerate(steps):
                    time, flagged = round(j * setup["dt"], 9), map(int, (guarded, *marks))
                    writer.writerow([first + k, time, *x, *u, cost, *flagged, *measured])


def _measured_columns(history: History) -> list[str]:
    for batch in history.journal.batches():
        if batch.rollouts.force is not None:
            return _columns(["force"], "xyz")
        if (outcome := batch.rollouts.outcome) is not None:
            return [f"outcome.{number}" for number in range(outcome.shape[1])]
    return []


def _measured(rollout: Rollouts) -> list[list[float]]:
    """For each state of a batch of one: the tool's force, or else the rollout's outcome."""
    if rollout.force is not None:
        return list(rollout.force[0].tolist())
    outcome = [] if rollout.outcome is None else rollout.outcome[0].tolist()
    return [outcome] * rollout.x.shape[1]
