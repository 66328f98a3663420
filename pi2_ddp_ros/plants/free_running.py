"""The simulated arm on its own clock, with the flaws of hardware."""

import math
from abc import ABC, abstractmethod
from collections import deque
from dataclasses import replace
from zlib import crc32

import numpy as np

from ..config import Config
from ..config.vectors import vector
from ..policy import Array
from ..problem import Problem
from ..robot import load_robot
from .servo_simulator import ServoSimulator, make_simulator
from .trajectory_follower import TrajectoryFollower

WATCHDOG = 0.5  # s without a command, after which the brakes close


class FreeRunning(ABC):
    """The joints have hard stops, and their states are coarse, noisy and sometimes lost."""

    def __init__(self, problem: Problem, config: Config, name: str = "") -> None:
        self.sim, self.robot = config.sim, problem.robot
        self.period, n = 1 / self.sim.rate, self.robot.n
        substeps = math.ceil(self.sim.substeps * self.period / problem.dt - 1e-9)
        task, sim = replace(config.task, dt=self.period), replace(self.sim, substeps=substeps)
        self.plant = make_simulator(problem.arm, replace(config, task=task, sim=sim))
        self.stops = self.robot.limits
        if config.robot.lower_limit is not None or config.robot.upper_limit is not None:
            own = replace(config.robot, lower_limit=None, upper_limit=None)
            self.stops = load_robot(own, config.path.parent).limits
        self.heavy = config.control.gravity == "controller"
        self.encoder_step = vector("sim.encoder_step", self.sim.encoder_step, n)
        self.random = np.random.default_rng([config.learner.seed, 2, crc32(name.encode())])
        self.x = problem.start.copy()
        if self.sim.initial is not None:
            self.x[:n] = vector("sim.initial", self.sim.initial, n)
        self.time = 0.0

    @abstractmethod
    def advance(self) -> None:
        """Move the true state and the clock on by one period."""

    def step(self) -> Array | None:
        """Advance one period; return the measured state, unless its message is lost."""
        n = self.robot.n
        self.advance()
        stopped = np.clip(self.x[:n], self.stops.lower, self.stops.upper)
        self.x[n:] *= stopped == self.x[:n]
        self.x[:n] = stopped
        measured = self.x + self.plant.noise * self.random.standard_normal(2 * n)
        steps = np.maximum(self.encoder_step, 1e-15)
        measured[:n] = np.round(measured[:n] / steps) * steps
        return measured if self.random.random() >= self.sim.drop_rate else None

    def on_top_of_gravity(self, torque: Array) -> Array:
        """The plant compensates gravity, which an arm that leaves it to the controller must not."""
        robot = self.robot
        return torque - robot.gravity(self.x[: robot.n])[robot.motors] if self.heavy else torque


class FreeRunningArm(FreeRunning):
    """Torques act late or never, and the last one persists."""

    def __init__(self, problem: Problem, config: Config, name: str = "") -> None:
        super().__init__(problem, config, name)
        self.commanded = -math.inf
        self.torque = np.zeros(self.robot.m)
        self.under_way: deque[tuple[float, Array]] = deque()

    def command(self, now: float, torque: Array) -> None:
        if self.random.random() >= self.sim.drop_rate:
            arrival = now + self.sim.latency + self.sim.jitter * self.random.random()
            self.under_way.append((arrival, torque))

    def advance(self) -> None:
        torque = self._mean_torque()
        if self.time - self.commanded > WATCHDOG:
            self.x[self.robot.n :] = 0
        else:
            self.x = self.plant.advance(self.x[None], self.on_top_of_gravity(torque)[None])[0]

    def _mean_torque(self) -> Array:
        """Over the coming period, as commands arrive in it. Moves the clock on."""
        begin, self.time = self.time, self.time + self.period
        mean = self.torque
        while self.under_way and self.under_way[0][0] < self.time:
            arrival, torque = self.under_way.popleft()
            if self.time - self.commanded > WATCHDOG:
                mean = self.torque = torque
            begin = self.commanded = max(begin, arrival)
            mean = mean + (torque - self.torque) * (self.time - begin) / self.period
            self.torque = torque
        return mean


class FreeRunningServo(FreeRunning):
    """An arm behind a trajectory controller, whose set-points reach the servo sim.latency late."""

    def __init__(self, problem: Problem, config: Config, name: str = "") -> None:
        super().__init__(problem, config, name)
        self.interface, q = problem.arm.interface, self.x[: self.robot.n]
        self.follower = TrajectoryFollower(q)
        self.plant.reset(self.x[None], 0)
        delay = round(self.sim.latency / self.period)
        self.under_way = deque([self.follower.at(0.0)] * (delay + 1), maxlen=delay + 1)

    def command(self, times: Array, states: Array, efforts: Array) -> None:
        """Points at these times of the arm's clock. Raise ValueError if a JTC would refuse them."""
        (set_point, torque), interface = self.under_way[-1], self.interface
        if interface.stiffness is not None and interface.damping is not None:
            error, rate = np.split(set_point - self.x, 2)
            torque = torque + interface.stiffness * error + interface.damping * rate
        self.follower.receive(self.time, self.x, torque, times, states, efforts)

    def advance(self) -> None:
        effort = self.follower.at(self.time + self.period / 2)[1]
        self.time += self.period
        self.under_way.append((self.follower.at(self.time)[0], effort))
        set_point, effort = self.under_way[0]
        # A new trajectory may make the set-point jump. A JTC damps by its velocity all the same.
        q, dq = np.split(set_point, 2)
        assert isinstance(self.plant, ServoSimulator)
        before = self.plant.set_points[0]
        before[: len(q)] = q - self.period * (dq + before[len(q) :]) / 2
        command = np.r_[set_point, self.on_top_of_gravity(effort)]
        self.x = self.plant.advance(self.x[None], command[None])[0]
