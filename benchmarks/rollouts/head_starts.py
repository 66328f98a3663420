"""Sessions that start from an earlier one or from the URDF, and the torque noise of a policy."""

import tempfile
from pathlib import Path

import numpy as np

from pi2_ddp_ros import Config, learn
from testbed.cases import Case
from testbed.plants import Arm, with_payload


def rows(table_row, seeds):
    friction = Config.load("friction")
    elsewhere = friction.override({"task.goal": [-0.5, 1.2, -2.6]})
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        learn(friction, out=folder / "earlier")
        memory = {"learner.memory": [str(folder / "earlier")]}
        loaded = with_payload(elsewhere, folder, 2)
        cases = [
            Case("a new goal, with memory", elsewhere.override(memory), 1.02, 2),
            Case("the same, with 2 kg added since", loaded.override(memory), 1.02, 5),
            Case("friction, with the prior", friction.override({"learner.urdf_prior": True})),
        ]
        for case in cases:
            yield table_row(case, seeds)


def torque_noise():
    """How far sensor noise moves each torque on `noisy`: root mean square, and the worst step's."""
    config = Config.load("noisy")
    policy = learn(config).policy
    _, u = Arm(config).replay(np.tile(policy.u_ff, (200, 1, 1)), policy)
    spread = u.std(axis=0)
    return np.sqrt(np.mean(spread**2, axis=0)).round(2), spread.max(axis=0).round(2)
