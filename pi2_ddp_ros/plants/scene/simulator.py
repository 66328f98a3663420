"""The simulated arm in a scene, by any interface."""

import math

import mujoco
import numpy as np

from ...config import Config
from ...policy import Array, cubic
from ...robot.arm import Arm
from ..servo_simulator import ServoSimulator
from .flight import landing
from .mjcf import PREFIX
from .world import BALL, World

LONGEST_SUBSTEP = 1e-3  # s; hard contacts need no less


class SceneSimulator(ServoSimulator):
    """One rollout at a time, since the things in the scene have a state of their own."""

    capacity = 1

    def __init__(self, arm: Arm, config: Config) -> None:
        super().__init__(arm, config)
        self.sim, self.world, robot = config.sim, World.read(arm, config), arm.robot
        self.has_outcome = self.world.has_outcome
        model = self.model = self.world.model
        longest = min(LONGEST_SUBSTEP, model.opt.timestep, self.substep)
        self.substeps = math.ceil(self.dt / longest - 1e-9)
        self.substep = model.opt.timestep = self.dt / self.substeps
        joints = [model.joint(PREFIX + name) for name in robot.tree_names]
        self.positions = np.array([joint.qposadr[0] for joint in joints])
        self.velocities = np.array([joint.dofadr[0] for joint in joints])
        self.motors = [model.actuator(PREFIX + robot.joint_names[i]).id for i in robot.motors]
        self.tool_bodies = self.world.tool_bodies
        for values, own in (
            (model.dof_armature, robot.armature),
            (model.dof_damping, self.viscous[:, 0]),
            (model.dof_frictionloss, self.coulomb[:, 0]),
        ):
            values[self.velocities] = np.r_[own, np.zeros(robot.body_count - robot.n)]
        model.actuator_forcelimited[self.motors] = arm.interface.has_servo
        self.data = mujoco.MjData(model)
        mujoco.mj_setConst(model, self.data)
        self.begun = False
        self.rollout = self.steps = 0  # they seed the sensors, so asking twice changes nothing

    def reset(self, states: Array, first_rollout: int) -> Array:
        self._begin(states[0])
        self.rollout, self.steps = first_rollout, 0
        return super().reset(states, first_rollout)

    def advance(self, states: Array, commands: Array) -> Array:
        """The true state (1, 2n) one task.dt later. The scene moves on too."""
        model, data, n = self.model, self.data, self.robot.n
        if not self.begun:  # an arm on its own clock is never reset
            self._begin(states[0])
        self._place(states[0])
        self.steps += 1
        for control in self._controls(states[0, :n], commands[0]):
            data.ctrl[self.motors] = control
            if self.robot.m < n:
                weight = self.robot.uncompensated_gravity(data.qpos[self.positions[:n]])
                data.qfrc_applied[self.velocities[:n]] = -weight
            mujoco.mj_step(model, data)
        if data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number:  # then MuJoCo began anew
            return np.full(states.shape, np.nan)
        return np.r_[data.qpos[self.positions[:n]], data.qvel[self.velocities[:n]]][None]

    def force(self) -> Array | None:
        """What the tool exerts (1, 3), in the base's frame; None without `sim.force_sensor`."""
        if not self.sim.force_sensor:
            return None
        random = np.random.default_rng([self.seed, 3, self.rollout, self.steps])
        return self.true_force() + self.sim.force_noise * random.standard_normal((1, 3))

    def true_force(self) -> Array:
        mujoco.mj_rnePostConstraint(self.model, self.data)
        return -self.data.cfrc_ext[self.tool_bodies, 3:].sum(axis=0)

    def outcome(self) -> Array | None:
        """Where the ball lands, and then what the sensors read; None if it lands nowhere."""
        return self.outcome_at(self.states[0], self.rollout)

    def outcome_at(self, state: Array, rollout: int) -> Array | None:
        """The same with the arm in this state (2n,). The simulation is left as it is."""
        model, data, parts = self.model, mujoco.MjData(self.model), [np.empty(0)]
        data.qpos, data.qvel = self.data.qpos, self.data.qvel
        self._place(state, data)
        mujoco.mj_forward(model, data)
        if self.world.flight:
            if (place := landing(self.world.flight, *_release(model, data))) is None:
                return None
            parts.append(place)
        values = np.concatenate(parts + [data.sensor(s).data for s in self.world.outcome_sensors])
        random = np.random.default_rng([self.seed, 4, rollout])
        return values + self.sim.outcome_noise * random.standard_normal(len(values))

    def _begin(self, state: Array) -> None:
        """Put the scene back, and the arm in this state."""
        mujoco.mj_resetData(self.model, self.data)
        self._place(state)
        mujoco.mj_kinematics(self.model, self.data)
        _grip(self.model, self.data, self.tool_bodies)
        mujoco.mj_forward(self.model, self.data)
        self.begun = True

    def _place(self, state: Array, data: mujoco.MjData | None = None) -> None:
        (q, dq), coupling, data = np.split(state, 2), self.robot.coupling, data or self.data
        data.qpos[self.positions] = coupling.positions(q)
        data.qvel[self.velocities] = coupling.rates(dq)

    def _controls(self, q: Array, command: Array) -> Array:
        """What each motor is told in each substep; see `add_motors`."""
        if not self.arm.interface.has_servo:
            return np.tile(command, (self.substeps, 1))
        n, phases = self.robot.n, np.arange(1, self.substeps + 1)[:, None] / self.substeps
        # The spring acts from a substep's beginning, and the damper at its end.
        path = cubic(self.set_points[0], command[: 2 * n], self.dt, np.r_[[[0]], phases])[:, :n]
        self.set_points = command[None, : 2 * n].copy()
        self.model.actuator_forcerange[self.motors] = np.transpose(self.arm.torque_bounds(q))
        controls = self.stiffness * path[:-1]
        if self.impedance:
            controls += self.damping * np.diff(path, axis=0) / self.substep + command[2 * n :]
        return controls


def _grip(model: mujoco.MjModel, data: mujoco.MjData, tool_bodies: list[int]) -> None:
    """Let each <connect> and <weld> of the tool hold its two bodies as they now are."""
    for i in range(model.neq):
        ids = int(model.eq_obj1id[i]), int(model.eq_obj2id[i])
        if model.eq_objtype[i] != mujoco.mjtObj.mjOBJ_BODY or not set(ids) & set(tool_bodies):
            continue
        first, second = map(data.body, ids)
        welded = model.eq_type[i] == mujoco.mjtEq.mjEQ_WELD
        # A weld's anchor is given in its second body, and a connection's in its first.
        given, other = (second, first) if welded else (first, second)
        anchor = given.xpos + given.xmat.reshape(3, 3) @ model.eq_data[i, :3]
        model.eq_data[i, 3:6] = (anchor - other.xpos) @ other.xmat.reshape(3, 3)
        if welded:
            mujoco.mju_mulQuat(model.eq_data[i, 6:10], first.xquat * [1, -1, -1, -1], second.xquat)


def _release(model: mujoco.MjModel, data: mujoco.MjData) -> tuple[Array, Array]:
    """The pose and the velocity of the ball in the hand, as those of a free joint."""
    ball, twist = data.body(BALL), np.zeros(6)
    mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, ball.id, twist, 0)
    own_spin = twist[:3] @ ball.xmat.reshape(3, 3)
    return np.r_[ball.xpos, ball.xquat], np.r_[twist[3:], own_spin]
