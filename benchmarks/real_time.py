"""Learn the friction task on the stand-in driver, in real time: python -m benchmarks.real_time.

The stand-in has 10 ms of latency, the noisy task's sensors, real gravity, and runs at 500 Hz.
"""

import argparse
import tempfile
import time

from pi2_ddp_ros import Policy, learn
from pi2_ddp_ros.control.execution import execute
from pi2_ddp_ros.plants import Simulator
from pi2_ddp_ros.policy import Trials
from pi2_ddp_ros.policy_file import load_policy
from pi2_ddp_ros.problem import Problem

from .standin.processes import Bench, wait_for
from .standin.rig import driver_config


def simulated_twin():
    """The same plant and the same limits, with neither latency nor noise."""
    twin = {"control.driver": False, "control.torque_rate": 10, "learner.algorithm": "ddp"}
    return driver_config(twin)


def replayed_cost(policy: Policy) -> float:
    config = simulated_twin()
    problem = Problem.from_config(config)
    trial = Trials.checking(policy, problem.start)
    return execute(problem, Simulator(problem.robot, config), trial, 0).costs[0]


def session(seed, optimum):
    with tempfile.TemporaryDirectory() as folder, Bench(folder) as bench:
        bench.write(driver_config({"learner.seed": seed, "learner.max_rollouts": 12}))
        driver, operator = bench.driver(seed=seed), bench.operator()
        controller, learner = bench.node("controller"), bench.node("learner")
        operator.arm()
        began = time.monotonic()
        wait_for(lambda: operator.status["ended"], "the end", 300)
        truth, status = driver.order(), operator.status
        if learner.ends() or controller.ends():
            print(learner.output, controller.output)
        summary = bench.summary()
        replayed = replayed_cost(load_policy(bench.out).policy)
        reaction = [status[f"reaction, {name} (ms)"] for name in ("median", "99th percentile")]
        print(
            f"| {seed} | {summary['rollouts']} | {time.monotonic() - began:.0f} "
            f"| {summary['cost'] / optimum:.3f} | {replayed / optimum:.3f} "
            f"| {len(truth['violations'])} | {float(status['latency (ms)']):.1f} "
            f"| {' / '.join(f'{float(ms):.2f}' for ms in reaction)} "
            f"| {' / '.join(f'{1e3 * s:.2f}' for s in truth['round_trip'])} |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    optimum = learn(simulated_twin()).cost
    print(f"The optimum under the same limits costs {optimum:,.0f}.")
    print(
        "| seed | rollouts | s | measured cost / optimum | replayed / optimum | limits passed "
        "| latency, ms | callback, ms (median / 99%) | round trip, ms (median / 99%) |"
    )
    for seed in range(parser.parse_args().seeds):
        session(seed, optimum)


if __name__ == "__main__":
    main()
