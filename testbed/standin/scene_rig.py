"""The controller wired straight to a scene's arm on its own clock: no ROS, and no waiting."""

import numpy as np

from pi2_ddp_ros import SessionError
from pi2_ddp_ros.control.jtc.force_sensor import ForceSensor, Wrench
from pi2_ddp_ros.control.jtc.lifecycle import Lifecycle
from pi2_ddp_ros.control.jtc.parameters import JtcParameters, parameters_like
from pi2_ddp_ros.control.realtime.interlock import Interlock
from pi2_ddp_ros.control.realtime.silence import POLL
from pi2_ddp_ros.control.realtime.sources import Reading
from pi2_ddp_ros.plants.free_running import FreeRunningServo
from pi2_ddp_ros.problem import Problem

from .rig import AtOnce

EPOCH = 100.0  # s on the arm's stamps when its clock reads 0
BIAS = np.array([3.0, -7.0, 12.0])  # N


class SceneRig:
    """It is the lifecycle's `Driver` too. Its sensor sits in the tool, has a bias, and reads the
    force on the tool, as a wrist sensor does.
    """

    name, states_topic, discovery_time, rivals = "/jtc", "/joint_states", 0.0, ""

    def __init__(self, config):
        self.problem = problem = Problem.from_config(config, simulated=True)
        self.arm, self.names = FreeRunningServo(problem, config), problem.robot.joint_names
        self.parameters = JtcParameters(
            self.name, parameters_like(problem.arm.interface, self.names)
        )
        self.states, self.wrenches, self.rollouts = [], [], []
        self.forces = []  # the true size at each period, with the controller's phase
        self.sensor_works, self.polled, self.interlock = True, 0.0, Interlock(False)
        sensor = ForceSensor(problem.kinematics, "/wrench", self._wrenches, on_tool=True)
        self.lifecycle = Lifecycle(
            config,
            problem,
            self.interlock,
            self,
            self.rollouts.append,
            AtOnce(),
            sensor if config.sim.force_sensor else None,
        )

    @property
    def tool(self):
        return self.problem.kinematics.position(self.arm.x[: len(self.names)])

    def run(self, until, seconds=120.0):
        arm, kinematics, end = self.arm, self.problem.kinematics, self.arm.time + seconds
        while not until():
            assert arm.time < end, f"still {self.lifecycle.phase}: {self.interlock}"
            q, dq = np.split(arm.step(), 2)
            self.states.append((arm.time, Reading(EPOCH + arm.time, self.names, q, dq)))
            self.forces.append((self.lifecycle.phase, np.linalg.norm(arm.plant.true_force())))
            if self.sensor_works and (force := arm.plant.force()) is not None:
                own = -force[0] @ kinematics.pose(q)[:3, :3] + BIAS
                self.wrenches.append(Wrench(EPOCH + arm.time, kinematics.tool.name, own))
            if arm.time >= self.polled + POLL:
                self.polled = arm.time
                self.lifecycle.poll(arm.time)

    def execute(self, trials, first_rollout=0):
        """As the learner node does it."""
        count, self.lifecycle.trial = len(self.rollouts), trials
        self.run(lambda: len(self.rollouts) > count or self.lifecycle.phase == "finished")
        if len(self.rollouts) == count:
            raise SessionError(self.interlock.ended)
        return self.rollouts[-1]

    def look(self, now):
        return False

    def objection(self):
        return ""

    def is_active(self):
        return None

    def time_scale(self):
        return 1.0

    def report(self, joints):
        return None

    def readings(self):
        states, self.states = self.states, []
        return states

    def send(self, message, deadline):
        positions, velocities, efforts = message.points
        times = message.stamp - EPOCH + message.times
        self.arm.command(times, np.hstack([positions, velocities]), efforts)
        return True

    def _wrenches(self):
        wrenches, self.wrenches = self.wrenches, []
        return wrenches
