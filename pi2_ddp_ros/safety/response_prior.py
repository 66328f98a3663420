"""What an arm is taken to be before commissioning: its URDF, with wide doubts."""

import numpy as np

from ..policy import Array
from .response_model import Bodies, Parameters

# Standard deviations. A pair is for what all joints or links share, and for each one's own part.
GAIN_STD = 1.0, 0.7
LOG_INERTIA_STD = 0.4, 0.6
LOG_ROTOR_STD, LOG_TOOL_STD = 0.8, 1.5
LINK_WEIGHT_STD = 0.1  # of each link's weight
PAYLOAD_STD = 0.15  # of the arm's mass
PAYLOAD_LEVER = 0.05  # m from the tool
OFFSET_STD = 0.01  # of the effort limit
USUAL_FRICTION = np.array([0.006, 0.015, 0.008])  # of the effort limit, by kind, at 1 rad/s
LOG_FRICTION_STD = 1.3, 1.3
WIND_UP_STD = 0.15  # rad at the effort limit; with less, a soft joint can pass for a reversed one


def prior(bodies: Bodies) -> tuple[Array, Array]:
    """The mean and the covariance of the parameters."""
    robot = bodies.robot
    n, m = robot.n, robot.m
    effort = robot.selection @ robot.limits.effort
    effort = np.where(effort > 0, effort, 0.1 * robot.limits.effort.min())  # for passive joints
    payload = PAYLOAD_STD * bodies.mass * np.array([1, *[PAYLOAD_LEVER] * 3])
    own = Parameters(
        np.full(m, GAIN_STD[1]),
        WIND_UP_STD / robot.limits.effort,
        np.r_[np.full(n, LOG_INERTIA_STD[1]), LOG_TOOL_STD],
        np.full(n, LOG_ROTOR_STD),
        np.r_[np.full(n, LINK_WEIGHT_STD), payload],
        OFFSET_STD * effort,
        np.full(3 * n, LOG_FRICTION_STD[1]),
    ).vector()
    mean, gains, inertias, frictions = (Parameters.of(np.zeros(len(own)), n, m) for _ in range(4))
    mean.friction[:] = np.log(np.outer(USUAL_FRICTION, effort)).ravel()
    frictions.friction[:] = LOG_FRICTION_STD[0]
    mean.gain[:], gains.gain[:] = 1, GAIN_STD[0]
    inertias.bodies[:] = inertias.rotors[:] = LOG_INERTIA_STD[0]
    shared = np.array([gains.vector(), inertias.vector(), frictions.vector()])
    return mean.vector(), np.diag(own**2) + shared.T @ shared
