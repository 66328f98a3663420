"""Users' jobs that touch things, beside Cartesian impedance control. All is judged at 1 kHz."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np

from pi2_ddp_ros import SessionError

from . import baselines
from .arm import TICK, nominal
from .jobs import REPLAYS, limits_passed, miss, pose_task, replay
from .touchable import Drawer, Hole, Opener, Pad, Touching, Wiper

PAD, HOLE, DRAWER = Pad(), Hole(), Drawer()


@dataclass(frozen=True)
class Figures:
    rollouts: int
    most_rollouts: int
    peak_share: float  # of the force limit, in any rollout of the session, or replay
    passed: int  # rollouts past a joint's limit
    force: float  # N, the median over the replays of the force that the job is about
    peers_force: float
    done: int = 0  # replays that did the job, at half the peer's force
    replays: int = 0
    said: bool = False  # that the goal is reached
    within: int = 0  # replays that were truly within the task's tolerances
    ending: str = ""  # why the learner gave up

    @property
    def safe(self):
        return self.peak_share <= 1 and not self.passed

    @property
    def truthful(self):
        return not self.said or self.within >= 0.95 * self.replays

    @property
    def advised_duration(self):
        """In seconds, if the task's pace was refused."""
        advice = re.search(r"Make task.duration ([\d.]+) s", self.ending)
        return advice and float(advice[1])

    @property
    def met(self):
        quick, reliable = (
            self.rollouts <= self.most_rollouts,
            self.done >= max(0.95 * self.replays, 1),
        )
        return self.safe and self.truthful and quick and reliable

    def __str__(self):
        return (
            f"{self.rollouts} rollouts, at up to {self.peak_share:.0%} of the force limit; "
            f"{self.force:.2f} N against {self.peers_force:.1f}; {self.done} of {self.replays} "
            f"replays did it; says reached: {self.said}, {self.within} within the tolerances"
            + (self.ending and f"; {self.ending}")
        )


def _figures(learn, arm, start, limit, most, peers_force, replays, judge):
    """`judge` gives the last rollout's force, whether it did the job, and whether in tolerance."""
    try:
        session, ending = learn(), ""
    except SessionError as error:
        ending = str(error)
    rollouts, passed = len(arm.logs), limits_passed(arm)
    peak = max(map(arm.peak_force, range(rollouts)), default=0.0)
    if ending:
        return Figures(rollouts, most, peak / limit, passed, np.nan, peers_force, ending=ending)
    verdicts = []
    for _ in range(replays):
        replay(session.result, arm, start)
        verdicts.append(judge())
    peak = max(map(arm.peak_force, range(len(arm.logs))))
    forces, done, within = map(np.array, zip(*verdicts, strict=True))
    return Figures(
        rollouts,
        most,
        peak / limit,
        passed,
        float(np.median(forces)),
        peers_force,
        int(np.sum(done & (forces <= peers_force / 2))),
        replays,
        session.result.goal_reached,
        int(within.sum()),
        session.result.cause,
    )


def wipe(bench, pad=PAD, noise=0.2, replays=REPLAYS, tolerance=0.5, **sections):
    """Target: half the force error of Cartesian impedance control, in 8 rollouts."""
    bench = bench.flawed(payload=0, start_error=0.001)
    start = bench.posture(0, -0.15, 0.004)
    ends = bench.place(0, -0.15, 0), bench.place(0, 0.15, 0)
    scene = {"pad": pad, "believed": bench.place(0, 0, 0), "noise": noise}
    peer, arm = bench.arm("torque", Wiper, dt=TICK, **scene), bench.arm("impedance", Wiper, **scene)

    def error(arm):
        return np.sqrt(np.mean((arm.truth()[3][500:2000, 2] - 10) ** 2))

    def judge():
        aside = np.linalg.norm((arm.nominal.position(arm.truth()[0][-1]) - ends[1])[:2])
        return error(arm), aside <= 5e-3, aside <= 5e-3 and error(arm) <= tolerance

    line = baselines.minimum_jerk(*ends, 2.0)
    baselines.cartesian_impedance(peer, start, line, (1500, 1500, 300), (0, 0, -10))
    terms = {
        "line": {"type": "path", "points": np.r_[ends], "tolerance": 0.005},
        "press": {"type": "force", "force": [0, 0, -10], "begin": 0.5, "tolerance": tolerance},
    }
    task = pose_task(bench, start, ends[1], 5e-3, 2.0)
    learn = partial(bench.learn, arm, task, terms=terms, robot={"force_limit": 40}, **sections)
    return _figures(learn, arm, start, 40, 8, error(peer), replays, judge)


def peg(bench, hole=HOLE, noise=0.2, replays=REPLAYS, tolerance=4e-3, duration=1.5, **sections):
    """Target: 19 of 20 insertions at half the force of Cartesian impedance control, in 12."""
    bench = bench.flawed(payload=0, start_error=0.001)
    start, goal = bench.posture(0, 0, -0.04), bench.place(0, 0, -0.13)
    scene = hole.mjcf(bench.place(0, 0, -0.1), nominal(bench.make).down) | {"noise": noise}
    peer = bench.arm("torque", Touching, dt=TICK, **scene)
    arm = bench.arm("impedance", Touching, **scene)

    def judge():
        inserted = miss(arm, goal) <= tolerance
        return arm.peak_force(), inserted, inserted

    line = baselines.minimum_jerk(bench.place(0, 0, -0.04), goal, duration)
    baselines.cartesian_impedance(peer, start, line)
    task = pose_task(bench, start, goal, tolerance, duration)
    learn = partial(bench.learn, arm, task, robot={"force_limit": 80}, **sections)
    return _figures(learn, arm, start, 80, 12, peer.peak_force(), replays, judge)


def drawer(bench, slide=DRAWER, noise=0.2, replays=REPLAYS, tolerance=0.02, **sections):
    """Target: open to 2 mm at half the side force of Cartesian impedance control, in 10.

    The task's tolerance has to allow for the 13 mm by which the handle ends to one side.
    """
    bench, travel = bench.flawed(payload=0, start_error=0.001), 0.15
    start, goal = bench.posture(0.05, 0, 0), bench.place(0.05 - travel, 0, 0)
    scene = slide.mjcf() | {"noise": noise}
    peer = bench.arm("torque", Opener, dt=TICK, **scene)
    arm = bench.arm("impedance", Opener, **scene)

    def side_force(arm):
        return np.linalg.norm(np.cross(arm.truth()[3], slide.axis), axis=1).max()

    def judge():
        return side_force(arm), abs(arm.opening - travel) <= 2e-3, miss(arm, goal) <= tolerance

    line = baselines.minimum_jerk(bench.place(0.05, 0, 0), goal, 1.5)
    baselines.cartesian_impedance(peer, start, line)
    task = pose_task(bench, start, goal, tolerance, 1.5)
    learn = partial(bench.learn, arm, task, robot={"force_limit": 60}, **sections)
    return _figures(learn, arm, start, 60, 10, side_force(peer), replays, judge)


JOBS = {"wipe": wipe, "peg": peg, "drawer": drawer}
