"""Run these parts, or all: table, head_starts, peers, random and waiting."""

import argparse
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from testbed.cases import Case, random_case, table

from . import head_starts, waiting
from .peers import PEERS

WITH_PEERS = ("paper", "panda")
TABLE = (
    "task",
    "target",
    "met",
    "score: median, worst",
    "rollouts: median, most",
    "limits passed",
    "guarded",
)
UNSEEN = 100  # the first of the random tasks that played no part in the learner's design
SCORES = (1.001, 1.01, 1.02, 1.05, 1.1, 1.5)


def show(header, rows):
    print("\n| " + " | ".join(header) + " |\n|" + " --- |" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def column(outcomes, name):
    return np.array([getattr(outcome, name) for outcome in outcomes])


def table_row(case, seeds):
    outcomes = [case.run(seed) for seed in range(seeds)]
    scores, rollouts = column(outcomes, "score"), column(outcomes, "rollouts")
    return (
        case.name,
        f"{case.score} in {case.rollouts}",
        f"{np.sum(scores <= case.score)} of {seeds}",
        f"{np.median(scores):.4f}, {scores.max():.4f}",
        f"{np.median(rollouts):g}, {rollouts.max()}",
        column(outcomes, "violations").sum(),
        column(outcomes, "guarded").sum(),
    )


def peer_rows(case, seeds):
    rows = []
    for name, method in {"**pi2_ddp_memory**": Case.run, **PEERS}.items():
        outcomes = [method(case, seed) for seed in range(seeds)]
        score, rollouts, seconds = (
            np.median(column(outcomes, field)) for field in ("score", "rollouts", "seconds")
        )
        passed = np.median(column(outcomes, "violations"))
        rows.append(
            (case.name, name, f"{rollouts:g}", f"{seconds:.2f}", f"{score:.5g}", f"{passed:g}")
        )
    return rows


def random_outcome(number):
    case = random_case(number)
    return case.name, np.any(case.config.sim.coulomb_friction), case.run(number)


def random_rows(results):
    for name, rubs in (("no friction", False), ("friction", True)):
        outcomes = [outcome for _, friction, outcome in results if friction == rubs]
        scores = column(outcomes, "score")
        totals = (column(outcomes, field).sum() for field in ("rollouts", "violations", "guarded"))
        within = (np.sum(scores <= score) for score in SCORES)
        yield name, len(scores), *within, f"{scores.max(initial=0):.3f}", *totals


def main():
    parts = ["table", "head_starts", "peers", "random", "waiting"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--peer-seeds", type=int, default=1)
    parser.add_argument("--tasks", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()

    def each(function, items):
        return Parallel(arguments.jobs, return_as="generator")(map(delayed(function), items))

    if "table" in arguments.parts:
        show(TABLE, each(partial(table_row, seeds=arguments.seeds), table()))
    if "head_starts" in arguments.parts:
        show(TABLE, head_starts.rows(table_row, arguments.seeds))
        print(
            "\nTorque noise on noisy, N·m: {} overall, {} at worst".format(
                *head_starts.torque_noise()
            )
        )
    if "peers" in arguments.parts:
        cases = [case for case in table() if case.name in WITH_PEERS]
        groups = each(partial(peer_rows, seeds=arguments.peer_seeds), cases)
        header = "task", "method", "rollouts", "CPU s", "score", "rollouts past a limit"
        show(header, (row for rows in groups for row in rows))
    if "random" in arguments.parts:
        results = list(each(random_outcome, range(UNSEEN, UNSEEN + arguments.tasks)))
        header = "plant", "tasks", *(f"≤ {score}" for score in SCORES), "worst"
        show((*header, "rollouts", "limits passed", "guarded"), random_rows(results))
        worst = sorted(results, key=lambda result: -result[2].score)[:5]
        print("\nWorst:", ", ".join(f"{name} ({outcome.score:.3f})" for name, _, outcome in worst))
    if "waiting" in arguments.parts:
        with threadpool_limits(1):
            show(("task", "update, s: median", "longest", "peak MB"), waiting.rows())


if __name__ == "__main__":
    main()
