"""The proving arm's reach by this package and by what users do today, in one run.

python -m benchmarks.proving.peers [--seeds N]

The peers command at 1 kHz through the arm's own stiff servo, and follow a minimum-jerk path to a
posture that is given to them. This package commands at 50 Hz, and its rollouts include those
that confirm the result.
"""

import argparse
import time
from itertools import islice

import numpy as np

from testbed.proving import baselines
from testbed.proving.arm import TICK
from testbed.proving.jobs import REPLAYS, Bench, limits_passed, miss, pose_task, replay

TOLERANCE, DURATION = 1e-3, 0.9


def ours(interface):
    def run(bench, start, goal):
        arm, began = bench.arm(interface), time.process_time()
        session = bench.learn(arm, pose_task(bench, start, goal, TOLERANCE, DURATION))
        seconds = time.process_time() - began
        return arm, session.rollouts, seconds, lambda: replay(session.result, arm, start)

    return run


def peer(method):
    def run(bench, start, goal):
        arm = bench.arm("impedance", dt=TICK)
        path = baselines.minimum_jerk(start, arm.nominal.posture(goal, start), DURATION)
        began = time.process_time()
        commands = method(arm, path)
        seconds = time.process_time() - began
        return arm, len(arm.logs), seconds, lambda: baselines.run(arm, start, *commands)

    return run


METHODS = {
    **{f"**ours, by {each}**": ours(each) for each in ("torque", "impedance", "position")},
    "computed torque on the URDF": peer(baselines.computed_torque),
    "least squares, then computed torque": peer(baselines.least_squares),
    **{
        f"ILC, {count} rollouts": peer(
            lambda arm, path, count=count: [
                *islice(baselines.iterative_learning(arm, path), count)
            ][-1]
        )
        for count in (3, 4, 8)
    },
}


def row(name, seeds):
    rollouts, seconds, misses, met, passed = [], [], [], 0, 0
    for seed in range(seeds):
        bench = Bench(seed=seed)
        start, goal = bench.posture(-0.05, -0.3, -0.1), bench.place(0, 0.25, 0.15)
        arm, count, took, again = METHODS[name](bench, start, goal)
        own = []
        for _ in range(REPLAYS):
            again()
            own.append(miss(arm, goal))
        met += np.sum(np.array(own) <= TOLERANCE) >= REPLAYS - 1
        passed += limits_passed(arm)
        rollouts, seconds, misses = [*rollouts, count], [*seconds, took], [*misses, *own]
    return (
        f"| {name} | {np.median(rollouts):g}, {max(rollouts)} | {met} of {seeds} "
        f"| {1e3 * np.median(misses):.2f}, {1e3 * max(misses):.2f} | {passed} "
        f"| {np.median(seconds):.1f} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = parser.parse_args().seeds
    print(
        "| method | rollouts: median, most | 1 mm in 19 of 20 replays | miss, mm: median, worst "
        "| limits passed | CPU s |\n|" + " --- |" * 6
    )
    for name in METHODS:
        print(row(name, seeds), flush=True)
