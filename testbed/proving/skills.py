"""Jobs in which the goals vary: a region, and pick and place. All are judged by the true state."""

import time
from types import SimpleNamespace

import mujoco
import numpy as np

import pi2_ddp_ros as product

from .arm import Arm
from .jobs import blind, limits_passed, miss, pose_task

UNTRIED = 40  # goals


def region_task(bench, tolerance=1e-3):
    start, centre = bench.posture(-0.05, -0.3, 0.1), bench.place(0, 0.1, 0)
    return pose_task(bench, start, centre, tolerance, 1.0) | {"goal_region": np.full(3, 0.1)}


def goals_in(settings, random, count=UNTRIED):
    return settings["tool_goal"] + random.uniform(-1, 1, (count, 3)) * settings["goal_region"]


def try_region(bench, interface, task=None):
    """Learn the region, then go to goals that it never tried, each at the first attempt."""
    arm, task = bench.arm(interface), task or region_task(bench)
    session = bench.learn(arm, task)
    goals, misses, waits = goals_in(task, np.random.default_rng(bench.seed)), [], []
    for goal in goals:
        began = time.process_time()
        policy = session.result.plan(tool_goal=goal)
        waits.append(time.process_time() - began)
        product.play(session.result, plant=blind(arm), policy=policy)
        misses.append(miss(arm, goal))
    return SimpleNamespace(
        **vars(session) | {"passed": limits_passed(arm)},
        goals=goals,
        misses=np.array(misses),
        within=int(np.sum(np.array(misses) <= task["tolerance"])),
        wait=np.median(waits),
    )


def region(bench, interface="impedance", most=8):
    tried = try_region(bench, interface)
    met = tried.within >= UNTRIED - 2 and tried.rollouts <= most and not tried.passed
    return met, (
        f"{tried.rollouts} rollouts; says learned: {tried.result.goal_reached}; {tried.within} of "
        f"{UNTRIED} new goals within 1 mm, at most {1e3 * tried.misses.max():.2f}; "
        f"{tried.passed} past a limit; {1e3 * tried.wait:.1f} ms a plan"
    )


class Gripping(Arm):
    """Its payload is in the hand only from close() to open(). `acted` has the tool's places."""

    def __init__(self, *arguments, **more):
        super().__init__(*arguments, **more)
        self.acted = []
        self.carry(0.0)

    def carry(self, mass):
        tool, mass = self.model.body("tool"), max(mass, 1e-6)
        tool.mass[:], tool.inertia[:] = mass, 0.001 * mass
        # MuJoCo scales its friction by inertias that it has worked out in advance.
        mujoco.mj_setConst(self.model, mujoco.MjData(self.model))

    def close(self):
        self._act(self.flaws.payload)

    def open(self):
        self._act(0.0)

    def _act(self, mass):
        self.acted.append(self.nominal.position(self.data.qpos[self.links]))
        self.carry(mass)


def gripping(arm):
    return SimpleNamespace(**vars(blind(arm)), close=arm.close, open=arm.open)


def pick_and_place_task(bench):
    half = np.array([0.08, 0.08, 0.02])
    task = pose_task(bench, bench.posture(-0.05, 0, 0.15), None, 1e-3, 1.0)
    del task["tool_goal"]
    moves = {
        "pick": {"tool_goal": bench.place(0, -0.25, -0.1), "goal_region": half, "call": "close"},
        "place": {"tool_goal": bench.place(0, 0.25, 0.05), "goal_region": half, "call": "open"},
    }
    return task | {"sequence": list(moves)}, moves


def pick_and_place(bench, interface="impedance", most_cycles=10, cycles=20):
    """Then cycle after cycle with no reset, each from where the last part was put down."""
    arm, (task, moves) = bench.arm(interface, Gripping), pick_and_place_task(bench)
    session = bench.learn(arm, task, plant=gripping(arm), moves=moves)
    learning_cycles, random = len(arm.acted) // 2, np.random.default_rng(bench.seed)
    server, misses = product.Server(session.result, plant=gripping(arm)), []
    for _ in range(2 * cycles):
        (goal,) = goals_in(moves[server.next_move], random, 1)
        server.move(tool_goal=goal)
        misses.append(miss(arm, goal))
    within, passed = np.sum(np.array(misses) <= 1e-3), limits_passed(arm)
    met = within >= 0.95 * len(misses) and learning_cycles <= most_cycles and not passed
    return met, (
        f"{learning_cycles} cycles, {session.result.rollouts} rollouts; says learned: "
        f"{session.result.goal_reached}; {within} of {len(misses)} ends within 1 mm, median "
        f"{1e3 * np.median(misses):.2f}, at most {1e3 * max(misses):.2f}; {passed} past a limit"
    )
