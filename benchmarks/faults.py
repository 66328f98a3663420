"""Seeded faults at random moments of real sessions on the stand-in: python -m benchmarks.faults."""

import argparse
import signal
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from pi2_ddp_ros.results.journal import Journal, holds_session

from .standin.processes import Bench, wait_for
from .standin.rig import SWITCHING, driver_config

# What the controller or the learner must say of each.
FAULTS = {
    "learner killed": "the learner node has died",
    "controller killed": "the controller node has died",
    "states stop": "the joint states have stopped",
    "states freeze": "the joint states froze",
    "states turn NaN": "NaN",
    "driver restarts": "restarted",
    "arm pushed": "pushed or blocked",
    "arm blocked": "blocked",
    "second commander": "a second commander",
    "clock jumps": "jumped",
    "Ctrl-C": "interrupted",
    "SIGTERM": "SIGTERM",
}
# The seconds into each phase within which a fault strikes.
PHASES = {"measuring": 1.5, "homing": 0.4, "settling": 0.1, "executing": 0.8, "retreating": 0.3}


def strike(kind, random, driver, learner, controller):
    joint, sign = int(random.integers(3)), float(random.choice([-1, 1]))
    orders = {
        "states stop": {"fault": "stop"},
        "states freeze": {"fault": str(random.choice(["freeze", "freeze_stamps"]))},
        "states turn NaN": {"fault": str(random.choice(["nan", "nan_velocity"])), "joint": joint},
        "driver restarts": {"fault": "restart", "duration": random.uniform(0.2, 1)},
        "arm pushed": {
            "fault": "push",
            "joint": joint,
            "size": sign * random.uniform(0.5, 0.7),
            "duration": random.uniform(0.2, 0.5),
        },
        "arm blocked": {"fault": "block", "joint": joint},
        "second commander": {"fault": "rival"},
        "clock jumps": {"fault": "clock", "size": sign * random.uniform(1, 1000)},
    }
    signals = {
        "learner killed": [(learner, signal.SIGKILL)],
        "controller killed": [(controller, signal.SIGKILL)],
        "Ctrl-C": [(learner, signal.SIGINT), (controller, signal.SIGINT)],
        "SIGTERM": [(controller, signal.SIGTERM)],
    }
    if kind in orders:
        driver.order(**orders[kind])
    for process, number in signals.get(kind, ()):
        process.send_signal(number)


def suffer(bench, kind, seed, *, phase, after=0, settings=None, **options):
    """Strike in this phase, after so many rollouts. Return what went wrong, and what braked."""
    random = np.random.default_rng(seed)
    takeover = SWITCHING if options.get("managed") else {}
    bench.write(driver_config({"learner.seed": seed} | takeover | (settings or {})))
    driver, operator = bench.driver(seed=seed, **options), bench.operator()
    controller, learner = bench.node("controller"), bench.node("learner")
    operator.arm()

    def halted():
        return operator.status["ended"] or "paused" in operator.status["text"]

    wait_for(lambda: learner.output.count("\nrollout ") >= after or halted(), "the first rollouts")
    wait_for(lambda: operator.status["phase"] == phase or halted(), phase)
    time.sleep(random.uniform(0, PHASES[phase]))
    if halted():
        return [f"halted before the fault: {operator.status['text']}"], "unknown"
    strike(kind, random, driver, learner, controller)
    if kind in ("arm pushed", "arm blocked"):
        wait_for(halted, "a pause")
        wait_for(lambda: operator.status["phase"] in ("holding", "finished"), "rest")
        time.sleep(0.5)
        if not operator.status["ended"]:
            operator.call("stop")
    learner.ends(), controller.ends()
    wait_for(lambda: driver.order()["taken_by"] and driver.order()["speed"] < 0.02, "a standstill")
    truth, output = driver.order(), learner.output + controller.output
    batches = list(Journal(bench.out).batches()) if holds_session(bench.out) else []
    sound = sum(not batch.rollouts.spoiled[0] for batch in batches)
    checks = {
        f"passed {truth['violations']}": not truth["violations"],
        "no clear message": FAULTS[kind] in output,
        "vouched for unwatched time": kind != "controller killed"
        or "No limit passed" not in output,
        "a traceback": "Traceback" not in output,
        "lost a rollout": len(batches) >= after,
        "kept a disturbed rollout": sound <= after or phase == "retreating",
    }
    return [f"{text}\n{output}" for text, passed in checks.items() if not passed], truth["taken_by"]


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
