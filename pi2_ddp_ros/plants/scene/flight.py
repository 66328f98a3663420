"""Where a ball lands."""

import mujoco

from ...policy import Array
from .world import BALL

STEP = 1e-4  # s: at 5 m/s, the landing is placed to half a millimetre
LONGEST_FLIGHT = 5.0  # s, in which a ball falls 100 m


def landing(flight: mujoco.MjModel, pose: Array, velocity: Array) -> Array | None:
    """The ball's x and y when it first touches anything, or None if it never does.

    It sets off with a position and a quaternion (7,), and a linear and an angular velocity (6,).
    """
    flight.opt.timestep = STEP
    data = mujoco.MjData(flight)
    ball, body = data.joint(BALL), flight.body(BALL).id
    ball.qpos, ball.qvel = pose, velocity
    while data.time < LONGEST_FLIGHT:
        mujoco.mj_step(flight, data)
        if data.ncon and body in flight.geom_bodyid[data.contact.geom]:
            return ball.qpos[:2].copy()
    return None
