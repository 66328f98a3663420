"""Flawed arms in MuJoCo, their true torques, and motions to identify them from."""

from pathlib import Path

import numpy as np
import pinocchio as pin

from pi2_ddp_ros import Config
from pi2_ddp_ros.model import Motion

from .arm import PANDA, Arm, Make

VISCOUS = 0.21  # N·m·s, of every joint of these arms
MAKES = {
    "panda": PANDA,
    "ur5": Make(
        "ur_description/urdf/ur5_robot.urdf",
        tuple(
            f"{name}_joint"
            for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
        ),
        "tool0",
        ready=(0, -1.3, 1.5, -1.7, -1.57, 0),
        armature=(0.9, 0.9, 0.7, 0.12, 0.12, 0.12),
        friction=(6, 7, 5, 1.8, 1.6, 1.5),
        stiffness=(500, 700, 500, 120, 100, 80),
        damping=(50, 60, 35, 5, 4, 4),
    ),
    "z1": Make(
        "z1_description/urdf/z1.urdf",
        tuple(f"joint{i}" for i in range(1, 7)),
        "link06",
        ready=(0, 1.4, -1.3, 0, 0, 0),
        armature=(0.03, 0.06, 0.03, 0.03, 0.02, 0.02),
        friction=(0.5, 0.9, 0.5, 0.3, 0.25, 0.2),
        stiffness=(150, 200, 150, 60, 30, 25),
        damping=(8, 10, 7, 2.5, 1.2, 1),
    ),
}


def config_of(make, **more):
    settings = {
        "robot.urdf": f"package://example-robot-data/robots/{make.urdf}",
        "robot.joints": list(make.joints),
        "robot.tool": make.tool,
        "robot.armature": float(np.median(make.armature)) / 2,
        "robot.self_collision": False,
        "control.gravity": "driver",
        "task.start": list(make.ready),
        "task.goal": list(make.ready),
        "task.duration": 0.9,
    }
    return Config.from_settings(settings | more, Path("arm.yaml"))


def true_torque(arm, q, dq, ddq):
    """The whole torque at the joints of a rigid arm, (T, n)."""
    model, mass = arm.true.copy(), arm.flaws.payload
    payload = pin.Inertia(max(mass, 1e-9), np.zeros(3), 0.001 * mass * np.eye(3))
    model.inertias[arm.n] += model.frames[arm.nominal.tool].placement.act(payload)
    data = model.createData()
    links = np.array([pin.rnea(model, data, *row).copy() for row in zip(q, dq, ddq, strict=True)])
    return links + ddq * arm.make.armature + VISCOUS * dq + np.sign(dq) * arm.make.friction


def waves(make, seed, time, period=15.0):
    """Positions, velocities and accelerations (T, n) of a periodic motion round the ready pose."""
    random, n = np.random.default_rng(seed), len(make.joints)
    harmonics = np.stack(
        [random.integers(low, high, n) for low, high in ((1, 4), (4, 8), (9, 15))], 1
    )
    frequency, phase = 2 * np.pi * harmonics / period, random.uniform(0, 2 * np.pi, (n, 3))
    size, angle = np.minimum(0.4, 0.6 / frequency), time[:, None, None] * frequency + phase
    q = make.ready + np.sum(size * np.sin(angle), axis=-1)
    return (
        q,
        np.sum(size * frequency * np.cos(angle), -1),
        np.sum(-size * frequency**2 * np.sin(angle), -1),
    )


def log_of(make, flaws, seed, seconds, dt=0.004):
    """The arm, and rows of time, positions, velocities and whole torques, under its own servo."""
    arm, time = Arm(make, flaws, "impedance", seed, dt), np.arange(-0.5, seconds, dt)
    q, dq, _ = waves(make, seed, time)
    arm.reset(np.r_[q[0], 0 * q[0]])
    rows = []
    for moment, position, velocity in zip(time, q, dq, strict=True):
        x = arm.follow(position, velocity, 0 * position)
        gravity = pin.computeGeneralizedGravity(arm.true, arm.true_data, x[: arm.n])
        rows.append(np.r_[moment, x, arm.torque + gravity])
    return arm, np.array(rows)[time >= 0]


def write_log(path, make, table):
    names = [f"{kind}.{joint}" for kind in ("q", "dq", "effort") for joint in make.joints]
    np.savetxt(path, table, "%.9g", ",", header=",".join(["time", *names]), comments="")


def smooth_move(start, goal, phase, duration=0.9):
    """Positions, velocities and accelerations of least jerk, at phases (T, 1) from 0 to 1."""
    shape = np.polynomial.Polynomial([0, 0, 0, 10, -15, 6])
    way = [(goal - start) * shape.deriv(order)(phase) / duration**order for order in range(3)]
    return start + way[0], way[1], way[2]


def tracked(arm, start, goal, dither, random, steps=45, bandwidth=12.0):
    """A rollout of computed torque on the URDF, along a smooth move with a dither, in rad."""
    nominal, n, time = arm.nominal, arm.n, arm.dt * np.arange(steps + 1)[:, None]
    fade = np.sin(np.pi / 2 * np.clip(7 * np.minimum(time, time[-1] - time), 0, 1)) ** 2
    shake = np.sin(time[..., None] * random.uniform(10, 33, (n, 3)) + random.uniform(0, 6, (n, 3)))
    q = smooth_move(start, goal, time / time[-1])[0] + dither * fade * shake.sum(axis=-1)
    dq = np.gradient(q, arm.dt, axis=0)
    x, u = [arm.reset(np.r_[start, 0 * start])], []
    for j, ddq in enumerate(np.diff(dq, axis=0) / arm.dt):
        inertia = pin.crba(nominal.model, nominal.data, q[j]) + 0.7 * np.diag(arm.make.armature)
        wanted = ddq + bandwidth**2 * (q[j] - x[-1][:n]) + 1.5 * bandwidth * (dq[j] - x[-1][n:])
        # Most of the payload is held up, or the light joints would sag by far.
        u.append(inertia @ wanted + 0.9 * 9.81 * arm.flaws.payload * nominal.jacobian(q[j])[2])
        x.append(arm.step(u[-1]))
    return Motion(np.array(x), np.array(u))
