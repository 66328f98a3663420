"""The real-time controller wired straight to the stand-in's arm: no ROS, and no waiting."""

from collections import deque
from concurrent.futures import Executor, Future

import numpy as np

from pi2_ddp_ros import Config, Policy
from pi2_ddp_ros.control.realtime.controller import RealTimeController
from pi2_ddp_ros.control.realtime.interlock import POLL, Interlock
from pi2_ddp_ros.control.realtime.whole_arm import whole_body
from pi2_ddp_ros.policy import Trials
from pi2_ddp_ros.problem import Problem

from .arm import ARMATURE, COMMAND_ORDER, Arm, Options

DRIVER = {
    "control.driver": True,
    "control.gravity": "controller",
    "control.watchdog": True,
    "control.brake_service": "brake",
    "control.held_armature": [float(ARMATURE[i]) for i in COMMAND_ORDER if i >= 3],
}


def driver_config(overrides=None):
    """The friction task on the stand-in."""
    return Config.load("friction", DRIVER | (overrides or {}))


def reaching(problem, goal=None):
    """A plain PD policy along a smooth line to the goal."""
    n, duration = problem.robot.n, problem.steps * problem.dt
    t = np.linspace(0, 1, problem.steps + 1)[:, None]
    way = (problem.goal[:n] if goal is None else np.array(goal)) - problem.start[:n]
    q, dq = problem.start[:n] + way * t**2 * (3 - 2 * t), way * 6 * t * (1 - t) / duration
    inertia = problem.robot.mass_matrix(problem.start[:n])
    gains = np.tile(-np.hstack([60 * inertia, 12 * inertia]), (problem.steps, 1, 1))
    u = np.diff(dq, axis=0) / problem.dt @ inertia
    return Trials.checking(Policy(np.hstack([q, dq]), u, gains), problem.start)


class AtOnce(Executor):
    def submit(self, job):
        future = Future()
        future.set_result(job())
        return future


class Rig:
    def __init__(self, config=None, *, armed=True, least_period=0.0, stalls=0.0, **options):
        """`stalls` is the longest time for which the controller, now and then, does not run."""
        self.stalls, self.stalled_until, self.queue = stalls, 0.0, deque(maxlen=5)
        config = config or driver_config()
        self.arm, self.problem = Arm(Options(**options)), Problem.from_config(config)
        self.interlock, self.rollouts = Interlock(config.control.confirm), []
        body = whole_body(self.problem, config, self.arm.joints)
        self.order = [body.robot.joint_names.index(name) for name in self.arm.joints]
        options = self.rollouts.append, AtOnce(), least_period
        self.pilot = RealTimeController(
            self.problem, body, config.control, self.interlock, *options
        )
        self.polled, self.path, self.commands = 0.0, [], []
        self.run(until=lambda: not self.pilot.objection())
        self.interlock.armed = armed

    def tick(self):
        arm, pilot = self.arm, self.pilot
        self.queue.extend(arm.step())
        if arm.time < self.stalled_until:
            self.path.append(arm.q)
            return
        commands = [pilot.sense(arm.time + 1e-5 * i, *m) for i, m in enumerate(self.queue)]
        self.queue.clear()
        if self.stalls and arm.random.random() < 0.03:
            self.stalled_until = arm.time + self.stalls * arm.random.random()
        if arm.time - self.polled >= POLL:
            self.polled = arm.time
            commands.append(pilot.poll(arm.time))
        for command in commands:
            if command is not None:
                arm.command(command[self.order], arm.time)
                self.commands.append(command)
        self.path.append(arm.q)

    def run(self, seconds=30.0, until=None):
        """For so long; or until the condition holds, which it must in that time."""
        end = self.arm.time + seconds
        while self.arm.time < end:
            if until and until():
                return
            self.tick()
        if until:
            raise TimeoutError(f"still {self.pilot.phase} after {seconds} s: {self.interlock}")

    def reach(self, phase):
        self.run(until=lambda: self.pilot.phase == phase)

    def execute(self, trials, first_rollout=0):
        count, self.pilot.trial = len(self.rollouts), trials
        self.run(until=lambda: len(self.rollouts) > count)
        return self.rollouts[-1]
