"""A policy as the points that the controller node would send to a joint_trajectory_controller."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...config.error_list import ErrorList
from ...control.jtc.points import Points, efforts_as_offsets, with_efforts, without_efforts
from ...errors import ConfigError
from ...model import ArmModel
from ...policy import Array, SetPoints
from ...robot.arm import Arm
from ...safety.set_points import ending_at_rest, rigid_torques
from ..stored_arm import session_arm

SETTLING = 1.0  # s at the start, in which a servo catches up with the approach
ANY_ROTOR = 0.1  # kg·m², for held joints: they do not accelerate, but none may be weightless


class Efforts(NamedTuple):
    """How a trajectory carries the feed-forward torques."""

    model: ArmModel  # tells what holds the arm at the start
    as_offsets: bool  # of the positions, for a controller that refuses efforts


def servo_points(
    setup: dict[str, Any],
    motion: SetPoints,
    held: Sequence[str],
    efforts: Efforts | None,
    last_load: Array | None = None,
) -> Points:
    """A rest, the motion and its stop, `dt` apart: of the joints that learn, then of `held`."""
    arm, dt = session_arm(setup), setup["dt"]
    whole = _after_a_rest(arm, dt, ending_at_rest(arm, dt, motion, last_load), efforts)
    if held:
        arm, whole = _with_held_joints(arm, dt, whole, held)
    if efforts is None:
        return without_efforts(whole)
    adds_gravity = setup["settings"].get("control.gravity") == "controller"
    gravity = arm.robot.gravity(whole.x[:, : arm.robot.n]) if adds_gravity else 0.0
    points = with_efforts(whole, gravity)
    if not efforts.as_offsets:
        return points
    if held:
        raise ConfigError("--efforts offsets: the gains of joints that did not learn are not known")
    return efforts_as_offsets(points, dt, *_gains(setup, arm))


def _after_a_rest(arm: Arm, dt: float, motion: SetPoints, efforts: Efforts | None) -> SetPoints:
    """The rest carries what the URDF lacks, such as a payload, or the arm would start too low."""
    q, still, steps = motion.x[0, : arm.robot.n], np.zeros(arm.robot.n), round(SETTLING / dt)
    load = efforts.model.torque(q, still, still) - arm.robot.gravity(q) if efforts else still
    rest = np.r_[q, still]
    return SetPoints(
        np.r_[np.tile(rest, (steps, 1)), motion.x], np.r_[np.tile(load, (steps, 1)), motion.u]
    )


def _with_held_joints(
    arm: Arm, dt: float, motion: SetPoints, held: Sequence[str]
) -> tuple[Arm, SetPoints]:
    """Their torques resist the motion of the others."""
    wide = arm.widened(held, np.full(len(held), ANY_ROTOR), ErrorList())
    q, dq = np.split(motion.x, 2, axis=1)
    still = np.tile([arm.held[name] for name in held], (len(q), 1))
    x = np.hstack([q, still, dq, np.zeros_like(still)])
    resisting = rigid_torques(wide, dt, x)[:, arm.robot.n :]
    return wide, SetPoints(x, np.hstack([motion.u, resisting]))


def _gains(setup: dict[str, Any], arm: Arm) -> list[Array]:
    given = [setup["settings"].get(f"control.{name}") for name in ("stiffness", "damping")]
    if None in given:
        raise ConfigError(
            "--efforts offsets: needs the controller's gains, but the session had no "
            "control.stiffness and control.damping"
        )
    return [np.full(arm.robot.n, gains, dtype=float) for gains in given]
