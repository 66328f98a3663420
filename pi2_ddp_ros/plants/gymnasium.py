"""A Gymnasium environment of an arm as a plant. Gymnasium itself is not imported."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..config import Config
from ..errors import ConfigError
from ..policy import Array
from ..problem import Problem


class GymnasiumPlant:
    """The actions must be the motors' torques, but for a factor. The outcome is minus the return.

    A MuJoCo environment needs nothing more, if its joints are named as in the URDF. Any other
    keeps its state (2n,) in `state`, as those of classic control do, or else is given `read(env)`
    and `write(env, state)`. `gear` is the torque of an action of 1; by default MuJoCo's, or 1.
    Each rollout is an episode with the same `seed`. It lasts as long as the task, whatever the
    environment says of termination.
    """

    def __init__(
        self,
        env: Any,
        config: Config,
        *,
        seed: int | None = 0,
        gear: ArrayLike | None = None,
        read: Callable[[Any], ArrayLike] | None = None,
        write: Callable[[Any, Array], None] | None = None,
    ) -> None:
        self.env, self.seed, self.robot = env, seed, Problem.from_config(config).robot
        _require_torques(env, config, self.robot.m)
        self.repeats = _steps_in(config.task.dt, getattr(env.unwrapped, "dt", config.task.dt))
        self.motor_of_action, own_gear = np.arange(self.robot.m), np.ones(self.robot.m)
        if read is not None and write is not None:
            self.read, self.write = read, write
        elif read is not None or write is not None:
            raise ConfigError("env: expected both read and write, found one of them")
        elif hasattr(env.unwrapped, "set_state"):
            joints = _MujocoJoints(env.unwrapped.model, self.robot.joint_names)
            self.read, self.write = joints.read, joints.write
            self.motor_of_action, own_gear = joints.actuators(self.robot.motors)
        else:
            self.read, self.write = _read_state, _write_state
            env.reset(seed=seed)
            if np.shape(getattr(env.unwrapped, "state", ())) != (2 * self.robot.n,):
                raise ConfigError(
                    f"env: expected MuJoCo, or {2 * self.robot.n} numbers in its `state`; "
                    "pass read and write, which get and set the positions and the velocities"
                )
        self.gear = own_gear if gear is None else np.asarray(gear, float)
        self.total_reward = 0.0

    def reset(self, state: Array) -> Array:
        self.env.reset(seed=self.seed)
        self.write(self.env, state)
        self.total_reward = 0.0
        return self._state()

    def step(self, torque: Array) -> Array:
        """An environment compensates no gravity, so the URDF's is added."""
        robot, space = self.robot, self.env.action_space
        for _ in range(self.repeats):
            whole = torque + robot.gravity(self._state()[: robot.n])[robot.motors]
            action = np.clip(whole[self.motor_of_action] / self.gear, space.low, space.high)
            self.total_reward += float(self.env.step(action.astype(space.dtype))[1])
        return self._state()

    def outcome(self) -> float:
        return -self.total_reward

    def _state(self) -> Array:
        return np.array(self.read(self.env), float)


class _MujocoJoints:
    def __init__(self, model: Any, names: tuple[str, ...]) -> None:
        known = [model.joint(i).name for i in range(model.njnt)]
        if not set(names) <= set(known):
            raise ConfigError(f"env: expected the URDF's joints {list(names)}, found {known}")
        self.model, self.ids = model, [known.index(name) for name in names]
        self.positions, self.velocities = model.jnt_qposadr[self.ids], model.jnt_dofadr[self.ids]

    def actuators(self, motors: Array) -> tuple[Array, Array]:
        """For each action: the motor that it drives, and its gear."""
        model, driven = self.model, [self.ids[i] for i in motors]
        joints = model.actuator_trnid[:, 0].tolist()
        if sorted(joints) != sorted(driven) or model.actuator_biastype.any():
            raise ConfigError("env: expected one torque motor at each of the URDF's driven joints")
        gear = model.actuator_gear[:, 0] * model.actuator_gainprm[:, 0]
        return np.array([driven.index(joint) for joint in joints]), gear

    def read(self, env: Any) -> Array:
        data = env.unwrapped.data
        return np.r_[data.qpos[self.positions], data.qvel[self.velocities]]

    def write(self, env: Any, state: Array) -> None:
        q, dq = env.unwrapped.data.qpos.copy(), env.unwrapped.data.qvel.copy()
        q[self.positions], dq[self.velocities] = np.split(state, 2)
        env.unwrapped.set_state(q, dq)


def _read_state(env: Any) -> ArrayLike:
    return np.asarray(env.unwrapped.state)


def _write_state(env: Any, state: Array) -> None:
    env.unwrapped.state = state.copy()


def _require_torques(env: Any, config: Config, motors: int) -> None:
    space = getattr(env, "action_space", None)
    if not hasattr(space, "low") or getattr(space, "shape", None) != (motors,):
        raise ConfigError(f"env: expected a Box of {motors} torques as its actions, found {space}")
    if (interface := config.control.interface) != "torque":
        raise ConfigError.at("control.interface", f"expected torque for an env, found {interface}")


def _steps_in(dt: float, own: float) -> int:
    steps = round(dt / own)
    if steps < 1 or not np.isclose(steps * own, dt):
        raise ConfigError.at("task.dt", f"expected a multiple of the env's {own:g} s, found {dt:g}")
    return steps
