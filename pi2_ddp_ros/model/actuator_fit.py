"""The actuators' unknowns as columns of the regression, linearised round their last estimate."""

from dataclasses import replace

import numpy as np

from ..policy import Array
from .actuators import Actuators
from .observations import Observations
from .regression import Belief, Group

TIMING_STEP = 0.02  # s, how far one pass is expected to move the delay or the lag
GAIN_ERROR = 0.05  # expected between motors, as a share
MOST_GAIN = 1.5  # relative to the others; beyond it, a gain only hides a joint that fits badly


def actuator_groups(motors: int) -> list[Group]:
    """Steps in the delay and in the lag, and then the logarithm of each gain."""
    return [Group(2, Belief.FIXED), Group(motors, Belief.SLIGHT)]


def actuator_columns(
    observations: Observations, actuators: Actuators, predicted: Array
) -> tuple[Array, Array]:
    """What each unknown takes from the delivered torque, (rows, n, 2 + m), and what the gains so
    far have added to it, (rows, n).
    """
    # Secants, since with no lag at all the tangents by the delay and by the lag are the same.
    more_delay, more_lag = observations.dt / 10, observations.dt / 4
    now = observations.delivered(actuators).u
    later = observations.delivered(replace(actuators, delay=actuators.delay + more_delay)).u
    slower = observations.delivered(replace(actuators, lag=actuators.lag + more_lag)).u
    timing = TIMING_STEP * np.dstack([(now - later) / more_delay, (now - slower) / more_lag])

    # The predicted torque stands in for the delivered one, which would explain itself.
    selection, motors = observations.robot.selection, len(actuators.gain)
    relative = selection @ (np.eye(motors) - 1 / motors)
    gains = -GAIN_ERROR * predicted[..., None] * relative
    return np.dstack([timing, gains]), predicted * (selection @ np.log(actuators.gain))


def stepped_actuators(actuators: Actuators, weights: Array, dt: float) -> Actuators:
    """With the fitted weights (2 + m,) of those columns."""
    (delay, lag), gains = TIMING_STEP * weights[:2], GAIN_ERROR * weights[2:]
    gain = np.exp(np.clip(gains - gains.mean(), -np.log(MOST_GAIN), np.log(MOST_GAIN)))
    return replace(actuators.timed(actuators.delay + delay, actuators.lag + lag, dt), gain=gain)
