"""Faults that strike a real session on the stand-in, and what must hold after each."""

import signal
import time

import numpy as np

from pi2_ddp_ros.results.journal import Journal, holds_session

from .processes import wait_for
from .rig import SWITCHING, driver_config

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
