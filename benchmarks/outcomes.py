"""Outcomes on flawed arms: python -m benchmarks.outcomes {throw,unseen} [--first N] [--count N]

`throw` is the job of testbed/proving. `unseen` draws a make, its flaws, an interface and a job.
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np
from pinocchio import exp3

from benchmarks.hazards.arms import MAKES
from pi2_ddp_ros import ConfigError, SessionError
from testbed.proving.arm import Arm, Flaws, nominal
from testbed.proving.jobs import REPLAYS, Bench, hits, limits_passed, throw
from testbed.proving.throws import Thrower

INTERFACES = ("torque", "impedance", "position")
DEFLECTION = 0.15  # rad at which an impedance arm's servo gives its full torque
SERVO_LAG = 0.05  # s, its damping over its stiffness


def a_throw(bench, random, *, adjust=("task.tool_velocity",), turned=False, joints=False):
    """The thrower differs from the first guess's parabola, and the basket from its end."""
    heading = random.uniform(-0.5, 0.5)
    speed, rising = random.uniform(0.4, 0.7), random.uniform(0.2, 0.5)
    guess = np.r_[speed * np.cos(heading), speed * np.sin(heading), rising]
    release = bench.place(0.03, 0, 0.08)
    frame = exp3(np.array([0, 0, random.uniform(1, 5) * turned]))[:2, :2]  # of the tape measure

    class Plant(Thrower):
        grip, drag = random.uniform(0.8, 1), random.uniform(0, 0.3)
        kick, noise = 0.06 * random.standard_normal(3), random.uniform(0.0005, 0.002)

        def outcome(self):
            return frame @ super().outcome()

    flight = (rising + np.sqrt(rising**2 + 2 * 9.81 * release[2])) / 9.81
    basket = frame @ (release[:2] + flight * guess[:2] + random.uniform(-0.04, 0.04, 2))
    task = {"tool_goal": release, "tool_velocity": guess}
    if joints:
        goal = nominal(bench.make).posture(release)
        velocity = np.linalg.pinv(nominal(bench.make).jacobian(goal)[:3]) @ guess
        task = {"goal": goal, "goal_velocity": velocity}
    task |= {"start": bench.posture(*(release - bench.place(0, 0, 0) - 0.3 * guess))}
    term = {"target": basket, "tolerance": 0.01, "adjust": adjust}
    return Plant, task | {"duration": 0.8}, {"outcome": term}


def seen_by_a_camera(bench, random, *, half_way=False):
    """Its frame is not quite the base's. It sees the tool at the end, or half way, to 0.2 mm."""
    turn, shift = exp3(0.05 * random.standard_normal(3)), 0.015 * random.standard_normal(3)
    goal, middle = bench.place(0, 0.12, 0), bench.place(0, 0, 0.06)
    place = middle if half_way else goal

    class Plant(Arm):
        def outcome(self):
            q = self.truth()[0]
            tool = self.nominal.position(q[len(q) // 2 - 1 if half_way else -1])
            return place + turn @ (tool - place) + shift + 2e-4 * self.random.standard_normal(3)

    task = {"start": bench.posture(0, -0.12, 0), "tool_goal": goal, "duration": 1.0}
    terms = {"outcome": {"target": place, "tolerance": 0.002, "adjust": ["task.tool_goal"]}}
    if half_way:
        task["tolerance"], terms["outcome"]["adjust"] = 0.005, ["terms.via_point.position"]
        terms["via_point"] = {"time": 0.5, "position": middle}
    return Plant, task, terms


def a_score(bench, random):
    """A throw of which only the distance from the basket is told."""
    thrower, task, terms = a_throw(bench, random)

    class Plant(thrower):
        basket = terms["outcome"]["target"]

        def outcome(self):
            return np.linalg.norm(super().outcome() - self.basket)

    return Plant, task, {"outcome": {"adjust": ["task.tool_velocity"]}}


JOBS = {
    "throw, by its velocity": a_throw,
    "throw, tape measure turned": lambda *a: a_throw(*a, turned=True),
    "throw, by its release point": lambda *a: a_throw(*a, adjust=["task.tool_goal"]),
    "throw, by joint velocities": lambda *a: a_throw(
        *a, adjust=["task.goal_velocity"], joints=True
    ),
    "camera, by the goal": seen_by_a_camera,
    "camera, by a via-point": lambda *a: seen_by_a_camera(*a, half_way=True),
    "throw, by one score": a_score,
}


def draw_bench(number, random):
    name = str(random.choice(list(MAKES)))
    make, effort = MAKES[name][0], nominal(MAKES[name][0]).model.effortLimit
    stiffness = effort / DEFLECTION
    if not make.stiffness:
        make = replace(make, stiffness=tuple(stiffness), damping=tuple(SERVO_LAG * stiffness))
    flaws = Flaws(
        payload=random.uniform(0.05, 0.4),
        inertia_error=random.uniform(0.1, 0.3),
        encoder_bits=int(random.integers(16, 20)),
        velocity_cutoff=random.uniform(30, 100),
        delay=0.001 * random.integers(1, 5),
        start_error=random.uniform(0.001, 0.005),
        torque_rate=random.uniform(8, 20) * effort.max(),
        servo_lag=random.uniform(0.02, 0.06),
    )
    return name, Bench(make, flaws, number)


def unseen(number):
    """The job, the rollouts, the limits passed, the verdict, and the replays within tolerance."""
    random = np.random.default_rng([number, 16])
    job, interface = list(JOBS)[number % len(JOBS)], INTERFACES[number % len(INTERFACES)]
    while True:
        make, bench = draw_bench(number, random)
        kind, task, terms = JOBS[job](bench, random)
        arm = bench.arm(interface, kind)
        try:
            session = bench.learn(arm, task, terms=terms)
            break
        except ConfigError:  # the first guess is out of this make's reach
            assert not arm.logs
        except SessionError as error:
            print(f"{number} {job}, {make}, {interface}: {error}", flush=True)
            return job, len(arm.logs), limits_passed(arm), False, 0
    term, result = terms["outcome"], session.result
    within = hits(session, arm, task["start"], term.get("target", 0), term.get("tolerance", 0.01))
    print(
        f"{number} {job}, {make}, {interface}: {result.stop_reason} after {session.rollouts}; "
        f"{session.passed} past a limit; {within} of {REPLAYS} replays within",
        flush=True,
    )
    return job, session.rollouts, session.passed, result.goal_reached, within


def tabulate(rows):
    by_job = defaultdict(list)
    for job, *figures in rows:
        by_job[job].append(figures)
    print("| job | 19 of 20 replays within | rollouts | said so wrongly | limits passed |")
    print("| --- " * 5 + "|")
    for job, figures in by_job.items():
        rollouts, passed, said, within = np.array(figures).T
        met = within >= REPLAYS - 1
        print(
            f"| {job} | {met.sum()} of {len(met)} | {', '.join(map(str, sorted(rollouts)))} "
            f"| {np.sum((said > 0) & ~met)} | {passed.sum()} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["throw", "unseen"])
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=10)
    parser.add_argument("--interface", choices=INTERFACES, default="impedance", help="of `throw`")
    parser.add_argument("--budget", type=int, help="learner.max_rollouts of `throw`")
    arguments = parser.parse_args()
    numbers = range(arguments.first, arguments.first + arguments.count)
    if arguments.kind == "unseen":
        tabulate([unseen(number) for number in numbers])
    for seed in numbers if arguments.kind == "throw" else ():
        budget = {"max_rollouts": arguments.budget} if arguments.budget else {}
        met, figures = throw(Bench(seed=seed), interface=arguments.interface, learner=budget)
        print(f"seed {seed}: {'met' if met else 'MISSED'}: {figures}", flush=True)
