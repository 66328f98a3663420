"""Learn the friction task on the stand-in driver, in real time: python -m benchmarks.real_time.

The stand-in has 10 ms of latency, the noisy task's sensors, real gravity, and runs at 500 Hz.
"""

import argparse
import tempfile
import time

import numpy as np

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.interpolation import resampled
from pi2_ddp_ros.policy_file import load_policy
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.safety.guard import Guard
from testbed.standin.processes import Bench, wait_for
from testbed.standin.rig import driver_config
from testbed.standin.twin import replayed_cost, simulated_twin

PERIOD = 0.002  # s between states
# Out of the motion's way, but they make the guard do its full check for every state.
FENCES = {"robot.tool_floor": -0.5, "robot.tool_box": [-1.2, -1.2, -0.6, 1.2, 1.2, 2.0]}


def session(seed, optimum, fenced):
    settings = {"learner.seed": seed, "learner.max_rollouts": 12} | (FENCES if fenced else {})
    with tempfile.TemporaryDirectory() as folder, Bench(folder) as bench:
        bench.write(driver_config(settings))
        driver, operator = bench.driver(seed=seed), bench.operator()
        controller, learner = bench.node("controller"), bench.node("learner")
        operator.arm()
        began = time.monotonic()
        wait_for(lambda: operator.status["ended"], "the end", 300)
        truth, status = driver.order(), operator.status
        if learner.ends() or controller.ends():
            print(f"| {seed} | failed: {learner.output.splitlines()[-1]} |", flush=True)
            return
        summary = bench.summary()
        replayed = replayed_cost(load_policy(bench.out).policy)
        reaction = [status[f"reaction, {name} (ms)"] for name in ("median", "99th percentile")]
        print(
            f"| {seed}{', floor and box' * fenced} | {summary['rollouts']} "
            f"| {time.monotonic() - began:.0f} "
            f"| {summary['cost'] / optimum:.3f} | {replayed / optimum:.3f} "
            f"| {len(truth['violations'])} | {float(status['latency (ms)']):.1f} "
            f"| {' / '.join(f'{float(ms):.2f}' for ms in reaction)} "
            f"| {' / '.join(f'{1e3 * s:.2f}' for s in truth['round_trip'])} |",
            flush=True,
        )


def guard_times(task):
    """The guard's seconds for each state of a learned motion, at 500 Hz."""
    config = Config.load(task)
    problem, policy = Problem.from_config(config), learn(config).policy
    guard, seconds = Guard(problem.arm, PERIOD), []
    places = np.arange(0, problem.steps, PERIOD / problem.dt)
    states = resampled(np.arange(problem.steps + 1), policy.x_ref, places)
    for x, u in zip(states, policy.u_ff[places.astype(int)], strict=True):
        began = time.perf_counter()
        guard.filter(x[None], u[None])
        seconds.append(time.perf_counter() - began)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    optimum = learn(simulated_twin()).cost
    print(f"The optimum under the same limits costs {optimum:,.0f}.")
    print(
        "| seed | rollouts | s | measured cost / optimum | replayed / optimum | limits passed "
        "| latency, ms | callback, ms (median / 99%) | round trip, ms (median / 99%) |"
    )
    for fenced in (False, True):
        for seed in range(parser.parse_args().seeds):
            session(seed, optimum, fenced)
    for task in ("ur5", "panda"):
        median, slow = 1e3 * np.percentile(guard_times(task), [50, 99])
        print(f"The guard alone, with the {task}'s geometry: {median:.2f} / {slow:.2f} ms")


if __name__ == "__main__":
    main()
