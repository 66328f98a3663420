"""An arm with the flaws of a real one, in MuJoCo at 1 kHz. It uses nothing of the product."""

import sysconfig
from collections import deque
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import mujoco
import numpy as np
import pinocchio as pin

TICK = 0.001


@dataclass(frozen=True)
class Make:
    """A published URDF, and what it leaves out. Lists have one value a joint."""

    urdf: str  # under example-robot-data/robots
    joints: tuple
    tool: str
    ready: tuple  # a posture with the tool pointing down
    armature: tuple
    friction: tuple  # dry, N·m
    stiffness: tuple  # of the joint-space servo that its maker configures, N·m/rad
    damping: tuple


# Rotors and friction as MuJoCo Menagerie gives them for the FR3; gains as in franka_ros2.
PANDA = Make(
    "panda_description/urdf/panda.urdf",
    tuple(f"panda_joint{i}" for i in range(1, 8)),
    "panda_hand_tcp",
    ready=(0, 0, 0, -2.2, 0, 2.2, 0.785),
    armature=(0.195,) * 4 + (0.074,) * 3,
    friction=(1.137,) * 4 + (0.763, 0.44, 0.248),
    stiffness=(600, 600, 600, 600, 250, 150, 50),
    damping=(30, 30, 30, 30, 10, 10, 5),
)


@dataclass(frozen=True)
class Flaws:
    payload: float = 1.5  # kg at the tool; its weight is not compensated
    inertia_error: float = 0.2  # each link is this much lighter or heavier than the URDF's, at most
    encoder_bits: int = 17
    velocity_cutoff: float = 50.0  # Hz; velocities are filtered differences of the encoders
    delay: float = 0.003  # s, of commands
    start_error: float = 0.005  # rad, at most, drawn anew at each reset
    torque_rate: float = 1000.0  # N·m/s
    motor_gain: float = 1.0
    spring: float = (
        0.0  # N·m/rad between rotor and link, with the encoders on the rotor; 0 is rigid
    )
    servo_lag: float = 0.04  # s, of a position-controlled arm


class Nominal:
    """What the URDF says."""

    def __init__(self, make):
        share = Path(sysconfig.get_path("purelib"), "cmeel.prefix/share/example-robot-data/robots")
        whole = pin.buildModelFromUrdf(str(share / make.urdf))
        held = [i for i in range(1, whole.njoints) if whole.names[i] not in make.joints]
        self.model = pin.buildReducedModel(whole, held, pin.neutral(whole))
        self.data, self.tool, self.n = (
            self.model.createData(),
            self.model.getFrameId(make.tool),
            self.model.nv,
        )
        self.ready = np.array(make.ready, float)
        self.down = self.pose(self.ready).rotation

    def pose(self, q):
        pin.framesForwardKinematics(self.model, self.data, q)
        return self.data.oMf[self.tool].copy()

    def position(self, q):
        return self.pose(q).translation

    def jacobian(self, q):
        return pin.computeFrameJacobian(
            self.model, self.data, q, self.tool, pin.LOCAL_WORLD_ALIGNED
        ).copy()

    def posture(self, position, near=None, iterations=60):
        """Joint positions that put the tool there, pointing down."""
        q = np.array(self.ready if near is None else near)
        for _ in range(iterations):
            pose, jacobian = self.pose(q), self.jacobian(q)
            error = np.r_[position - pose.translation, pin.log3(self.down @ pose.rotation.T)]
            q += 0.7 * jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + 1e-5 * np.eye(6), error)
        return q


nominal = cache(Nominal)


class Arm:
    """Takes torques (`step`), or set-points for its own servo (`follow`). `logs` has the truth.

    `on_tool`, `world` and `joins` are MJCF: on the tool, in the world, and after it.
    """

    def __init__(
        self,
        make=PANDA,
        flaws=Flaws(),
        interface="torque",
        seed=0,
        dt=0.02,
        on_tool="",
        world="",
        joins="",
    ):
        self.make, self.flaws, self.interface, self.dt = make, flaws, interface, dt
        self.nominal, self.random, self.logs = nominal(make), np.random.default_rng(seed), []
        self.n, self.true = self.nominal.n, self.nominal.model.copy()
        for i in range(1, self.n + 1):
            scale = 1 + flaws.inertia_error * self.random.uniform(-1, 1)
            self.true.inertias[i] = pin.Inertia.FromDynamicParameters(
                scale * self.true.inertias[i].toDynamicParameters()
            )
        self.true_data, self.effort = self.true.createData(), self.true.effortLimit
        self.model = mujoco.MjModel.from_xml_string(self._mjcf(on_tool, world, joins))
        self.data = mujoco.MjData(self.model)
        self.links = np.arange(self.n)
        self.motors = (
            np.array([self.model.joint(f"rotor{i}").id for i in self.links])
            if flaws.spring
            else self.links
        )
        self.stiffness, self.damping = (
            np.array(make.stiffness, float),
            np.array(make.damping, float),
        )
        if interface == "position":  # a stiff servo that is told no velocity, and so trails
            self.stiffness, self.damping = 8 * self.stiffness, 0 * self.damping
            self.model.dof_damping[self.motors] += flaws.servo_lag * self.stiffness

    def reset(self, state):
        mujoco.mj_resetData(self.model, self.data)
        q = state[: self.n] + self.flaws.start_error * self.random.uniform(-1, 1, self.n)
        self.data.qpos[self.links] = self.data.qpos[self.motors] = q
        mujoco.mj_forward(self.model, self.data)
        self.q, self.dq, self.torque = self._encoders(), np.zeros(self.n), np.zeros(self.n)
        self.set_point = self.q, self.dq
        self.commands = deque([(*self.set_point, self.torque)] * round(self.flaws.delay / TICK))
        self.logs.append([])
        return np.r_[self.q, self.dq]

    def step(self, torque):
        """Hold this torque for dt, on top of the bare arm's gravity."""
        assert self.interface == "torque"
        for _ in range(round(self.dt / TICK)):
            self._tick(self.q, self.dq, np.array(torque, float))
        return np.r_[self.q, self.dq]

    def follow(self, position, velocity, torque):
        """Move the set-point here along a cubic in dt. An impedance arm also holds the torque."""
        assert self.interface != "torque"
        (q, dq), dt = self.set_point, self.dt
        self.set_point = np.array(position, float), np.array(velocity, float)
        slope = (self.set_point[0] - q) / dt
        a, b = 3 * slope - 2 * dq - velocity, dq + velocity - 2 * slope
        torque = np.array(torque, float) if self.interface == "impedance" else np.zeros(self.n)
        for s in np.linspace(0, 1, round(dt / TICK) + 1)[1:]:
            self._tick(q + dt * s * (dq + s * (a + s * b)), dq + s * (2 * a + 3 * s * b), torque)
        return np.r_[self.q, self.dq]

    def truth(self, rollout=-1):
        """Positions, velocities and motor speeds (ticks, n); the force on the tool (ticks, 3)."""
        return [np.array(column) for column in zip(*self.logs[rollout], strict=False)]

    def passed_a_limit(self, rollout=-1):
        q, dq, motor_dq, _ = self.truth(rollout)
        inside = (self.true.lowerPositionLimit <= q) & (q <= self.true.upperPositionLimit)
        return not np.all(inside & (np.maximum(abs(dq), abs(motor_dq)) <= self.true.velocityLimit))

    def tool_force(self):
        """What the surroundings exert on the tool, in the base's frame."""
        if not (self.data.ncon or self.model.neq):
            return np.zeros(3)
        mujoco.mj_rnePostConstraint(self.model, self.data)
        return self.data.body("tool").cfrc_ext[3:].copy()

    def _tick(self, *command):
        self.commands.append(command)
        position, velocity, torque = self.commands.popleft()
        if self.interface != "torque":
            torque = (
                torque + self.stiffness * (position - self.q) + self.damping * (velocity - self.dq)
            )
        gravity = pin.computeGeneralizedGravity(
            self.true, self.true_data, self.data.qpos[self.links]
        )
        if (
            self.interface != "position"
        ):  # there the damping is MuJoCo's, so this is not the whole torque
            change = self.flaws.torque_rate * TICK
            torque = np.clip(torque, self.torque - change, self.torque + change)
            torque = np.clip(torque, -self.effort - gravity, self.effort - gravity)
        self.torque = torque
        self.data.qfrc_applied[:] = 0
        self.data.qfrc_applied[self.links] += gravity
        self.data.qfrc_applied[self.motors] += self.flaws.motor_gain * torque
        mujoco.mj_step(self.model, self.data, 2)
        q, share = self._encoders(), 1 - np.exp(-2 * np.pi * self.flaws.velocity_cutoff * TICK)
        self.q, self.dq = q, self.dq + share * ((q - self.q) / TICK - self.dq)
        true = self.data
        self.logs[-1].append(
            (
                true.qpos[self.links],
                true.qvel[self.links],
                true.qvel[self.motors],
                self.tool_force(),
            )
        )

    def _encoders(self):
        step = 2 * np.pi / 2**self.flaws.encoder_bits
        return np.round(self.data.qpos[self.motors] / step) * step

    def _mjcf(self, on_tool, world, joins):
        pin.computeJointJacobians(self.true, self.true_data, self.nominal.ready)
        chain = rotors = springs = ""
        for i in range(self.n):
            axis = pin.getJointJacobian(self.true, self.true_data, i + 1, pin.LOCAL)[3:, i]
            drive = (
                f'armature="{self.make.armature[i]}" '
                f'frictionloss="{self.make.friction[i]}" damping="0.21"'
            )
            if self.flaws.spring:
                spring = self.flaws.spring * np.sqrt(self.effort[i] / self.effort.max())
                rotors += (
                    f'<body><joint name="rotor{i}" {drive}/>'
                    '<inertial pos="0 0 0" mass="1" diaginertia="1e-6 1e-6 1e-6"/></body>'
                )
                springs += (
                    f'<fixed stiffness="{spring}" damping="{0.002 * spring}">'
                    f'<joint joint="link{i}" coef="1"/><joint joint="rotor{i}" coef="-1"/></fixed>'
                )
                drive = 'armature="0.01"'
            link = self.true.inertias[i + 1]
            tensor = (link.inertia + 1e-6 * np.eye(3))[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
            chain += f"<body {_placed(self.true.jointPlacements[i + 1])}>"
            chain += f'<joint name="link{i}" axis="{_words(axis)}" {drive}/>'
            chain += f'<inertial pos="{_words(link.lever)}" mass="{link.mass}" '
            chain += f'fullinertia="{_words(tensor)}"/>'
        mass = max(self.flaws.payload, 1e-6)
        chain += f'<body name="tool" {_placed(self.true.frames[self.nominal.tool].placement)}>'
        chain += f'<site name="tip"/>{on_tool}'
        chain += (
            f'<inertial pos="0 0 0" mass="{mass}" diaginertia="{_words([0.001 * mass] * 3)}"/>'
            + "</body>" * (self.n + 1)
        )
        return (
            '<mujoco><compiler angle="radian" balanceinertia="true"/>'
            f'<option timestep="{TICK / 2}" integrator="implicitfast"/>'
            f"<worldbody>{chain}{rotors}{world}</worldbody>"
            f"<tendon>{springs}</tendon>{joins}</mujoco>"
        )


def _words(numbers):
    return " ".join(f"{number:.10g}" for number in numbers)


def _placed(placement):
    x, y, z, w = pin.Quaternion(placement.rotation).coeffs()
    return f'pos="{_words(placement.translation)}" quat="{_words([w, x, y, z])}"'
