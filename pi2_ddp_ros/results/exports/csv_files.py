"""CSV. A column's name starts with its quantity, so no joint name can pass for a formula."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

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
        writer.writerow(["rollout", "time", *states, *torques, "step_cost", "guarded", *flags])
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
                    strict=True,
                )
                writer.writerows(
                    [first + k, round(j * setup["dt"], 9), *x, *u, cost, *map(int, (guard, *marks))]
                    for j, (x, u, cost, guard) in enumerate(steps)
                )
