"""The learned motion as a JointTrajectory in YAML, for joint_trajectory_controller."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ...control.jtc.points import Points
from ...errors import ConfigError
from ...policy import Array, SetPoints
from ..candidate import Candidate
from ..stored_arm import interface_of
from .servo_points import Efforts, servo_points

AT_REST = 0.1  # rad/s or m/s; a final velocity below this is written as zero
WOULD_NOT_YIELD = (
    "a trajectory has no place for the feedback by which this motion yields, and nothing would "
    "keep the limit; run it with `pi2-ddp play`"
)


def write_trajectory(
    setup: dict[str, Any],
    best: Candidate,
    path: Path,
    joints: Sequence[str],
    approach: float,
    efforts: Efforts | None,
) -> None:
    """Write it for a controller of these joints, with its first point after `approach` seconds.

    The controller goes to the first point from wherever the arm is, so it needs that time. It
    refuses efforts unless it commands them, and by default a last velocity that is not zero.
    """
    names, held = setup["joint_names"], setup["scene"]["held"]
    if len(setup["motor_names"]) < len(names):
        raise ConfigError("a trajectory controller cannot follow a joint that has no motor")
    if setup["settings"].get("robot.force_limit"):
        raise ConfigError.at("robot.force_limit", WOULD_NOT_YIELD)
    if sorted(set(joints) - held.keys()) != sorted(names) or len(set(joints)) < len(joints):
        raise ConfigError(
            f"--joints: expected all of {names} and any of {list(held)}, each once; "
            f"found {list(joints)}"
        )
    others = [name for name in joints if name in held]
    times, points = _points(setup, best, others, efforts)
    order = [[*names, *others].index(name) for name in joints]

    def point(row: int) -> dict[str, Any]:
        parts = zip(("positions", "velocities", "effort"), points, strict=True)
        fields = {field: part[row, order].tolist() for field, part in parts if part is not None}
        sec, nanosec = divmod(round((approach + times[row]) * 1e9), 10**9)
        return fields | {"time_from_start": {"sec": sec, "nanosec": nanosec}}

    message = {"joint_names": list(joints), "points": list(map(point, range(len(times))))}
    text = yaml.safe_dump(message, default_flow_style=None, sort_keys=False, width=1000)
    path.write_text(text, encoding="utf-8")


def _points(
    setup: dict[str, Any], best: Candidate, held: list[str], efforts: Efforts | None
) -> tuple[Array, Points]:
    """What was sent, for a controller like that of the session; else what the arm did."""
    interface, policy = interface_of(setup["settings"]), best.policy
    if policy.set_points is not None and (interface == "position" or efforts):
        motion = SetPoints(policy.set_points, policy.u_ff)
        points = servo_points(setup, motion, held, efforts, policy.holding_torque)
        return setup["dt"] * np.arange(len(points.positions)), points

    x = best.rollout.x[0]
    times, q, dq = measured_until_rest(setup, x)
    if efforts:
        motion = SetPoints(np.hstack([q, dq])[: len(x)], best.rollout.u[0])
        points = servo_points(setup, motion, held, efforts)
        return setup["dt"] * np.arange(len(points.positions)), points
    still = np.tile([setup["scene"]["held"][name] for name in held], (len(q), 1))
    return times, Points(np.hstack([q, still]), np.hstack([dq, np.zeros_like(still)]))


def measured_until_rest(setup: dict[str, Any], x: Array) -> tuple[Array, Array, Array]:
    """The times, positions and velocities of a measured motion (N+1, 2n), and of its stop."""
    dt = setup["dt"]
    times, (q, dq) = dt * np.arange(len(x)), np.split(x.copy(), 2, axis=1)
    dq[0] = 0
    if np.abs(dq[-1]).max() <= AT_REST:
        dq[-1] = 0
        return times, q, dq
    # A throw: brake evenly, and no harder than each joint accelerated during the motion.
    hardest = np.abs(np.diff(dq, axis=0)).max(axis=0) / dt
    duration = max(dt, (np.abs(dq[-1]) / np.maximum(hardest, 1e-9)).max())
    rest = q[-1] + dq[-1] * duration / 2
    lower, upper = (np.array(setup["limits"][side], float) for side in ("lower", "upper"))
    if (outside := np.flatnonzero((rest < lower) | (rest > upper))).size:
        raise ConfigError(
            f"the motion ends too fast for {setup['joint_names'][outside[0]]} to stop inside its "
            "limits, and joint_trajectory_controller needs one that ends at rest"
        )
    return np.r_[times, times[-1] + duration], np.vstack([q, rest]), np.vstack([dq, 0 * rest])
