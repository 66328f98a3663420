"""Whether a log's efforts are the whole torque. A fit to anything else would mislead in silence."""

import numpy as np

from ..errors import ConfigError
from ..model import Record
from ..model.signals import Signals
from ..policy import Array
from ..robot import Robot
from .logs import MOVING

SAMPLE = 500  # steps that are looked at
CLEARLY = 0.5  # another reading must leave no more than this share of the URDF's error
LEAST_SCALE = 0.2  # a URDF's masses are seldom five times too large


def check_efforts(robot: Robot, records: list[Record]) -> None:
    """Refuse efforts that the URDF's torques match far better when they are read in another way."""
    if not records:
        return
    steps = [(r.motion.x[:-1], r.motion.x[1:], r.motion.u, r.dt, 0.5) for r in records]
    signals = Signals.join([Signals.of_steps(*each) for each in steps])
    signals = signals[:: 1 + len(signals) // SAMPLE]
    q, dq, motors = signals.q, signals.dq, robot.motors
    efforts, moving, gravity = (
        _without_friction(torques, dq[:, motors])
        for torques in (
            signals.u,
            robot.inverse_dynamics(q, dq, signals.ddq)[:, motors],
            robot.gravity(q)[:, motors],
        )
    )
    whole = moving + gravity
    allowed = CLEARLY * np.linalg.norm(efforts - whole)
    scale = efforts @ whole / (whole @ whole + 1e-12)
    if np.linalg.norm(efforts + whole) < allowed:
        raise ConfigError(
            "its efforts oppose the motion; expected the torques that the motors exert on the links"
        )
    proportional = np.linalg.norm(efforts - scale * whole) < CLEARLY * np.linalg.norm(efforts)
    if abs(scale) < LEAST_SCALE and proportional:
        raise ConfigError(
            f"its efforts are {scale:.2g} times what the URDF's masses need; expected N·m at the "
            "joints, not currents or the motors' torques before their gears"
        )
    if np.linalg.norm(efforts - moving) < allowed:
        raise ConfigError(
            "its efforts leave out gravity; expected the whole torque, not a command on top of "
            "gravity compensation"
        )


def _without_friction(torques: Array, dq: Array) -> Array:
    """All joints' torques (steps, m) in one row, less whatever friction could explain."""
    left = []
    for torque, speed in zip(torques.T, dq.T, strict=True):
        friction = np.c_[speed, np.tanh(speed / MOVING)]
        left.append(torque - friction @ np.linalg.lstsq(friction, torque, rcond=None)[0])
    return np.concatenate(left)
