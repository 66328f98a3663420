"""Random tasks on arms of six makes, each with a random draw of a real arm's ordinary flaws.

python -m benchmarks.proving.unseen [--first N] [--count N] [--jobs N]
"""

import argparse
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from benchmarks.hazards.arms import MAKES, Case, Hazards, random_task
from pi2_ddp_ros import Config, ConfigError, SessionError, learn
from pi2_ddp_ros.problem import Problem
from testbed.proving.jobs import REPLAYS, blind, limits_passed, replay

MOST_ROLLOUTS = 6
MOST_STRAIN = 0.8  # of a motor's effort that standing with the payload may take


@dataclass
class Outcome:
    case: Case
    rollouts: int
    limits_passed: int
    seconds: float
    ending: str
    said_reached: bool = False
    within: int = 0  # replays that met every tolerance, by the true state

    @property
    def reached(self):
        return self.said_reached and self.within >= REPLAYS - 1

    def __str__(self):
        return (
            f"{self.case.number} {self.case.make}: {self.ending} after {self.rollouts} rollouts, "
            f"{self.within} of {REPLAYS} replays within, {self.seconds:.1f} s"
        )


def draw(number):
    random = np.random.default_rng([number, 13])
    name = str(random.choice(list(MAKES)))
    make, rated = MAKES[name]
    while True:
        with suppress(ConfigError):  # a pose at which the arm touches itself
            settings = random_task(make, random) | {"learner.seed": number}
            # 1 or 2 mm at the tool; as many mrad would be finer than that on these arms.
            scale = 1 if "task.tool_goal" in settings else 3
            settings["task.tolerance"] = scale * float(random.choice([0.001, 0.002]))
            config = Config.from_settings(settings, Path("unseen.yaml"))
            problem = Problem.from_config(config)
            flaws = Hazards(
                payload=random.uniform(0, 0.5) * rated,
                inertia_error=random.uniform(0.1, 0.3),
                encoder_bits=int(random.integers(16, 20)),
                velocity_cutoff=random.uniform(25, 100),
                delay=0.001 * random.integers(1, 7),
                start_error=random.uniform(0.001, 0.005),
                torque_rate=random.uniform(8, 20) * problem.robot.limits.effort.max(),
            )
            case = Case(number, name, config, problem, flaws)
            if case.strain(case.arm()) < MOST_STRAIN:
                return case


def run(number):
    case = draw(number)
    arm, problem, began = case.arm(), case.problem, time.process_time()
    try:
        result, ending = learn(case.config, plant=blind(arm)), ""
    except SessionError as error:
        result, ending = None, str(error)
    seconds = time.process_time() - began
    outcome = Outcome(case, len(arm.logs), limits_passed(arm), seconds, ending)
    if result:
        outcome.ending, outcome.said_reached = result.stop_reason, result.goal_reached
        for _ in range(REPLAYS):
            replay(result, arm, problem.start[: arm.n])
            q, dq, *_ = arm.truth()
            final = np.tile(np.r_[q[-1], dq[-1]], (problem.steps + 1, 1))
            outcome.within += all(miss.met for miss in problem.misses(final))
    return outcome


def summary(outcomes):
    def count(condition):
        return sum(map(condition, outcomes))

    return (
        len(outcomes),
        count(lambda o: o.reached and o.rollouts <= MOST_ROLLOUTS),
        count(lambda o: o.reached),
        count(lambda o: o.said_reached),
        f"{np.median([o.rollouts for o in outcomes]):g}",
        count(lambda o: o.limits_passed),
    )


def described(number):
    outcome = run(number)
    print(outcome, flush=True)
    outcome.case = outcome.case.make  # all that the table needs; the rest cannot leave a worker
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    numbers = range(arguments.first, arguments.first + arguments.count)
    outcomes = Parallel(arguments.jobs)(map(delayed(described), numbers))
    print(
        "\n| arm | tasks | reached in 6 rollouts | in 10 | said so | median rollouts "
        "| limits passed |\n|" + " --- |" * 7
    )
    groups = {name: [o for o in outcomes if o.case == name] for name in MAKES}
    for name, group in (groups | {"all": outcomes}).items():
        if group:
            print("|", " | ".join(map(str, (name, *summary(group)))), "|")


if __name__ == "__main__":
    main()
