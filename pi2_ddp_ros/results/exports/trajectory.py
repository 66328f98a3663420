"""The learned motion as a JointTrajectory in YAML, for joint_trajectory_controller."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ...errors import ConfigError
from ...policy import Array

AT_REST = 0.1  # rad/s or m/s; a final velocity below this is written as zero


def write_trajectory(
    setup: dict[str, Any], x: Array, path: Path, joints: Sequence[str], approach: float
) -> None:
    """Write the motion (N+1, 2n) for a controller of these joints, from `approach` seconds on.

    The controller goes to the first point from wherever the arm is, so it needs that time. It
    refuses efforts unless it commands them, and by default a last velocity that is not zero.
    """
    names, held = setup["joint_names"], setup["scene"]["held"]
    if len(setup["motor_names"]) < len(names):
        raise ConfigError("a position controller cannot follow a joint that has no motor")
    if sorted(set(joints) - held.keys()) != sorted(names) or len(set(joints)) < len(joints):
        raise ConfigError(
            f"--joints: expected all of {names} and any of {list(held)}, each once; "
            f"found {list(joints)}"
        )
    times, q, dq = _ending_at_rest(setup, x)

    def point(time: float, position: list[float], velocity: list[float]) -> dict[str, Any]:
        positions = held | dict(zip(names, position, strict=True))
        velocities = dict(zip(names, velocity, strict=True))
        sec, nanosec = divmod(round((approach + time) * 1e9), 10**9)
        return {
            "positions": [float(positions[name]) for name in joints],
            "velocities": [velocities.get(name, 0.0) for name in joints],
            "time_from_start": {"sec": sec, "nanosec": nanosec},
        }

    points = list(map(point, times.tolist(), q.tolist(), dq.tolist()))
    message = {"joint_names": list(joints), "points": points}
    text = yaml.safe_dump(message, default_flow_style=None, sort_keys=False, width=1000)
    path.write_text(text, encoding="utf-8")


def _ending_at_rest(setup: dict[str, Any], x: Array) -> tuple[Array, Array, Array]:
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
