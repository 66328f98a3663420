"""The model of a few rollouts, against the true torque on the same move and on a new one."""

import time

import numpy as np
import pinocchio as pin

from pi2_ddp_ros.model import DataSet, LearnedDynamics, Record, identify
from pi2_ddp_ros.model.signals import rms
from pi2_ddp_ros.problem import Problem
from testbed.proving.arm import Arm, Flaws
from testbed.proving.motions import MAKES, config_of, smooth_move, tracked, true_torque

FLAWS = {
    "usual": Flaws(),
    "slow": Flaws(payload=0.5, velocity_cutoff=10, delay=0.012),
    "coarse": Flaws(payload=0, encoder_bits=14, inertia_error=0.4),
    "springy": Flaws(payload=0.5, spring=15000.0),
}
COUNTS = (1, 2, 4)  # of rollouts
PHASES = np.linspace(0.15, 0.85, 25)[:, None]  # at which every joint moves


def outcome(make, flaws, seed):
    arm, random = Arm(make, flaws, seed=seed), np.random.default_rng(seed)
    start, other = make.ready + random.uniform(-0.4, 0.4, (2, arm.n))
    ways = random.uniform(0.3, 0.7, (2, arm.n)) * random.choice([-1, 1], (2, arm.n))
    moves = (start, start + ways[0]), (other, other + ways[1])
    # Near the start, then part of the way, then the whole way with and without a dither.
    plan = (0.0, 0.006), (0.4, 0.003), (1.0, 0.003), (1.0, 0.0)
    records = [
        Record(tracked(arm, start, start + part * ways[0], dither, random), arm.dt)
        for part, dither in plan
    ]
    known = Problem.from_config(config_of(make)).arm

    def errors(model, move):
        """On top of gravity compensation, which a session cannot see through."""
        q, dq, ddq = smooth_move(*move, PHASES)
        carried = [
            pin.computeGeneralizedGravity(arm.true, arm.true_data, each).copy() for each in q
        ]
        true = true_torque(arm, q, dq, ddq) - carried
        error = model.torque(q, dq, ddq) - model.body.compensation(q) - true
        return rms(error.ravel()) / rms(true.ravel()), rms(
            (error / model.torque_std(q, dq, ddq)).ravel()
        )

    figures = []
    for count in COUNTS:
        began = time.process_time()
        model = identify(known, DataSet(tuple(records[:count])))
        seconds = time.process_time() - began
        figures.append(100 * errors(model, moves[0])[0])
    new, deviations = errors(model, moves[1])
    refuted = LearnedDynamics(model, arm.dt).refuted_by(tracked(arm, *moves[1], 0.0, random))
    return *figures, 100 * new, deviations, abs(model.payload - flaws.payload), seconds, refuted


def rows(seeds):
    for arm, make in MAKES.items():
        for name, flaws in FLAWS.items():
            *figures, refuted = np.array([outcome(make, flaws, seed) for seed in range(seeds)]).T
            yield arm, name, *(f"{np.median(each):.2g}" for each in figures), int(refuted.sum())
