"""Learn on a plant of your own: here, MuJoCo. Run it as `python examples/mujoco_plant.py`."""

from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np

from pi2_ddp_ros import Config, learn
from pi2_ddp_ros.problem import Problem

CONFIG = Path(__file__).with_suffix(".yaml")


class MujocoArm:
    """The config's URDF in MuJoCo, with a payload and friction that the learner is not told of."""

    def __init__(self, config, payload=1.0, damping=1.0, friction=0.5, substeps=10):
        robot = Problem.from_config(config).robot
        urdf = ElementTree.fromstring(robot.urdf)
        for link in urdf.findall("link"):  # MuJoCo cannot find package:// meshes
            link[:] = link.findall("inertial")
        self.model = mujoco.MjModel.from_xml_string(ElementTree.tostring(urdf, "unicode"))
        self.model.opt.timestep = config.task.dt / substeps
        self.model.opt.gravity = 0  # as good as perfect gravity compensation
        self.joints = [self.model.joint(name).dofadr[0] for name in robot.joint_names]
        self.model.dof_armature[self.joints] = config.robot.armature
        self.model.dof_damping, self.model.dof_frictionloss = damping, friction
        self.model.body_mass[-1] += payload
        self.data, self.substeps = mujoco.MjData(self.model), substeps
        mujoco.mj_setConst(self.model, self.data)

    def reset(self, state):
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[self.joints], self.data.qvel[self.joints] = np.split(state, 2)
        return self.state()

    def step(self, torque):
        self.data.qfrc_applied[self.joints] = torque
        mujoco.mj_step(self.model, self.data, self.substeps)
        return self.state()

    def state(self):
        return np.r_[self.data.qpos[self.joints], self.data.qvel[self.joints]]


if __name__ == "__main__":
    config = Config.load(CONFIG)
    result = learn(config, plant=MujocoArm(config))
    print(f"{result.stop_reason} after {result.rollouts} rollouts")
    for miss in result.misses:
        print(f"{miss.name}: {miss.error:.2g} {miss.unit} off, of {miss.tolerance:g} allowed")
