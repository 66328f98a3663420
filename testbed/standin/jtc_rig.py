"""The controller wired straight to the stand-in's JTC: no ROS, and no waiting."""

from collections import deque

import numpy as np

from pi2_ddp_ros import Config, Policy, SessionError
from pi2_ddp_ros.control.jtc.driver import Report
from pi2_ddp_ros.control.jtc.lifecycle import Lifecycle
from pi2_ddp_ros.control.jtc.parameters import JtcParameters
from pi2_ddp_ros.control.realtime.interlock import Interlock
from pi2_ddp_ros.control.realtime.silence import POLL
from pi2_ddp_ros.control.realtime.sources import Reading
from pi2_ddp_ros.policy import Trials
from pi2_ddp_ros.problem import Problem
from pi2_ddp_ros.safety.set_points import rigid_torques

from .arm import JOINTS
from .jtc import ServoArm, ServoOptions
from .rig import AtOnce

TRANSPORT = 0.002  # s that a trajectory is on its way
LISTING = 0.25  # s that the manager takes to tell of a change


def servo_config(interface, overrides=None):
    """The friction task on the stand-in's JTC."""
    control = {"control.driver": True, "control.interface": interface, "control.gravity": "driver"}
    return Config.load("friction", control | (overrides or {}))


def smooth_reach(problem, tolerance=0.1, start=None):
    """Minimum-jerk set-points to the goal, under the URDF's torques."""
    n, duration = problem.robot.n, problem.steps * problem.dt
    start = problem.start if start is None else np.r_[start, np.zeros(n)]
    t, way = np.linspace(0, 1, problem.steps + 1)[:, None], problem.goal[:n] - start[:n]
    q = start[:n] + way * t**3 * (10 - 15 * t + 6 * t**2)
    x = np.hstack([q, way * 30 * (t * (1 - t)) ** 2 / duration])
    u = rigid_torques(problem.arm, problem.dt, x) * (problem.arm.interface.kind == "impedance")
    gains = np.zeros((problem.steps, n, 2 * n))
    return Trials.checking(Policy(x, u, gains, x, np.full(q.shape, tolerance)), start)


class Wiring:
    """The lifecycle's `Driver`. If it is not `telling`, ros2_control's own messages are missing."""

    name, states_topic, discovery_time = "/joint_trajectory_controller", "/joint_states", 0.0

    def __init__(self, arm, telling, pace):
        self.arm, self.telling, self.pace = arm, telling, pace
        self.parameters = JtcParameters(self.name, arm.parameters() | {"use_sim_time": pace != 1})
        self.rivals, self.restarted = "", False
        self.inbox, self.outbox, self.sent = deque(), deque(), []
        self.last_report, self.activity = None, deque([True], maxlen=round(LISTING / arm.period))
        self.skew = 0.0  # s by which the JTC's clock is ahead of the states'
        self.delay = 0.0  # s that the next message takes to make

    @property
    def now(self):
        """On the controller's steady clock."""
        return self.arm.time / self.pace

    def carry(self):
        arm = self.arm
        while self.outbox and self.outbox[0][0] <= self.now:
            arm.receive(*self.outbox.popleft()[1])
        stamp, q = arm.stamp, arm.x[:6]
        self.inbox.extend(arm.step())
        self.activity.append(arm.active)
        if arm.active and self.telling:
            efforts = None if arm.by_position else arm.output
            self.last_report = Report(stamp, arm.set_point[:6], arm.set_point[:6] - q, efforts)

    def look(self, now):
        restarted, self.restarted = self.restarted, False
        return restarted

    def objection(self):
        return ""

    def is_active(self):
        return self.activity[0] if self.telling else None

    def time_scale(self):
        return self.arm.scale if self.telling else 1.0

    def readings(self):
        while self.inbox:
            yield self.now - 1e-7 * len(self.inbox), Reading(*self.inbox.popleft())

    def report(self, joints):
        if not self.last_report:
            return None
        stamp, *arrays = self.last_report
        rows = [JOINTS.index(name) for name in joints]
        return Report(stamp + self.skew, *(None if each is None else each[rows] for each in arrays))

    def send(self, message, deadline):
        leaves, self.delay = self.now + self.delay, 0.0
        if leaves <= deadline:
            self.outbox.append((leaves + TRANSPORT, message))
            self.sent.append(message)
        return leaves <= deadline


class ServoRig:
    def __init__(self, interface, settings=None, *, armed=True, telling=True, pace=1.0, **options):
        """At another `pace` than 1, the arm's clock is a simulated one."""
        self.config = servo_config(interface, settings)
        commands = "position" if interface == "position" else "effort"
        self.arm = ServoArm(ServoOptions(**{"interface": commands, "rate": 250} | options))
        self.wiring = Wiring(self.arm, telling, pace)
        self.polled = self.stalled_until = 0.0
        self.path = []  # the true time and positions
        self.start_session(armed=armed)

    def start_session(self, *, armed=True):
        self.interlock, self.rollouts = Interlock(self.config.control.confirm), []
        problem, deliver = Problem.from_config(self.config), self.rollouts.append
        self.lifecycle = Lifecycle(
            self.config, problem, self.interlock, self.wiring, deliver, AtOnce()
        )
        self.run(until=lambda: self.interlock.ended or not self.lifecycle.connection.objection())
        self.problem, self.interlock.armed = self.lifecycle.connection.problem, armed

    @property
    def phase(self):
        return self.lifecycle.phase

    def stall(self, seconds):
        self.stalled_until = self.wiring.now + seconds

    def run(self, seconds=30.0, until=None):
        """For so long; or until the condition holds, which it must in that time."""
        arm, end = self.arm, self.arm.time + seconds
        while arm.time < end:
            if until and until():
                return
            self.wiring.carry()
            self.path.append(np.r_[arm.stamp, arm.q])
            if self.wiring.now >= max(self.stalled_until, self.polled + POLL):
                self.polled = self.wiring.now
                self.lifecycle.poll(self.polled)
        if until:
            raise TimeoutError(f"still {self.phase} after {seconds} s: {self.interlock}")

    def reach(self, phase):
        self.run(until=lambda: self.phase in (phase, "finished"))
        assert self.phase == phase, self.interlock

    def submit(self, trials=None):
        self.lifecycle.trial = smooth_reach(self.problem) if trials is None else trials

    def execute(self, trials=None, first_rollout=0):
        """As the learner node does it."""
        count, interlock = len(self.rollouts), self.interlock
        self.submit(trials)
        self.run(60, lambda: len(self.rollouts) > count or interlock.ended or self.paused)
        if len(self.rollouts) == count:
            raise SessionError(interlock.ended or interlock.paused)
        return self.rollouts[-1]

    @property
    def paused(self):
        return self.interlock.paused and self.phase == "holding"
