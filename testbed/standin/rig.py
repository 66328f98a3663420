"""The controller wired straight to the stand-in's arm: no ROS, and no waiting."""

from collections import deque
from concurrent.futures import Executor, Future

import numpy as np

from pi2_ddp_ros import Config, Policy, SessionError
from pi2_ddp_ros.control.realtime.backup import Backup
from pi2_ddp_ros.control.realtime.interlock import Fault, Interlock
from pi2_ddp_ros.control.realtime.lifecycle import Lifecycle
from pi2_ddp_ros.control.realtime.silence import POLL
from pi2_ddp_ros.control.realtime.sources import Reading
from pi2_ddp_ros.policy import Trials
from pi2_ddp_ros.problem import Problem

from .arm import ARMATURE, COMMAND_ORDER, Arm, Options
from .manager import EFFORT, HOLD
from .wiring import Wiring

QUEUE = 5  # states that wait for a controller that stalls; the subscription's depth
DRIVER = {
    "control.driver": True,
    "control.gravity": "controller",
    "control.watchdog": True,
    "control.brake_service": "brake",
    "control.held_armature": [float(ARMATURE[i]) for i in COMMAND_ORDER if i >= 3],
}
SWITCH = ["ros2", "control", "switch_controllers", "--strict"]
# For a managed stand-in, as in config/hardware/task.yaml.
SWITCHING = {
    "control.brake_service": None,
    "control.engage_command": [*SWITCH, "--activate", EFFORT, "--deactivate", HOLD],
    "control.hold_command": [*SWITCH, "--activate", HOLD, "--deactivate", EFFORT],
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
        try:
            future.set_result(job())
        except Fault as fault:
            future.set_exception(fault)
        return future


class Rig:
    def __init__(self, config=None, *, armed=True, least_period=0.0, stalls=0.0, **options):
        """`stalls` is the longest time for which the controller, now and then, does not run."""
        self.config = config or driver_config()
        self.stalls, self.stalled_until, self.queue = stalls, 0.0, deque(maxlen=QUEUE)
        self.arm, self.problem = (
            Arm(Options(**options)),
            Problem.from_config(self.config).for_controller(self.config),
        )
        control = self.config.control
        self.interlock, self.rollouts = Interlock(control.confirm), []
        self.wiring = Wiring(self.arm)
        self.lifecycle = Lifecycle(
            self.config,
            self.problem,
            self.interlock,
            self.wiring,
            self.wiring.handover(control),
            self.rollouts.append,
            AtOnce(),
            lambda whole: least_period,
        )
        self.backup = Backup(self.wiring.handover(control), control.state_timeout)
        self.polled = self.backed_up = 0.0
        self.path = []
        self.run(until=lambda: self.controller and self.controller.sensors.period)
        self.interlock.armed = armed

    @property
    def controller(self):
        return self.lifecycle.controller

    @property
    def phase(self):
        return self.lifecycle.phase

    @property
    def commands(self):
        """Those sent so far, in the order of the arm's joints."""
        return np.array(self.wiring.commands).reshape(-1, 6)[:, np.argsort(COMMAND_ORDER)]

    def submit(self, trials):
        self.lifecycle.trial = trials

    def stall(self, seconds):
        self.stalled_until = self.arm.time + seconds

    def tick(self):
        arm = self.arm
        self.queue.extend(arm.step())
        self.path.append(arm.q)
        if arm.time >= self.stalled_until:
            self._run_controller()
        if arm.time - self.backed_up >= POLL:
            self.backed_up = arm.time
            self.backup.poll(arm.time)

    def _run_controller(self):
        now = self.arm.time
        for i, message in enumerate(self.queue):
            if self.lifecycle.sense(now + 1e-5 * i, Reading(*message)):
                self.controller.answered(now + 1e-5 * i)
        self.queue.clear()
        if self.stalls and self.arm.random.random() < 0.03:
            self.stall(self.stalls * self.arm.random.random())
        if now - self.polled >= POLL:
            self.polled = now
            self.backup.hear(self.phase)
            if self.backup.triggered:
                self.interlock.end("the learner has ended the session", failed=False)
            self.lifecycle.poll(now)

    def run(self, seconds=30.0, until=None):
        """For so long; or until the condition holds, which it must in that time."""
        end = self.arm.time + seconds
        while self.arm.time < end:
            if until and until():
                return
            self.tick()
        if until:
            raise TimeoutError(f"still {self.phase} after {seconds} s: {self.interlock}")

    def reach(self, phase):
        self.run(until=lambda: self.phase in (phase, "finished"))
        assert self.phase == phase, self.interlock

    def execute(self, trials, first_rollout=0):
        """As the learner node does it."""
        count, interlock = len(self.rollouts), self.interlock
        if interlock.ended:
            raise SessionError(interlock.ended)
        self.submit(trials)
        self.run(90, lambda: len(self.rollouts) > count or self.phase == "finished" or self.paused)
        if len(self.rollouts) == count:
            raise SessionError(interlock.ended or interlock.paused)
        return self.rollouts[-1]

    @property
    def paused(self):
        return self.interlock.paused and self.phase == "holding"
