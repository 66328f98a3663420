"""`pi2-ddp learn` from start to exit, over ROS and without: python -m benchmarks.lockstep."""

import resource
import statistics
import tempfile
import time

import numpy as np

from pi2_ddp_ros.policy_file import load_policy
from testbed.standin.processes import Bench

# A generation is 15 exploring rollouts and one that checks the policy.
GENERATIONS = ["--set", "learner.algorithm=pi2_ddp", "--set", "learner.max_rollouts=1601"]
CASES = {"the default": ([], 5), "100 generations of `pi2_ddp`": (GENERATIONS, 1)}


def timed(words):
    """Seconds on the wall and of CPU, the rollouts, and the policy."""
    with tempfile.TemporaryDirectory() as folder, Bench(folder) as bench:
        began, used = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = bench.command("learn", "--out", bench.out, *words)
        assert command.ends(patience=600) == 0
        wall, cpu = time.monotonic() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        return wall, cpu - used, bench.summary()["rollouts"], load_policy(bench.out).policy


def main():
    print("| session | rollouts | over ROS, s (CPU) | `--no-ros`, s (CPU) | same policy |")
    for name, (words, repeats) in CASES.items():
        cells, policies = [], []
        for way in ([], ["--no-ros"]):
            wall, cpu, rollouts, policy = zip(
                *(timed(words + way) for _ in range(repeats)), strict=True
            )
            cells.append(f"{statistics.median(wall):.1f} ({statistics.median(cpu):.1f})")
            policies.append(policy[0].arrays().values())
        same = "to the bit" if all(map(np.array_equal, *policies)) else "NO"
        print(f"| {name} | {rollouts[0]} | {' | '.join(cells)} | {same} |", flush=True)


if __name__ == "__main__":
    main()
