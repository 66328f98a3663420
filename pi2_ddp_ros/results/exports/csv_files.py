"""CSV. A column's name starts with its quantity, so no joint name can pass for a formula."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...policy_file import SavedPolicy
from ..history import History


def _columns(quantities: Iterable[str], names: Sequence[str]) -> list[str]:
    return [f"{quantity}.{name}" for quantity in quantities for name in names]


def write_policy(saved: SavedPolicy, path: Path) -> None:
    """One row a step. The last row has only the final reference state."""
    policy, joints, motors = saved.policy, saved.joint_names, saved.motor_names
    gains = _columns(_columns(["gain"], motors), _columns(["q", "dq"], joints))
    header = ["time", *_columns(["q_ref", "dq_ref"], joints), *_columns(["u_ff"], motors), *gains]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for j, state in enumerate(policy.x_ref.tolist()):
            law = policy.u_ff[j : j + 1].ravel().tolist() + policy.gains[j : j + 1].ravel().tolist()
            row = [round(j * saved.dt, 9), *state, *law]
            writer.writerow(row + [""] * (len(header) - len(row)))


def write_rollouts(history: History, path: Path) -> None:
    """One row for each step of each rollout. A rollout's last row has no torque."""
    setup = history.setup
    states, torques = (
        _columns(["q", "dq"], setup["joint_names"]),
        _columns("u", setup["motor_names"]),
    )
    flags = ["exploring", "spoiled", "violated"]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["rollout", "time", *states, *torques, "step_cost", "guarded", *flags])
        for first, batch in history.batches():
            rollouts = batch.rollouts
            for k, marks in enumerate(
                zip(batch.trials.exploring, rollouts.spoiled, rollouts.violated, strict=True)
            ):
                steps = zip(
                    rollouts.x[k].tolist(),
                    [*rollouts.u[k].tolist(), [""] * len(torques)],
                    rollouts.step_costs[k].tolist(),
                    [*rollouts.guarded[k].tolist(), False],
                    strict=True,
                )
                writer.writerows(
                    [first + k, round(j * setup["dt"], 9), *x, *u, cost, *map(int, (guard, *marks))]
                    for j, (x, u, cost, guard) in enumerate(steps)
                )
