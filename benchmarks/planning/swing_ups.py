"""Swing-ups on plants of other people's design, each with a URDF whose masses are wrong.

Run as `python -m benchmarks.planning.swing_ups [CHECKOUT]`; see real_ai_gym.py for the checkout.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.rollouts.__main__ import show
from pi2_ddp_ros import SessionError, learn, play
from testbed.cart_pole import CartPole, swing_up_config

from .real_ai_gym import MOTORS, Pendulum, config_for, parameters

ON_THE_RIG = {
    "task": {"dt": 0.01, "duration": 1.5, "hold": 1.5, "tolerance": 0.1, "speed_tolerance": 1.0},
    "learner.max_rollouts": 5,
}
# The score charges for torque, its changes and speed. These weights are its slopes near the top of
# the leaderboard, relative to that for torque.
FOR_THE_SCORE = {
    "task": {"dt": 0.01, "duration": 1.7, "hold": 8.3, "tolerance": 0.02, "speed_tolerance": 0.2},
    "cost": {"effort": 0.04, "state": [0, 0, 0.046, 0.046]},
    "terms.motor_torque": {"weight": 1.0, "time": 0.08},
    "learner.max_rollouts": 5,
}


def learned_and_played(config, plant):
    """The session's rollouts, falls and passed limits, and whether a replay ran to its end."""
    batches = []
    try:
        result = learn(config, plant, on_batch=lambda _, __, batch: batches.append(batch))
        completed = play(result, plant=plant).completed
    except SessionError:  # it ended with no policy
        completed = False
    falls = sum(np.count_nonzero(batch.cause) for batch in batches)
    passed = sum(batch.violated.sum() for batch in batches)
    return sum(map(len, batches)), falls, passed, completed


def cart_pole(folder, seed):
    plant, config = CartPole(seed), swing_up_config(folder, seed)
    *counts, completed = learned_and_played(config.override({"learner.max_rollouts": 3}), plant)
    return *counts, completed and plant.stayed_up()


def on_the_rig(folder, checkout, robot, seed):
    true = parameters(checkout, rig=True)
    config = config_for(robot, true, folder, seed, ON_THE_RIG)
    plant = Pendulum(config, true, rig=True)
    *counts, completed = learned_and_played(config, plant)
    return *counts, completed and plant.stayed_up(seconds=1.5)


def scored(folder, checkout, robot, seed):
    true = parameters(checkout, rig=False)
    config = config_for(robot, true, folder, seed, FOR_THE_SCORE)
    plant = Pendulum(config, true, rig=False)
    rollouts, _, passed, completed = learned_and_played(config, plant)
    figures = [f"{figure:.3g}" for figure in plant.score()] if completed else ["-"] * 6
    return robot, seed, rollouts, passed, *figures


def row(name, outcomes):
    rollouts, falls, passed, up = np.transpose(outcomes)
    return name, f"{up.sum()} of {len(up)}", rollouts.max(), falls.sum(), passed.sum()


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", nargs="?")
    parser.add_argument("--seeds", type=int, default=10, help="twice as many on the cart-pole")
    parser.add_argument("--score-seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=100)
    arguments = parser.parse_args()
    checkout, first = arguments.checkout, arguments.first_seed

    def rows():
        yield row("cart-pole", [cart_pole(folder, first + k) for k in range(2 * arguments.seeds)])
        for robot in MOTORS if checkout else ():
            seeds = range(first, first + arguments.seeds)
            yield row(f"{robot}, rig", [on_the_rig(folder, checkout, robot, k) for k in seeds])

    if arguments.seeds:
        show(("plant", "up in a replay", "most rollouts", "aborted", "limits passed"), rows())
    if checkout:
        seeds = range(first, first + arguments.score_seeds)
        criteria = "swing-up, s", "energy, J", "torque cost", "smoothness", "velocity cost"
        header = "robot", "seed", "rollouts", "limits passed", *criteria, "score"
        show(header, (scored(folder, checkout, robot, k) for robot in MOTORS for k in seeds))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
