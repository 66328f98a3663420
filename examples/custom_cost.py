"""The cost that custom_cost.yaml names."""

import numpy as np


def speeding(motion, limit):
    """The cost of each step: the square of the tool's speed above the limit, in m/s."""
    speed = np.linalg.norm(motion.velocity(), axis=-1)
    return np.maximum(speed - limit, 0) ** 2
