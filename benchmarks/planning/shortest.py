"""`task.duration: shortest` beside toppra, which is given the true model and the straight path.

Run as `python -m benchmarks.planning.shortest`. It needs `pip install toppra`.
"""

import argparse
import tempfile
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

import numpy as np
import toppra

from benchmarks.rollouts.__main__ import UNSEEN, show
from pi2_ddp_ros import Config, ConfigError, learn
from pi2_ddp_ros.problem import Problem
from testbed.cases import random_case
from testbed.plants import Arm, with_wrong_inertias

ROLLOUTS = 5
GRID = 400  # toppra's points along the path
REACH = 1.5  # rad that a joint of the panda may have to move
NO_FRICTION = {"sim.coulomb_friction": 0, "sim.viscous_friction": 0}  # toppra's model has none
NO_WEIGHTS = {"cost.terminal": None, "cost.state": None, "cost.effort": None}


def toppra_duration(problem):
    robot, limits = problem.robot, problem.robot.limits
    ends = [problem.start[: robot.n], problem.goal[: robot.n]]
    constraints = [
        toppra.constraint.JointVelocityConstraint(limits.velocity),
        toppra.constraint.JointTorqueConstraint(
            robot.inverse_dynamics, np.c_[-limits.effort, limits.effort], np.zeros(robot.n)
        ),
    ]
    if np.isfinite(limits.acceleration).all():
        constraints.append(toppra.constraint.JointAccelerationConstraint(limits.acceleration))
    solver = toppra.algorithm.TOPPRA(
        constraints,
        toppra.SplineInterpolator([0, 1], ends),
        gridpoints=np.linspace(0, 1, GRID),
        parametrizer="ParametrizeConstAccel",
    )
    return solver.compute_trajectory(0, 0).duration


def panda_reach(number):
    random, panda = np.random.default_rng([number, 3]), Config.load("panda", NO_WEIGHTS)
    problem = Problem.from_config(panda)
    limits, home = problem.robot.limits, problem.start[:7]
    while True:
        start = home + random.uniform(-0.5, 0.5, 7)
        ends = start, start + random.uniform(-REACH, REACH, 7)
        start, goal = np.clip(ends, limits.lower + 0.2, limits.upper - 0.2).tolist()
        config = panda.override({"task.start": start, "task.goal": goal})
        with suppress(ConfigError):  # a pose at which the arm all but touches itself
            if Problem.from_config(config, arm=problem.arm).task.first_path is None:
                return config


def random_arms():
    for number in count(UNSEEN):
        config = random_case(number).config.override(NO_FRICTION | NO_WEIGHTS)
        with suppress(ConfigError):  # a goal inside the margin from the arm's own links
            Problem.from_config(config)
            yield config


def compare(config, seed):
    """Our duration, infinite if the goal was missed; that of toppra; rollouts; limits passed."""
    theirs, arm = toppra_duration(Problem.from_config(config)), Arm(config)
    shortest = {"task.duration": "shortest", "learner.max_rollouts": ROLLOUTS, "learner.seed": seed}
    with tempfile.TemporaryDirectory() as folder:
        config = with_wrong_inertias(config.override(shortest | NO_WEIGHTS), Path(folder), seed)
        result = learn(config, plant=arm)
    ours = len(result.policy.u_ff) * config.task.dt if result.goal_reached else np.inf
    return ours, theirs, result.rollouts, arm.violations


def row(name, configs):
    ours, theirs, rollouts, passed = np.transpose([compare(c, k) for k, c in enumerate(configs)])
    ratios = ours / theirs
    return (
        name,
        f"{np.isfinite(ours).sum()} of {len(ours)}",
        f"{np.median(ours):.3f}",
        f"{np.median(theirs):.3f}",
        f"{np.median(ratios):.3f} ({ratios.min():.3f} to {ratios.max():.3f})",
        f"{np.median(rollouts):g}, {rollouts.max():g}",
        f"{passed.sum():g}",
    )


def main():
    finer = {"task.dt": 0.01}
    parts = {
        "reach": ("the `panda` reach", [Config.load("panda")] * 3),
        "panda": ("random reaches of the panda", map(panda_reach, count(UNSEEN))),
        "finer": ("the same at 0.01 s", (panda_reach(k).override(finer) for k in count(UNSEEN))),
        "arms": ("random arms", random_arms()),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--tasks", type=int, default=20)
    arguments = parser.parse_args()
    chosen = (parts[part] for part in arguments.parts)
    header = "tasks", "met", "ours, s", "toppra, s", "ratio: median (range)"
    rows = (row(name, islice(configs, arguments.tasks)) for name, configs in chosen)
    show((*header, "rollouts: median, most", "limits passed"), rows)


if __name__ == "__main__":
    main()
