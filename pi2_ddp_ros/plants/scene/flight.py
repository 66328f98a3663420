"""Where a ball lands."""

import mujoco
import numpy as np

from ...policy import Array
from .world import BALL

STEP = 1e-3  # s. A flight must be quick to compute: an arm on its own clock waits for it
LONGEST_FLIGHT = 3.0  # s, in which a ball falls 40 m


def landing(flight: mujoco.MjModel, pose: Array, velocity: Array) -> Array | None:
    """The ball's x and y when it first touches anything, or None if it never does.

    It sets off with a position and a quaternion (7,), and a linear and an angular velocity (6,).
    """
    flight.opt.timestep = STEP
    data = mujoco.MjData(flight)
    ball, body = data.joint(BALL), flight.body(BALL).id
    ball.qpos, ball.qvel = pose, velocity
    ball.qvel[:3] -= STEP / 2 * flight.opt.gravity  # half a step early, as in a leapfrog
    for _ in range(round(LONGEST_FLIGHT / STEP)):
        mujoco.mj_step1(flight, data)
        for contact in data.contact if data.ncon else ():
            if body in flight.geom_bodyid[contact.geom]:
                # It has sunk in since it touched, at some time within the last step.
                approach = max(abs(ball.qvel[:3] @ contact.frame[:3]), np.finfo(float).eps)
                return ball.qpos[:2] - min(-contact.dist / approach, STEP) * ball.qvel[:2]
        mujoco.mj_step2(flight, data)
    return None
