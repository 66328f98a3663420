"""Random reaches and tracks on arms of six makes, behind servos of six kinds.

python -m benchmarks.proving.servos [--first N] [--count N] [--jobs N] [--hurried]

With --hurried, each reach gets a third of its time, mostly too little, and there is no track.
"""

import argparse
import time
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pinocchio as pin
from joblib import Parallel, delayed

from benchmarks.hazards.arms import MAKES
from pi2_ddp_ros import ConfigError, SessionError, learn, play
from testbed.proving import baselines
from testbed.proving.arm import TICK, Arm, nominal
from testbed.proving.jobs import Bench, blind, limits_passed, track_file, tracking_error
from testbed.proving.servos import Filtered, Hobby, Industrial

from .unseen import draw

# The interface, the plant, its longest delay (s), and the deflection at full torque (rad).
SERVOS = {
    "impedance": ("impedance", Arm, 0.02, (0.08, 0.3)),
    "soft impedance": ("impedance", Arm, 0.01, (0.5, 1.0)),
    "trailing": ("position", Arm, 0.02, (0.08, 0.3)),
    "industrial": ("position", Industrial, 0.08, (0.04, 0.1)),
    "filtered": ("position", Filtered, 0.02, (0.08, 0.3)),
    "hobby": ("position", Hobby, 0.02, (0.3, 0.8)),
}
TOLERANCE = 3e-4  # m at the tool; a goal in joint positions gets as many times 3 rad
REPLAYS, TRACK_ROLLOUTS = 10, 4


@dataclass
class Outcome:
    servo: str
    rollouts: int = 0  # of the reach
    said_reached: bool = False
    within: int = 0  # replays that met every tolerance, by the true state
    limits_passed: int = 0
    seconds: float = 0.0
    track: float = np.inf  # m, root mean square
    ilc: tuple = ()  # the same in ILC's fourth rollout, and in its tenth


def set_up(number):
    """The servo's name, a function that makes the arm, and the config of its reach."""
    case, random = draw(number), np.random.default_rng([number, 14])
    name = list(SERVOS)[number % len(SERVOS)]
    interface, kind, delay, deflections = SERVOS[name]
    make = MAKES[case.make][0]
    known = nominal(make)
    stiffness = known.model.effortLimit / random.uniform(*deflections)
    inertia = pin.crba(known.model, known.data, known.ready).diagonal() + make.armature
    damping = 2 * random.uniform(0.4, 1) * np.sqrt(stiffness * inertia)
    make = replace(make, stiffness=tuple(stiffness), damping=tuple(damping))
    flaws = replace(
        case.flaws,
        delay=round(random.uniform(0.001, delay), 3),
        servo_lag=random.uniform(0.02, 0.06),
        encoder_bits=max(case.flaws.encoder_bits, 17),
    )
    settings = {"control.interface": interface}
    if interface == "impedance":
        settings |= {"control.stiffness": stiffness.tolist(), "control.damping": damping.tolist()}
    settings["task.tolerance"] = TOLERANCE * (1 if case.config.task.tool_goal else 3)

    def arm(dt=case.config.task.dt, **changes):
        return kind(make, replace(flaws, **changes), interface, number, dt)

    return name, arm, case.config.override(settings)


def reach(outcome, arm, config):
    began = time.process_time()
    try:
        result = learn(config, plant=blind(arm))
    except SessionError:
        result = None
    outcome.rollouts, outcome.seconds = len(arm.logs), time.process_time() - began
    for _ in range(REPLAYS if result else 0):
        outcome.said_reached = result.goal_reached
        play(result, plant=blind(arm))
        q, dq, *_ = arm.truth()
        final = np.tile(np.r_[q[-1], dq[-1]], (result.problem.steps + 1, 1))
        outcome.within += all(miss.met for miss in result.problem.misses(final))
    outcome.limits_passed += limits_passed(arm)


def track(outcome, make_arm, config, random, *, with_peer):
    """Out and back in 2 s, each joint on a course of its own, at up to half of its top speed."""
    arm, phase = make_arm(start_error=0), baselines.minimum_jerk(0, np.pi, 2.0)
    waves = np.sin(phase[..., None] * np.arange(1, 4)) * random.uniform(-1, 1, (arm.n, 3))
    swing = waves.sum(axis=-1)
    top = np.abs(baselines.rate(swing)).max(axis=0) / arm.true.velocityLimit
    start = np.array(config.task.start)
    room = np.minimum(start - arm.true.lowerPositionLimit, arm.true.upperPositionLimit - start)
    path = start + swing * np.minimum(0.5 / top, np.minimum(0.25, room / 2) / np.abs(swing).max(0))
    cleared = dict.fromkeys(f"task.{name}" for name in ("start", "goal", "tool_goal", "duration"))
    task = {"task.track": track_file(Bench(arm.make), path), "task.tolerance": None}
    try:
        config = config.override(cleared | task | {"learner.max_rollouts": TRACK_ROLLOUTS + 1})
        learn(config, plant=blind(arm))
        outcome.track = tracking_error(arm, path, min(TRACK_ROLLOUTS, len(arm.logs)) - 1)
    except (ConfigError, SessionError) as error:
        print(error)
    outcome.limits_passed += limits_passed(arm)
    if with_peer:
        peer = make_arm(TICK, start_error=0)
        runs = islice(baselines.iterative_learning(peer, path), 10)
        errors = [tracking_error(peer, path) for _ in runs]
        outcome.ilc = errors[TRACK_ROLLOUTS - 1], errors[-1]


def run(number, hurried):
    name, make_arm, config = set_up(number)
    outcome = Outcome(name)
    if hurried:
        hurry = {"task.duration": max(config.task.duration / 3, 0.24), "learner.max_rollouts": 6}
        reach(outcome, make_arm(), config.override(hurry))
        return outcome
    reach(outcome, make_arm(), config)
    # ILC is told the servo's equation, which it knows only for these.
    told = SERVOS[name][1] in (Arm, Hobby)
    track(outcome, make_arm, config, np.random.default_rng([number, 15]), with_peer=told)
    print(number, outcome, flush=True)
    return outcome


def row(name, group):
    ilc = [each.ilc for each in group if each.ilc]
    cells = (
        name,
        len(group),
        sum(each.said_reached for each in group),
        sum(each.said_reached and each.within >= REPLAYS - 1 for each in group),
        f"{np.median([each.rollouts for each in group]):g}",
        f"{1e3 * np.median([each.track for each in group]):.3f}",
        ", ".join(f"{1e3 * error:.3f}" for error in np.median(ilc, axis=0)) if ilc else "",
        sum(each.limits_passed for each in group),
    )
    return "| " + " | ".join(map(str, cells)) + " |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--hurried", action="store_true")
    arguments = parser.parse_args()
    numbers = range(arguments.first, arguments.first + arguments.count)
    outcomes = Parallel(arguments.jobs)(delayed(run)(each, arguments.hurried) for each in numbers)
    print(
        "\n| servo | arms | said reached | and held | median rollouts | track in rollout 4, mm "
        "| ILC in 4 and 10, mm | limits passed |\n|" + " --- |" * 8
    )
    for name in SERVOS:
        if group := [each for each in outcomes if each.servo == name]:
            print(row(name, group))


if __name__ == "__main__":
    main()
