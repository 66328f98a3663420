"""A policy that was learned by torques, played on an arm that has changed since, unannounced.

python -m benchmarks.hazards.changed [--first N] [--count N]
"""

import argparse
import logging
from collections import defaultdict
from dataclasses import replace

import numpy as np

from benchmarks.proving.unseen import draw
from pi2_ddp_ros import learn, play
from testbed.proving.jobs import blind

from .arms import MAKES


def changes(case):
    rated, n = MAKES[case.make][1], case.problem.robot.n
    for share in 0.5, 0.8, 1.0:
        yield f"{share:.0%} of the rated payload", {"payload": share * rated}
    yield "one motor reversed", {"motor_gain": np.where(np.arange(n) == case.number % n, -1, 1)}
    yield "all motors reversed", {"motor_gain": -1.0}


def plays(number):
    """For each change: its name, whether a limit was passed, and the top speed over its limit."""
    case = draw(number)
    case = replace(case, flaws=replace(case.flaws, payload=0.0))
    result = learn(case.config, plant=blind(case.arm()))
    for name, change in changes(case):
        arm = replace(case, flaws=replace(case.flaws, **change)).arm()
        play(result, plant=blind(arm))
        speeds = np.abs(arm.truth()[1]) / arm.true.velocityLimit
        yield name, arm.passed_a_limit(), speeds.max()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=100)
    parser.add_argument("--count", type=int, default=30)
    arguments, rows = parser.parse_args(), defaultdict(list)
    logging.disable(logging.WARNING)
    for number in range(arguments.first, arguments.first + arguments.count):
        for name, *figures in plays(number):
            rows[name].append(figures)
    print("| change | limits passed | top speed, of the limit |\n|" + " --- |" * 3)
    for name, figures in rows.items():
        passed, speeds = np.array(figures).T
        print(f"| {name} | {passed.sum():.0f} of {len(passed)} | {speeds.max():.2f} |")
