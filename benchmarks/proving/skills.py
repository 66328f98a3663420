"""Goals that vary, on flawed arms: python -m benchmarks.proving.skills PART [--first N] [--count N]

region: the Panda's region by each interface, beside computed torque. pick: pick and place.
unseen: random regions on arms of six makes. speed: the time that Result.plan takes.
"""

import argparse
import time
from functools import partial

import numpy as np

from benchmarks.hazards.arms import MAKES
from pi2_ddp_ros import ConfigError, SessionError, learn, play
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.task.request import requested_task
from testbed.proving import baselines, skills
from testbed.proving.arm import TICK, Arm, nominal
from testbed.proving.jobs import Bench, blind, limits_passed, miss

from .servos import set_up
from .unseen import draw

INTERFACES = ("impedance", "torque", "position")
PEER_GOALS = 10  # of the 40
UNSEEN_GOALS = 20
REGION_SHARE = 0.08  # of the tool's distance from the base, as each half-width


def computed_torque(bench, task, goals):
    """The misses of the URDF's torques along a path of least jerk, under the maker's servo."""
    arm, misses = bench.arm("impedance", dt=TICK), []
    for goal in goals:
        end = nominal(bench.make).posture(goal)
        baselines.computed_torque(arm, baselines.minimum_jerk(task["start"], end, task["duration"]))
        misses.append(miss(arm, goal))
    return np.array(misses)


def region(seeds):
    for seed in seeds:
        bench = Bench(seed=seed)
        for interface in INTERFACES:
            print(f"seed {seed}, {interface}:", *skills.region(bench, interface), flush=True)
        task = skills.region_task(bench)
        goals = skills.goals_in(task, np.random.default_rng(seed))[:PEER_GOALS]
        misses = 1e3 * computed_torque(bench, task, goals)
        print(f"seed {seed}, computed torque: {misses.min():.1f} to {misses.max():.1f} mm")


def pick(seeds):
    for seed in seeds:
        for interface in INTERFACES:
            outcome = skills.pick_and_place(Bench(seed=seed), interface)
            print(f"seed {seed}, {interface}:", *outcome, flush=True)


def unseen_case(number):
    """A random reach as a region round its goal: by torques, or behind one of six servos."""
    case = draw(number)
    kind, config = "torque", case.config
    make_arm = partial(Arm, MAKES[case.make][0], case.flaws, "torque", number, config.task.dt)
    if number % 2:
        kind, make_arm, config = set_up(number // 2)
        case = draw(number // 2)
    problem = Problem.from_config(config)
    centre = problem.kinematics.position(problem.goal[: problem.robot.n])
    half_widths = np.full(3, REGION_SHARE * np.linalg.norm(centre))
    task = {"tool_goal": centre.tolist(), "goal_region": half_widths.tolist(), "tolerance": 1e-3}
    return f"{number} {case.make}, {kind}", make_arm(), config.override({"task": task})


def unseen(numbers):
    for number in numbers:
        name, arm, config = unseen_case(number)
        try:
            result = learn(config, plant=blind(arm))
        except (ConfigError, SessionError) as error:
            print(f"{name}: {len(arm.logs)} rollouts, {limits_passed(arm)} past a limit; {error}")
            continue
        misses = []
        for goal in skills.goals_in(vars(config.task), np.random.default_rng(number), UNSEEN_GOALS):
            try:
                play(result, plant=blind(arm), policy=result.plan(tool_goal=goal))
                misses.append(1e3 * miss(arm, goal))
            except ConfigError as error:
                print(" ", error)
                misses.append(np.inf)
        print(
            f"{name}: {result.stop_reason} after {result.rollouts}; says learned: "
            f"{result.goal_reached}; {np.sum(np.array(misses) <= 1)} of {UNSEEN_GOALS} within "
            f"1 mm, median {np.median(misses):.2f}; {limits_passed(arm)} past a limit",
            flush=True,
        )


def timed(function, *arguments, **more):
    began = time.process_time()
    return function(*arguments, **more), 1e3 * (time.process_time() - began)


def speed(seeds):
    """Warped plans, and the planner's for the same goals from a straight line."""
    bench = Bench(seed=seeds[0])
    for interface in INTERFACES:
        task = skills.region_task(bench)
        result = bench.learn(bench.arm(interface), task).result
        first, goals = timed(result.plan)[1], skills.goals_in(task, np.random.default_rng(0))
        skill, move = result.skill, result.problem.moves[0]
        quick = [timed(result.plan, tool_goal=goal) for goal in goals]
        hops = zip(quick, goals[::-1], strict=True)
        onward = [timed(result.plan, tool_goal=g, start=p.x_ref[-1, :7])[1] for (p, _), g in hops]
        cold, excess = [], []
        for policy, _ in quick[:10]:
            solution, milliseconds = timed(skill.solved, policy.request)
            cost = requested_task(move, policy.request, result.problem.arm, policy.x_ref).cost
            torques = (skill.fit(0).through(each.x_ref) for each in (policy, solution.policy))
            efforts = [cost.by_term(motion.x, motion.u)["effort"] for motion in torques]
            cold.append(milliseconds)
            excess.append(efforts[0] / efforts[1] - 1)
        print(
            f"{interface}: in the region {np.median([ms for _, ms in quick]):.1f} ms, from goal to "
            f"goal {np.median(onward):.1f}, by the planner {np.median(cold):.0f}, the first call "
            f"{first:.0f}; effort {np.median(excess):+.1%} of the planner's, "
            f"at most {max(excess):+.1%}"
        )
    ball = {"type": "sphere", "center": bench.place(0, -0.12, -0.04), "radius": 0.05}
    limits = {"acceleration_limit": 6.0, "torque_rate_limit": 1000.0, "tool_floor": 0.0}
    arm = bench.arm("impedance")
    result = bench.learn(arm, task, terms={"ball": ball}, robot=limits).result
    plans = []
    for goal in goals:
        try:
            plans.append(timed(result.plan, tool_goal=goal))
        except ConfigError as refusal:
            print("refused:", refusal)
    met = sum(play(result, plant=blind(arm), policy=each).within_tolerances for each, _ in plans)
    median, nine_tenths = np.percentile([ms for _, ms in plans], [50, 90])
    print(
        f"a ball in the way, 6 rad/s²: {median:.1f} ms, 90% in {nine_tenths:.1f}; {met} goals met"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (region, pick, unseen, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=10)
    arguments = parser.parse_args()
    parts[arguments.part](range(arguments.first, arguments.first + arguments.count))
