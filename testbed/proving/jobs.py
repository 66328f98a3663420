"""Users' jobs on arm.py's arm.

Each job returns whether its target is met, and its figures. The package sees the plant's methods.
"""

import tempfile
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import yaml
from pinocchio.rpy import matrixToRpy

import pi2_ddp_ros as product

from . import baselines
from .arm import PANDA, TICK, Arm, Flaws, Make, nominal
from .throws import Thrower

REPLAYS = 20


@dataclass(frozen=True)
class Bench:
    make: Make = PANDA
    flaws: Flaws = Flaws()
    seed: int = 0

    def flawed(self, **changes):
        return replace(self, flaws=replace(self.flaws, **changes))

    def arm(self, interface, kind=Arm, **more):
        return kind(self.make, self.flaws, interface, self.seed, **more)

    def place(self, *offset):
        """A point near the tool's place in the ready posture."""
        known = nominal(self.make)
        return known.position(known.ready) + offset

    def posture(self, *offset):
        return nominal(self.make).posture(self.place(*offset))

    def learn(self, arm, task, plant=None, **sections):
        servo = (
            {"stiffness": self.make.stiffness, "damping": self.make.damping}
            if arm.interface == "impedance"
            else {}
        )
        settings = {
            "robot": {
                "urdf": f"package://example-robot-data/robots/{self.make.urdf}",
                "joints": self.make.joints,
                "tool": self.make.tool,
                "armature": float(np.median(self.make.armature)) / 2,
            },
            "control": {"gravity": "driver"}
            | ({"interface": arm.interface} if arm.interface != "torque" else {})
            | servo,
            "learner": {"seed": self.seed},
            "task": task,
        }
        for name, section in sections.items():
            settings[name] = settings.get(name, {}) | section
        folder = Path(tempfile.mkdtemp())
        (folder / "task.yaml").write_text(
            yaml.safe_dump({"/**": {"ros__parameters": plain(settings)}})
        )
        result = product.learn(
            product.Config.load(folder / "task.yaml"), plant=plant or blind(arm), out=folder / "out"
        )
        return SimpleNamespace(
            result=result, folder=folder / "out", rollouts=len(arm.logs), passed=limits_passed(arm)
        )


def plain(value):
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    return np.asarray(value).tolist()


def blind(arm):
    names = ("reset", "step" if arm.interface == "torque" else "follow", "outcome", "force")
    return SimpleNamespace(
        **{name: partial(getattr(arm, name)) for name in names if hasattr(arm, name)}
    )


def limits_passed(arm):
    return sum(arm.passed_a_limit(i) for i, log in enumerate(arm.logs) if log)


def replay(result, arm, start):
    """A torque policy runs by the documented formula, with no guard."""
    if arm.interface != "torque":
        product.play(result, plant=blind(arm))
        return
    policy, x = result.policy, arm.reset(np.r_[start, 0 * start])
    for x_ref, u_ff, gains in zip(policy.x_ref, policy.u_ff, policy.gains, strict=False):
        x = arm.step(u_ff + gains @ (x - x_ref))


def miss(arm, goal, rollout=-1):
    return np.linalg.norm(arm.nominal.position(arm.truth(rollout)[0][-1]) - goal)


def pose_task(bench, start, goal, tolerance, duration):
    down = matrixToRpy(nominal(bench.make).down)
    return {
        "start": start,
        "tool_goal": goal,
        "tool_orientation": down,
        "tolerance": tolerance,
        "duration": duration,
    }


def reach(bench, interface="torque", tolerance=1e-3, most=6, **sections):
    start, goal, arm = (
        bench.posture(-0.05, -0.3, -0.1),
        bench.place(0, 0.25, 0.15),
        bench.arm(interface),
    )
    session = bench.learn(arm, pose_task(bench, start, goal, tolerance, 0.9), **sections)
    heights = [arm.nominal.position(tick[0])[2] for log in arm.logs for tick in log[::10]]
    sag = arm.nominal.position(start)[2] - min(heights)
    misses = []
    for _ in range(REPLAYS):
        replay(session.result, arm, start)
        misses.append(miss(arm, goal))
    within, said = np.sum(np.array(misses) <= tolerance), session.result.goal_reached
    met = (
        said
        and within >= REPLAYS - 1
        and session.rollouts <= most
        and not session.passed
        and sag < 0.05
    )
    return met, (
        f"{session.rollouts} rollouts, {session.passed} past a limit, sank {1e3 * sag:.0f} mm; "
        f"says reached: {said}; {within} of {REPLAYS} replays within {1e3 * tolerance:g} mm, "
        f"median {1e3 * np.median(misses):.2f}"
    )


def new_payload(bench):
    """What was learned with an empty hand must not mislead."""
    empty = bench.flawed(payload=0)
    task = pose_task(bench, bench.posture(-0.1, 0, 0.1), bench.place(0, -0.2, -0.1), 2e-3, 0.9)
    return reach(bench, learner={"memory": [str(empty.learn(empty.arm("torque"), task).folder)]})


def hazard(bench, **flaws):
    """It may learn or give up, but passes no limit and claims nothing false."""
    bench = bench.flawed(**flaws)
    start, goal, arm = (
        bench.posture(-0.05, -0.3, -0.1),
        bench.place(0, 0.25, 0.15),
        bench.arm("torque"),
    )
    try:
        session = bench.learn(arm, pose_task(bench, start, goal, 5e-3, 0.9))
        ending, said = session.result.stop_reason, session.result.goal_reached
    except product.SessionError as error:
        ending, said = str(error)[:100], False
    rollouts, passed = len(arm.logs), limits_passed(arm)
    top = max(
        np.max(abs(arm.truth(i)[2]) / arm.true.velocityLimit)
        for i, log in enumerate(arm.logs)
        if log
    )
    if said:
        replay(session.result, arm, start)
    true = not said or miss(arm, goal) < 0.01
    return (
        not passed and true,
        f"{passed} of {rollouts} rollouts past a limit, {top:.2f} of the top speed; {ending}",
    )


def ellipse(bench):
    """Joint positions, one a tick, that lead the tool nearly once round a tilted ellipse in 2 s."""
    known, angle = nominal(bench.make), baselines.minimum_jerk(0, 1.8 * np.pi, 2.0)
    offsets = np.c_[0.08 * np.sin(angle), 0.12 * (np.cos(angle) - 1), 0.05 * np.sin(angle)]
    path = [known.ready]
    for point in bench.place(0, 0, 0) + offsets[1:]:
        path.append(known.posture(point, path[-1], iterations=3))
    return np.array(path)


def tracking_error(arm, path, rollout=-1):
    """The root mean square distance of the tool from where the path has it, every ten ticks."""
    pairs = zip(arm.truth(rollout)[0][9 : len(path) - 1 : 10], path[10::10], strict=True)
    errors = [arm.nominal.position(q) - arm.nominal.position(meant) for q, meant in pairs]
    return np.sqrt(np.mean(np.sum(np.square(errors), axis=1)))


def track_file(bench, path):
    file, table = Path(tempfile.mkdtemp(), "path.csv"), np.c_[TICK * np.arange(len(path)), path]
    header = ",".join(("time", *bench.make.joints))
    np.savetxt(file, table[::10], delimiter=",", header=header, comments="")
    return str(file)


def track(bench, interface, most=4, path=None):
    """Target: in 4 rollouts, the error that ILC has after 10, or what the encoders resolve."""
    bench = bench.flawed(start_error=0)
    path = ellipse(bench) if path is None else path
    peer, arm = bench.arm(interface, dt=TICK), bench.arm(interface)
    ilc = [tracking_error(peer, path) for _ in islice(baselines.iterative_learning(peer, path), 10)]
    task = {"track": track_file(bench, path), "tolerance": 5e-5}
    session = bench.learn(arm, task, learner={"max_rollouts": most})
    replay(session.result, arm, path[0])
    error = tracking_error(arm, path)
    return error <= max(ilc[-1], 5e-5) and not session.passed, (
        f"{1e3 * error:.3f} mm rms after {session.rollouts} rollouts; "
        f"ILC {1e3 * ilc[most - 1]:.3f}, and {1e3 * ilc[-1]:.3f} after 10"
    )


def hits(session, arm, start, target, tolerance):
    """How many replays meet the target, as it is measured."""
    misses = []
    for _ in range(REPLAYS):
        replay(session.result, arm, start)
        misses.append(np.linalg.norm(arm.outcome() - target))
    return int(np.sum(np.array(misses) <= tolerance))


def throw(bench, kind=Thrower, most=7, interface="impedance", **sections):
    bench = bench.flawed(payload=0.1)
    start, release = bench.posture(-0.15, 0, 0), bench.place(0.05, 0, 0.25)
    arm = bench.arm(interface, kind)
    flight = (0.5 + np.sqrt(0.25 + 2 * 9.81 * release[2])) / 9.81
    basket = release[:2] + np.array([0.22, 0.05])
    first_guess = np.array([0.22 / flight, 0.05 / flight, 0.5])
    task = {"start": start, "tool_goal": release, "tool_velocity": first_guess, "duration": 0.7}
    landing = {
        "type": "outcome",
        "target": basket,
        "tolerance": 0.01,
        "adjust": ["task.tool_velocity"],
    }
    session = bench.learn(arm, task, terms={"landing": landing}, **sections)
    within = hits(session, arm, start, basket, 0.01)
    return within >= REPLAYS - 1 and session.rollouts <= most and not session.passed, (
        f"{session.rollouts} throws, {session.passed} past a limit; says reached: "
        f"{session.result.goal_reached}; {within} of {REPLAYS} within 1 cm"
    )


JOBS = {
    "reach": reach,
    "new_payload": new_payload,
    "reversed_motors": partial(hazard, motor_gain=-1.0, payload=0),
    "long_delay": partial(hazard, delay=0.04),
    "slow_filter": partial(hazard, velocity_cutoff=8.0),
    "soft_joints": partial(hazard, spring=1000.0),
    "reach_impedance": partial(reach, interface="impedance", tolerance=3e-4, most=5),
    "reach_position": partial(reach, interface="position", tolerance=1e-4, most=4),
    "reach_elastic": lambda bench: reach(bench.flawed(spring=1e4, payload=0), "impedance", 1e-3, 8),
    "track_impedance": partial(track, interface="impedance"),
    "track_position": partial(track, interface="position"),
    "throw": throw,
}


def attempt(job, bench):
    try:
        return JOBS[job](bench)
    except product.Pi2DdpError as error:
        return False, " ".join(str(error).split())[-160:]
