"""Learn pick and place with a part of 1.5 kg, then serve targets that were never tried."""

import numpy as np
import pinocchio as pin

from pi2_ddp_ros import Config, Server, learn
from pi2_ddp_ros.plants import make_simulator
from pi2_ddp_ros.plants.forward_dynamics import forward_dynamics
from pi2_ddp_ros.problem import Problem

PART = 1.5  # kg; the learner is not told


class ArmWithGripper:
    """The built-in simulator, with the part on its tool from close() to open()."""

    def __init__(self, config):
        self.problem = Problem.from_config(config)
        self.simulator, self.mass = make_simulator(self.problem.arm, config), 0.0

    def reset(self, state):
        self.open()
        self.state = self.simulator.reset(state[None], 0)[0]
        return self.state

    def follow(self, position, velocity, torque):
        jacobian, _ = self.problem.kinematics.jacobian(self.state[: len(position)])
        command = np.r_[position, velocity, torque - 9.81 * self.mass * jacobian[2]]
        self.state = self.simulator.step(command[None])[0]
        return self.state

    def close(self):
        self._carry(PART)

    def open(self):
        self._carry(0.0)

    def _carry(self, mass):
        """Its inertia joins the last link's. Nothing compensates its weight; see follow()."""
        robot, tip = self.problem.robot, self.problem.kinematics.tool.placement[:3, 3]
        model, self.mass = robot.model.copy(), mass
        model.inertias[robot.n] += pin.Inertia(mass, tip, np.zeros((3, 3)))
        self.simulator.dynamics = forward_dynamics(robot.with_inertias(model, robot.armature))


if __name__ == "__main__":
    config = Config.load("pick_and_place")
    arm = ArmWithGripper(config)
    result = learn(config, plant=arm)
    print(f"{result.rollouts} rollouts; untried goals would be met: {result.goal_reached}")

    server, random = Server(result, plant=arm), np.random.default_rng(0)
    for _ in range(6):
        move = config.moves[server.next_move]
        target = move.tool_goal + move.goal_region * random.uniform(-1, 1, 3)  # as from a camera
        served = server.move(tool_goal=target)
        print(f"{served.move} at {target.round(3)}: {1000 * served.misses[0].error:.2f} mm off")
