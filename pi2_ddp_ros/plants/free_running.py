"""The simulated arm on its own clock, with the flaws of hardware."""

import math
from collections import deque
from dataclasses import replace
from zlib import crc32

import numpy as np

from ..config import Config
from ..config.vectors import vector
from ..policy import Array
from ..problem import Problem
from ..robot import load_robot
from .simulator import Simulator

WATCHDOG = 0.5  # s without a command, after which the brakes close


class FreeRunningArm:
    """Commands act late or never, the last one persists, and the joints have hard stops."""

    def __init__(self, problem: Problem, config: Config, name: str = "") -> None:
        self.sim, self.robot = config.sim, problem.robot
        self.period, n = 1 / self.sim.rate, self.robot.n
        substeps = math.ceil(self.sim.substeps * self.period / problem.dt - 1e-9)
        task, sim = replace(config.task, dt=self.period), replace(self.sim, substeps=substeps)
        self.plant = Simulator(self.robot, replace(config, task=task, sim=sim))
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
        self.time, self.commanded = 0.0, -math.inf
        self.torque = np.zeros(self.robot.m)
        self.under_way: deque[tuple[float, Array]] = deque()

    def command(self, now: float, torque: Array) -> None:
        if self.random.random() >= self.sim.drop_rate:
            arrival = now + self.sim.latency + self.sim.jitter * self.random.random()
            self.under_way.append((arrival, torque))

    def step(self) -> Array | None:
        """Advance one period; return the measured state, unless its message is lost."""
        n, robot = self.robot.n, self.robot
        torque = self._mean_torque()
        if self.time - self.commanded > WATCHDOG:
            self.x[n:] = 0
        else:
            if self.heavy:
                torque = torque - robot.gravity(self.x[:n])[robot.motors]
            self.x = self.plant.advance(self.x[None], torque[None])[0]
            stopped = np.clip(self.x[:n], self.stops.lower, self.stops.upper)
            self.x[n:] *= stopped == self.x[:n]
            self.x[:n] = stopped
        measured = self.x + self.plant.noise * self.random.standard_normal(2 * n)
        steps = np.maximum(self.encoder_step, 1e-15)
        measured[:n] = np.round(measured[:n] / steps) * steps
        return measured if self.random.random() >= self.sim.drop_rate else None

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
