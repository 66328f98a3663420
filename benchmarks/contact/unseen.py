"""Scenes drawn at random: the job, the arm and its flaws, the surroundings and the sensor."""

from dataclasses import replace

import numpy as np

from benchmarks.hazards.arms import MAKES
from testbed.proving.arm import PANDA, Flaws
from testbed.proving.contact import JOBS
from testbed.proving.jobs import Bench
from testbed.proving.touchable import Drawer, Hole, Pad

ARMS = {
    "panda": PANDA,
    "xarm7": replace(
        MAKES["xarm7"][0],
        stiffness=(700, 700, 500, 500, 200, 150, 60),
        damping=(40, 40, 25, 25, 9, 6, 3),
    ),
    "ur3": replace(
        MAKES["ur3"][0], stiffness=(350, 450, 350, 90, 80, 60), damping=(22, 28, 18, 4, 3, 3)
    ),
}


def draw(number):
    """The job's name, the arm's, the bench, and the job's arguments. One in three has no sensor."""
    random = np.random.default_rng([number, 16])
    job, arm = list(JOBS)[number % 3], str(random.choice(list(ARMS)))
    flaws = Flaws(
        inertia_error=random.uniform(0.1, 0.3),
        encoder_bits=int(random.integers(16, 20)),
        velocity_cutoff=random.uniform(30, 100),
        delay=0.001 * random.integers(1, 9),
    )
    noise = None if number // 3 % 3 == 2 else random.uniform(0.05, 0.4)
    scene = {"wipe": _pad, "peg": _hole, "drawer": _drawer}[job](random)
    return job, arm, Bench(ARMS[arm], flaws, number), scene | {"noise": noise}


def _log_uniform(random, low, high):
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _pad(random):
    """It lies under the start, which is 4 mm above the believed surface."""
    slope = random.uniform(-0.03, 0.03)
    pad = Pad(
        firmness=_log_uniform(random, 1500, 30000),
        friction=random.uniform(0.1, 0.6),
        lower=random.uniform(-0.002, 0.008) - 0.15 * slope,
        slope=slope,
        bulge=random.uniform(-0.002, 0.003),
    )
    return {"pad": pad, "tolerance": 1.0}


def _hole(random):
    angle, distance = random.uniform(0, 2 * np.pi), random.uniform(0.001, 0.005)
    hole = Hole(
        offset=(distance * np.cos(angle), distance * np.sin(angle), random.uniform(-0.005, 0.005)),
        play=random.uniform(0.0002, 0.001),
        friction=random.uniform(0.1, 0.6),
        softness=_log_uniform(random, 0.005, 0.02),
    )
    return {"hole": hole, "tolerance": 0.007}


def _drawer(random):
    angle, skew = random.uniform(0, 2 * np.pi), random.uniform(3, 7)
    drawer = Drawer(
        turn=skew * np.cos(angle),
        tilt=skew * np.sin(angle),
        mass=random.uniform(0.5, 5),
        friction=random.uniform(2, 15),
        spring=random.uniform(0, 60),
        softness=_log_uniform(random, 0.01, 0.04),
    )
    return {"slide": drawer, "tolerance": 0.025}
