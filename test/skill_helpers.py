"""A PUMA with a gripper, and small skills for it to learn."""

import numpy as np
import pinocchio as pin

from pi2_ddp_ros import Config
from pi2_ddp_ros.plants import make_simulator
from pi2_ddp_ros.plants.forward_dynamics import forward_dynamics
from pi2_ddp_ros.problem import Problem

CENTRE, HALF_WIDTHS = np.array([0.45, 0.35, 0.85]), np.array([0.05, 0.05, 0.05])
TRAY = np.array([0.55, 0.0, 0.5])
QUICK = {"task.dt": 0.04, "task.tolerance": 0.002, "sim.substeps": 10, "sim.coulomb_friction": 2.0}
REGION = QUICK | {"task.goal_region": HALF_WIDTHS.tolist()}
IMPEDANCE = {"control.interface": "impedance", "control.stiffness": 3000, "control.damping": 150}
SEQUENCE = REGION | {
    "task.tool_goal": None,
    "task.sequence": ["pick", "place"],
    "moves.pick": {"tool_goal": TRAY.tolist(), "duration": 0.6, "call": "/gripper/close"},
    "moves.place": {"tool_goal": CENTRE.tolist(), "hold": 0.08, "call": "/gripper/open"},
}


def puma(*settings):
    return Config.load("puma_reach", {k: v for each in settings for k, v in each.items()})


class Gripper:
    """The simulator with a part (kg) on its tool. `events` tells what happened, and where."""

    def __init__(self, config, part=3.0):
        problem = Problem.from_config(config)
        self.simulator, self.kinematics = make_simulator(problem.arm, config), problem.kinematics
        robot, model = problem.robot, problem.robot.model.copy()
        model.inertias[3] += pin.Inertia(part, self.kinematics.tool.placement[:3, 3], 0 * np.eye(3))
        loaded = forward_dynamics(robot.with_inertias(model, robot.armature))
        self.dynamics = {0.0: self.simulator.dynamics, part: loaded}
        self.part, self.mass, self.events = part, 0.0, []

    def reset(self, state):
        self.state = self.simulator.reset(state[None], 0)[0]
        self._note("reset", 0.0)
        return self.state

    def step(self, command):
        command[-3:] -= 9.81 * self.mass * self.kinematics.jacobian(self.state[:3])[0][2]
        self.state = self.simulator.step(command[None])[0]
        return self.state

    def follow(self, *command):
        return self.step(np.concatenate(command))

    def close(self):
        self._note("close", self.part)

    def open(self):
        self._note("open", 0.0)

    def _note(self, event, mass):
        self.mass, self.simulator.dynamics = mass, self.dynamics[mass]
        self.events.append((event, self.kinematics.position(self.state[:3])))
