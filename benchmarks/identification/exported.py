"""The exported URDF in Pinocchio and in MuJoCo, against the true torque on a new motion."""

import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np
import pinocchio as pin

from pi2_ddp_ros import identify
from pi2_ddp_ros.identification.urdf_export import write_urdf
from testbed.proving.arm import PANDA, Flaws
from testbed.proving.jobs import Bench, pose_task
from testbed.proving.motions import MAKES, config_of, log_of, true_torque, waves, write_log


def by_pinocchio(urdf, joints, q, dq, ddq):
    """The torques, and the mass of all links."""
    whole = pin.buildModelFromXML(urdf)
    held = [i for i in range(1, whole.njoints) if whole.names[i] not in joints]
    model = pin.buildReducedModel(whole, held, pin.neutral(whole))
    data = model.createData()
    links = np.array([pin.rnea(model, data, *row).copy() for row in zip(q, dq, ddq, strict=True)])
    return links + model.damping * dq + model.friction * np.sign(dq), model.inertias[-1].mass


def by_mujoco(urdf, joints, q, dq, ddq):
    root = ElementTree.fromstring(urdf)
    for link in root.iter("link"):  # MuJoCo cannot find the meshes
        link[:] = link.findall("inertial")
    model = mujoco.MjModel.from_xml_string(ElementTree.tostring(root, "unicode"))
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT  # friction is added below
    data, places, torques = mujoco.MjData(model), [model.joint(name).id for name in joints], []
    for row in zip(q, dq, ddq, strict=True):
        data.qpos[places], data.qvel[places], data.qacc[places] = row
        mujoco.mj_inverse(model, data)
        torques.append(data.qfrc_inverse[places])
    return torques + model.dof_frictionloss[places] * np.sign(dq)


def judged(arm, model, folder):
    """The errors as shares of the original URDF's, and the payload."""
    write_urdf(model, folder / "identified.urdf")
    motion, joints = waves(arm.make, 99, np.arange(0, 15, 0.05)), arm.make.joints
    true, exported = true_torque(arm, *motion), (folder / "identified.urdf").read_text()
    torques, last_mass = by_pinocchio(exported, joints, *motion)
    original = np.sqrt(np.mean((by_pinocchio(model.robot.urdf, joints, *motion)[0] - true) ** 2))
    predictions = (
        torques,
        by_mujoco(exported, joints, *motion),
        torques + model.body.rotors * motion[2],
    )
    shares = [np.sqrt(np.mean((each - true) ** 2)) / original for each in predictions]
    return *shares, model.payload, last_mass - arm.true.inertias[arm.n].mass


def from_log(make, seed, folder):
    arm, table = log_of(make, Flaws(), seed, 30)
    write_log(folder / "log.csv", make, table)
    return judged(arm, identify(config_of(make), [folder / "log.csv"]), folder)


def from_session(make, seed, folder):
    bench = Bench(make, seed=seed)
    task = pose_task(bench, bench.posture(-0.05, -0.3, -0.1), bench.place(0, 0.25, 0.15), 1e-3, 0.9)
    arm = bench.arm("torque")
    return judged(arm, bench.learn(arm, task).result.model, folder)


def rows(seeds):
    cases = [(name, "a log of 30 s", from_log) for name in MAKES] + [
        ("panda", "a reach's session", from_session)
    ]
    for name, source, run in cases:
        with tempfile.TemporaryDirectory() as folder:
            figures = np.array([run(MAKES[name], seed, Path(folder)) for seed in range(seeds)])
        yield name, source, *(f"{each.min():.2f} to {each.max():.2f}" for each in figures.T)


def long_log_seconds():
    """The processor time of `identify` on 10 minutes at 1 kHz: one period, over and over."""
    period = log_of(PANDA, Flaws(), 0, 15, dt=0.001)[1][:15_000]
    table = np.tile(period, (40, 1))
    table[:, 0] = 0.001 * np.arange(len(table))
    with tempfile.TemporaryDirectory() as folder:
        write_log(Path(folder, "long.csv"), PANDA, table)
        began = time.process_time()
        identify(config_of(PANDA), [Path(folder, "long.csv")])
        return time.process_time() - began
