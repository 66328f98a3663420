"""Seeded faults at random moments of real sessions on the stand-in: python -m benchmarks.faults."""

import argparse
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from testbed.standin.faults import FAULTS, PHASES, suffer
from testbed.standin.processes import Bench


def case(rate, timeout, seed):
    random = np.random.default_rng([seed, 1])
    kind = list(FAULTS)[seed % len(FAULTS)]
    phase = str(random.choice(list(PHASES), p=[0.1, 0.2, 0.1, 0.5, 0.1]))
    # The first rollout commissions the arm, and leaves it at home; the third is fast.
    after = 0 if phase == "measuring" else 2 * int(random.integers(2))
    mass = float(random.choice([0.4, 1, 1.6]))
    setup = {"mass": mass, "rate": rate}
    # Rounds take turns between a brake and a holding controller.
    setup["managed"] = seed // len(FAULTS) % 2 == 1
    setup["settings"] = {"control.state_timeout": timeout}
    try:
        with tempfile.TemporaryDirectory() as folder, Bench(folder) as bench:
            failures, braked = suffer(bench, kind, seed, phase=phase, after=after, **setup)
    except (TimeoutError, AssertionError) as error:
        failures, braked = [repr(error)], "unknown"
    outcome = "; ".join(failures) or f"ok, stopped by the {braked}"
    print(f"{seed}: {kind} while {phase}, {after} rollouts in, mass x{mass}: {outcome}", flush=True)
    return kind, not failures, braked


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--rate", type=float, default=500, help="of the joint states, Hz")
    parser.add_argument("--timeout", type=float, default=0.1, help="control.state_timeout, s")
    arguments = parser.parse_args()
    outcomes = defaultdict(list)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        seeds = range(arguments.first, arguments.first + arguments.count)
        for kind, *outcome in pool.map(partial(case, arguments.rate, arguments.timeout), seeds):
            outcomes[kind].append(outcome)
    print("| fault | ended well | what had the arm at the end |\n| --- | --- | --- |")
    for kind, rows in outcomes.items():
        takers = ", ".join(f"{name} {n}" for name, n in Counter(row[1] for row in rows).items())
        print(f"| {kind} | {sum(row[0] for row in rows)} of {len(rows)} | {takers} |")


if __name__ == "__main__":
    main()
