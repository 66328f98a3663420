"""policy.npz: a policy with the step and the joints that it was learned for."""

from __future__ import annotations

import io
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .errors import ConfigError
from .policy import Array, Policy
from .storage import read_arrays, write_whole

POLICY = "policy.npz"
# 2 adds set-points. A torque policy is still written as 1, which every release reads.
FORMAT_VERSION = 2
MAX_BYTES = 2**30  # unpacked; 10,000 steps of 30 joints take 150 MB


@dataclass(frozen=True)
class SavedPolicy:
    policy: Policy
    dt: float
    joint_names: tuple[str, ...]
    motor_names: tuple[str, ...]
    interface: str = "torque"

    def save(self, path: Path) -> None:
        buffer = io.BytesIO()
        arrays: dict[str, Any] = self.policy.arrays()
        np.savez(
            buffer,
            format_version=1 if self.interface == "torque" else FORMAT_VERSION,
            interface=self.interface,
            dt=self.dt,
            joint_names=self.joint_names,
            motor_names=self.motor_names,
            **arrays,
        )
        write_whole(path, buffer.getvalue())

    def fitting(
        self, joint_names: tuple[str, ...], dt: float, steps: int, interface: str = "torque"
    ) -> Policy:
        """The policy, or a ConfigError if it was learned for another arm or timing."""
        own_steps, problems = len(self.policy.u_ff), []
        if tuple(joint_names) != self.joint_names:
            problems.append(
                f"robot.joints: expected the policy's {list(self.joint_names)}, "
                f"found {list(joint_names)}"
            )
        if interface != self.interface:
            problems.append(
                f"control.interface: expected the policy's {self.interface}, found {interface}"
            )
        if not math.isclose(dt, self.dt):
            problems.append(f"task.dt: expected the policy's {self.dt:g}, found {dt:g}")
        if steps != own_steps:
            problems.append(f"task.steps: expected the policy's {own_steps}, found {steps}")
        if problems:
            raise ConfigError(*problems)
        return self.policy


def load_policy(path: str | Path) -> SavedPolicy:
    """Read a policy.npz, or that of a result folder. Raise ConfigError unless it is sound."""
    path = Path(path) / POLICY if Path(path).is_dir() else Path(path)
    try:
        return _checked(read_arrays(path, FORMAT_VERSION, MAX_BYTES))
    except ConfigError:
        raise
    except KeyError as error:
        reason = f"is not a policy: it has no array {error}"
    except (ValueError, TypeError) as error:
        reason = f"is damaged, or not a policy: {error}"
    raise ConfigError(reason, source=str(path))


def _checked(arrays: dict[str, Array]) -> SavedPolicy:
    interface = str(arrays.get("interface", "torque"))
    names = ["x_ref", "u_ff", "gains"]
    if interface != "torque":
        names += ["set_points", "path_tolerance"]
        if "expected_force" in arrays:
            names += ["expected_force", "force_uncertainty"]
    names += [name for name in ("adjusted", "holding_torque") if name in arrays]
    parts: dict[str, Any] = {name: arrays[name].astype(float) for name in names}
    policy = Policy(**parts)
    joints = tuple(map(str, arrays["joint_names"]))
    motors = tuple(map(str, arrays.get("motor_names", joints)))
    steps, n, m, dt = len(policy.u_ff), len(joints), len(motors), float(arrays["dt"].item())
    shapes = {"x_ref": (steps + 1, 2 * n), "u_ff": (steps, m), "gains": (steps, m, 2 * n)}
    shapes |= {"set_points": (steps + 1, 2 * n), "path_tolerance": (steps + 1, n)}
    shapes |= {"holding_torque": (m,)}
    shapes |= {"expected_force": (steps + 1, 3), "force_uncertainty": (steps + 1,)}
    shapes |= {"adjusted": (np.size(arrays.get("adjusted", ())),)}
    for name, array in policy.arrays().items():
        if array.shape != shapes[name]:
            raise ValueError(f"expected {name} of shape {shapes[name]}, found {array.shape}")
        if not np.isfinite(array).all():
            raise ValueError(f"{name} holds numbers that are not finite")
    if not 0 < dt < math.inf:
        raise ValueError(f"expected a dt above 0, found {dt}")
    if not set(motors) <= set(joints):
        raise ValueError("motor_names are not among joint_names")
    return SavedPolicy(policy, dt, joints, motors, interface)
