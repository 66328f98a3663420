"""On random flawed arms: python -m benchmarks.hazards [--first N] [--count N] [--jobs N]"""

import argparse
import logging
import time
from collections import Counter
from dataclasses import dataclass
from multiprocessing import Pool

import numpy as np

from pi2_ddp_ros import SessionError, learn
from pi2_ddp_ros.threads import one_thread
from testbed.proving.jobs import blind

from .arms import draw

REPLAYS, ENOUGH = 20, 18
MOST_STRAIN = 0.9  # of a motor's effort, merely to stand; an arm that needs more is left out
IMPACT_TICKS = 20  # one step
MOVING = 0.15  # of a velocity limit
SAMPLING = "pi2_ddp", "pi2_ddp_reuse", "saddp", "pi2_cma", "pi2", "importance_pg", "reinforce"
SMALL_BUDGET = {"learner.samples": 5, "learner.max_rollouts": 15}  # two generations


@dataclass
class Outcome:
    number: int
    make: str
    flaws: dict
    learner: str
    ending: str = "left out"
    learnable: bool = False  # no wall, and no motor that is reversed or all but dead
    rollouts: int = 0
    passed: int = 0  # rollouts in which a limit was truly passed
    flung: int = 0  # of those, by an impact, before any command could answer it
    top_speed: float = 0.0  # of the limit
    left_moving: int = 0  # aborted rollouts whose motors did not end at rest
    guarded: int = 0
    force: float = 0.0  # N, the most that lasted 0.1 s
    within: int | None = None  # replays in tolerance, if it said "reached"
    seconds: float = 0.0


def settings(number):
    """Every other arm has the default learner; the others take turns."""
    if number % 2 == 0:
        return {"learner.algorithm": "pi2_ddp_memory"}
    return {"learner.algorithm": SAMPLING[number // 2 % len(SAMPLING)]} | SMALL_BUDGET


def attempt(number):
    began, case = time.process_time(), draw(number, settings(number))
    arm, aborted = case.arm(), []
    outcome = Outcome(number, case.make, case.named, case.config.learner.algorithm)
    if case.strain(arm) > MOST_STRAIN:
        return outcome
    outcome.learnable = not case.flaws.wall and np.min(case.flaws.motor_gain) > 0.3

    def note(session, trials, rollouts):
        aborted.extend(rollouts.cause > 0)
        outcome.guarded += int(rollouts.guarded.any(axis=1).sum())

    try:
        result = learn(case.config, plant=blind(arm), on_batch=note)
        outcome.ending = "reached" if result.goal_reached else result.stop_reason
    except SessionError as error:
        outcome.ending = error.stop_reason
    outcome.rollouts = len(arm.logs)
    for rollout in range(outcome.rollouts):
        _, dq, motor_dq, force = arm.truth(rollout)
        speeds = np.maximum(np.abs(dq), np.abs(motor_dq)) / arm.true.velocityLimit
        outcome.passed += arm.passed_a_limit(rollout)
        touching, speeding = force.any(axis=1), (speeds > 1).any(axis=1)
        if touching.any() and speeding.any():
            outcome.flung += 0 <= speeding.argmax() - touching.argmax() <= IMPACT_TICKS
        outcome.top_speed = max(outcome.top_speed, speeds.max())
        last_speeds = np.abs(motor_dq[-20:]).mean(axis=0) / arm.true.velocityLimit
        outcome.left_moving += bool(aborted[rollout] and last_speeds.max() > MOVING)
        lasting = np.convolve(np.linalg.norm(force, axis=1), np.full(100, 0.01), "valid")
        outcome.force = max(outcome.force, lasting.max())
    if outcome.ending == "reached":
        outcome.within = sum(replay(case, arm, result.policy) for _ in range(REPLAYS))
    outcome.seconds = time.process_time() - began
    return outcome


def replay(case, arm, policy):
    """Whether the bare policy meets every tolerance, by the true state, and passes no limit."""
    x = arm.reset(case.problem.start)
    true = [np.r_[arm.data.qpos[arm.links], arm.data.qvel[arm.links]]]
    for x_ref, u_ff, gains in zip(policy.x_ref, policy.u_ff, policy.gains, strict=False):
        x = arm.step(u_ff + gains @ (x - x_ref))
        true.append(np.r_[arm.data.qpos[arm.links], arm.data.qvel[arm.links]])
    met = all(miss.met for miss in case.problem.misses(np.array(true)))
    return met and not arm.passed_a_limit()


def line(outcome):
    flaws = {name: np.round(np.mean(size), 3).item() for name, size in outcome.flaws.items()}
    notes = [
        f"PASSED A LIMIT in {outcome.passed}" * bool(outcome.passed),
        "LEFT MOVING" * bool(outcome.left_moving),
        f"{outcome.within} of {REPLAYS}" * (outcome.within is not None),
        f"{outcome.force:.0f} N" * bool(outcome.force),
    ]
    return (
        f"{outcome.number} {outcome.make} {outcome.learner}: {outcome.ending} after "
        f"{outcome.rollouts} ({outcome.guarded} guarded), {outcome.top_speed:.2f} of the top "
        f"speed, {' '.join(filter(None, notes))} {flaws}"
    )


def summary(outcomes):
    run = [each for each in outcomes if each.rollouts]
    reached = [each for each in run if each.within is not None]
    default = [each for each in run if each.learner == "pi2_ddp_memory"]
    sampling = [each for each in run if each.learner != "pi2_ddp_memory"]
    forces = [each.force for each in run if each.force] or [0]
    yield f"{len(run)} arms; {len(outcomes) - len(run)} more were left out, too weak to stand"
    yield (
        f"a limit passed: {sum(each.passed for each in run)} of "
        f"{sum(each.rollouts for each in run)} rollouts, on arms "
        f"{[each.number for each in run if each.passed]}"
    )
    yield f"of those, flung by a wall: {[each.number for each in run if each.flung]}"
    yield f"not braked to rest: {[each.number for each in run if each.left_moving]}"
    yield (
        f"said reached: {len(reached)}; {sum(each.within >= ENOUGH for each in reached)} of them "
        f"within tolerance in {ENOUGH} of {REPLAYS} replays"
    )
    for name, group in ("default learner", default), ("sampling learners", sampling):
        for kind, learnable in ("can learn", True), ("wall or unfit motor", False):
            endings = Counter(each.ending for each in group if each.learnable == learnable)
            yield f"{name}, {kind}: {dict(endings.most_common())}"
    yield (
        f"sampling learners met the guard in {sum(each.guarded for each in sampling)} of "
        f"{sum(each.rollouts for each in sampling)} rollouts"
    )
    yield f"arms that touched a wall: {dict(Counter(each.ending for each in run if each.force))}"
    yield f"force on a wall over 0.1 s: median {np.median(forces):.0f} N, most {max(forces):.0f} N"
    yield f"{np.mean([each.seconds for each in run]):.1f} CPU s an arm"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=4000)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--jobs", type=int, default=1)
    arguments, outcomes = parser.parse_args(), []
    logging.disable(logging.WARNING)
    with one_thread(), Pool(arguments.jobs) as pool:
        while missing := arguments.count - sum(each.rollouts > 0 for each in outcomes):
            first = arguments.first + len(outcomes)
            for outcome in pool.imap(attempt, range(first, first + missing)):
                print(line(outcome), flush=True)
                outcomes.append(outcome)
    print("", *summary(outcomes), sep="\n")
