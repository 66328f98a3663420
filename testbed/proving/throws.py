"""Jobs whose result only a measurement tells. The task is told none of a thrower's figures."""

import numpy as np

from .arm import Arm
from .jobs import REPLAYS, replay


class Thrower(Arm):
    """The ball leaves after the last step, slower than the hand and with a kick, and meets drag."""

    grip, kick, drag, noise = 0.9, np.array([0, 0.08, 0]), 0.15, 0.002

    def outcome(self):
        return self.landing() + self.noise * self.random.standard_normal(2)

    def landing(self):
        """On z = 0."""
        q, dq = self.data.qpos[self.links], self.data.qvel[self.links]
        place = self.nominal.position(q)
        speed = self.grip * self.nominal.jacobian(q)[:3] @ dq + self.kick
        while place[2] > 0:
            drag = self.drag * speed * np.linalg.norm(speed)
            speed = speed + 1e-3 * (np.array([0, 0, -9.81]) - drag)
            place = place + 1e-3 * speed
        return place[:2]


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
