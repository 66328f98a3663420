"""Start the three nodes over and over, on an overloaded machine: python -m benchmarks.starts."""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from pi2_ddp_ros import Config, learn, load_policy
from testbed.standin.processes import Bench


def ends_well(expected, seed):
    """Each node exits with 0, and the policy is that of a run without ROS."""
    random = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder, Bench(folder) as bench:
        bench.write(Config.load("paper"))
        nodes = []
        for name in random.permutation(["learner", "controller", "simulator"]):
            nodes.append(bench.node(name))
            time.sleep(random.uniform(0, 0.3))
        try:
            good = not any(node.ends() for node in nodes)
        except TimeoutError:
            good = False
        good = good and np.array_equal(load_policy(bench.out).policy.u_ff, expected)
        if not good:
            print(seed, *(f"exit {node.poll()}: {node.output}" for node in nodes), sep="\n")
        return good


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=4, help="sessions at a time")
    arguments = parser.parse_args()
    session = partial(ends_well, learn(Config.load("paper")).policy.u_ff)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        good = sum(pool.map(session, range(arguments.count)))
    print(f"{good} of {arguments.count} sessions ended well")


if __name__ == "__main__":
    main()
