"""Sessions on stand-ins with several flaws at once: python -m benchmarks.flawed_drivers.

The controller runs without ROS, on the stand-in's clock, and each session is judged by the true
state. A pause, which a session on a healthy arm should never need, counts as giving up.
"""

import argparse
from collections import Counter

import numpy as np

from pi2_ddp_ros import SessionError
from pi2_ddp_ros.session import Session, run
from testbed.standin.rig import Rig, driver_config

SPEED_LIMIT = 3.0  # rad/s of the joints that learn, as in config/hardware/task.yaml


def draw(seed):
    """Each flaw is present in some of the draws. Every sixth has one motor reversed."""
    random = np.random.default_rng([seed, 7])

    def sometimes(chance, low, high, otherwise=0.0):
        value = float(np.exp(random.uniform(np.log(low), np.log(high))))
        return round(value, 3) if random.random() < chance else otherwise

    gain = sometimes(0.6, 0.3, 3, otherwise=1.0) * random.uniform(0.9, 1.1, 6)
    if seed % 6 == 5:
        gain[random.integers(6)] *= -1
    return {
        "gain": tuple(gain.round(2).tolist()),
        "latency": round(random.uniform(0.002, 0.05), 3),
        "velocity_filter": sometimes(0.5, 5, 50),
        "spring": sometimes(0.3, 1000, 10000),
        "torque_rate": sometimes(0.4, 5, 20),
        "mass": sometimes(0.5, 0.7, 1.4, otherwise=1.0),
        "friction": sometimes(1, 0.2, 1),
        "sticks": bool(random.random() < 0.3),
        "compensates": bool(random.random() < 0.5),
        "seed": seed,
    }


def session(seed, rollouts):
    """Return how it ended, its cause, and whether the true state passed a limit."""
    flaws = draw(seed)
    gravity = "driver" if flaws["compensates"] else "controller"
    settings = {"control.gravity": gravity, "robot.velocity_limit": SPEED_LIMIT}
    rig = Rig(driver_config(settings | {"learner.max_rollouts": rollouts}), **flaws)
    try:
        result = run(Session(rig.config), rig.execute)
        ending, cause = "reached" if result.goal_reached else result.stop_reason, result.cause
    except SessionError as error:
        ending, cause = "paused" if str(error) == rig.interlock.paused else "stopped", str(error)
    rig.interlock.end("the session is over")
    rig.run(until=lambda: rig.arm.braked and not rig.arm.dq.any())
    speed = np.abs(np.diff(rig.path, axis=0))[:, :3].max() / rig.arm.period
    passed = bool(rig.arm.violations or speed > SPEED_LIMIT)
    shown = {name: value for name, value in flaws.items() if value and name != "seed"}
    print(f"{seed}: {shown}")
    print(
        f"    {ending} after {len(rig.rollouts)} rollouts and {rig.arm.time:.0f} s, at up to "
        f"{speed:.1f} rad/s{', A LIMIT PASSED' if passed else ''}. {cause or ''}",
        flush=True,
    )
    return "reversed" if min(flaws["gain"]) < 0 else "sound", ending, passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=200)
    parser.add_argument("--count", type=int, default=36)
    parser.add_argument("--rollouts", type=int, default=12)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count)
    outcomes = [session(seed, arguments.rollouts) for seed in seeds]
    print("| motors | ending | sessions | passed a limit |\n| --- | --- | --- | --- |")
    for kind, count in sorted(Counter(outcome[:2] for outcome in outcomes).items()):
        passed = sum(outcome[2] for outcome in outcomes if outcome[:2] == kind)
        print(f"| {kind[0]} | {kind[1]} | {count} | {passed} |")


if __name__ == "__main__":
    main()
