"""One rollout on an arm that may not answer as expected. A fault ends it, and the arm is braked."""

from abc import ABC, abstractmethod

import numpy as np

from ..model import Sensors
from ..policy import Array, Cause, Rollouts, Trials
from ..problem import Problem
from ..safety.measurement import stride
from ..safety.response import Response
from ..safety.stopping import Standstill
from ..safety.supervisor import NO_FAULT, Hunting, Supervisor, divergence
from ..safety.violations import passed
from .commissioning import Commissioning
from .feedback import feedback, rate_limited

LONGEST_BRAKING = 2.0  # s


class SupervisedExecution(ABC):
    """Give it each measured state (1, 2n), and apply what it returns, as with `Execution`."""

    def __init__(self, problem: Problem, trial: Trials) -> None:
        self.problem, self.trials, self.steps = problem, trial, trial.u_ff.shape[1]
        self.x: list[Array] = []
        self.u: list[Array] = []
        self.guarded = np.zeros((1, self.steps), bool)
        self.cause, self.culprit = NO_FAULT
        self.standstill = Standstill(problem.arm, problem.dt)
        self.braked = 0.0  # s

    @property
    def step(self) -> int:
        return len(self.u)

    def command(self, states: Array) -> Array | None:
        problem, x = self.problem, states[0].copy()
        self.x.append(x)
        fault = self._watch(x)
        if not self.cause:
            self.cause, self.culprit = fault
        if self.cause:
            if self.standstill.reached(x) or self.braked >= LONGEST_BRAKING:
                return None
            self.braked += problem.dt
        elif self.step == self.steps:
            return None
        self.u.append(self._torque(x))
        return self.u[-1][None]

    def rollouts(self) -> Rollouts:
        problem, steps = self.problem, self.steps
        whole = np.array(self.x)
        violated = self.cause == Cause.LIMIT or passed(
            problem.arm, self._sensors(), whole, problem.dt
        )
        missing = max(steps - self.step, 0)
        x = np.pad(whole[: steps + 1], ((0, missing), (0, 0)), "edge")[None]
        u = np.pad(np.array(self.u)[:steps], ((0, missing), (0, 0)))[None]
        return Rollouts(
            x,
            u,
            problem.cost.step_costs(x, u),
            self.guarded,
            violated=np.array([violated]),
            spoiled=np.array([self.cause != Cause.NONE]),
            latency=np.zeros(1),
            cause=np.array([self.cause]),
            culprit=np.array([self.culprit]),
        )

    def _bounded(self, x: Array, wanted: Array) -> Array:
        problem = self.problem
        last = self.u[-1] if self.u else np.zeros(problem.robot.m)
        bounds = problem.arm.torque_bounds(x[: problem.robot.n])
        return np.clip(rate_limited(problem, wanted, last), *bounds)

    @abstractmethod
    def _watch(self, x: Array) -> tuple[Cause, int]:
        """Take in a state; return the fault that it shows, and its joint."""

    @abstractmethod
    def _torque(self, x: Array) -> Array:
        """The next command, which brakes once there is a cause."""

    def _sensors(self) -> Sensors:
        return Sensors.estimate([np.array(self.x)], self.problem.dt)


class PolicyExecution(SupervisedExecution):
    """A policy, behind a guard and a supervisor that know the arm's response."""

    def __init__(self, problem: Problem, trial: Trials, response: Response) -> None:
        super().__init__(problem, trial)
        self.response = response
        self.guard = response.guard(problem.arm, problem.dt)
        self.hunting = Hunting(problem.arm, problem.dt)

    def _watch(self, x: Array) -> tuple[Cause, int]:
        problem, step = self.problem, self.step
        if not step:
            self.supervisor = Supervisor(problem.arm, self.response, problem.dt, x)
            return NO_FAULT
        fault = self.supervisor.measured(x)
        if fault[0] or step >= self.steps:
            return fault
        error, gains = x - self.trials.x_ref[0, step], self.trials.gains[0, step]
        fault = divergence(problem.arm, error, gains)
        return fault if fault[0] else self.hunting.fault(gains @ error)

    def _torque(self, x: Array) -> Array:
        if self.cause:
            torque = self._bounded(x, self.supervisor.braking_torque())
        else:
            wanted = self._bounded(x, feedback(self.trials, self.step, x[None])[0])
            (torque,), self.guarded[:, self.step] = self.guard.filter(x[None], wanted[None])
        self.supervisor.sent(torque)
        return torque

    def _sensors(self) -> Sensors:
        if not self.response.answers.all():
            return super()._sensors()
        return Sensors(self.response.noise, self.response.lean, self.response.velocity_lag)


class CommissioningExecution(SupervisedExecution):
    """It has no guard: a guard needs to know what commissioning is to find out."""

    def _watch(self, x: Array) -> tuple[Cause, int]:
        if not self.step:
            self.controller = Commissioning(self.problem, x, self.trials.response)
        elif self.step % stride(self.problem.dt) == 0:
            self.controller.sent(np.mean(self.u[-stride(self.problem.dt) :], axis=0))
            self.controller.measured(x)
        return self.controller.fault(x) if self.step else NO_FAULT

    def _torque(self, x: Array) -> Array:
        if self.step % stride(self.problem.dt) == 0:
            self.wanted = self.controller.torque(braking=bool(self.cause))
        return self._bounded(x, self.wanted)
