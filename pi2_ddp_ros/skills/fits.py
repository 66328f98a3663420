"""One fit of the arm with one payload: the torques and the policy that any motion takes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from ..learners.memory import proposal as by_torque
from ..learners.servo import proposal as by_servo
from ..model import ArmModel, DataSet, LearnedDynamics, Motion, Record, identify
from ..model.servo import identify_servo
from ..model.signals import Signals, rms
from ..policy import Array, Policy
from ..problem import Problem
from ..robot.margins import EXPLORING, FIRST_CHECK, PLAN, Margins
from ..safety.envelope import Envelope
from ..safety.response import Response
from ..task.task import Task
from .experience import Experience
from .warping import retimed

SAMPLES = 10  # steps of a motion at which the model's uncertainty is evaluated


@dataclass(frozen=True)
class Solution:
    """What the planner found."""

    motion: Motion
    policy: Policy


class Fit(ABC):
    model: ArmModel
    dynamics: LearnedDynamics
    envelope: Envelope
    margins: Margins  # for a motion that has never run

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @abstractmethod
    def solve(self, task: Task, near: Motion, margins: Margins) -> Solution:
        """Raise NoSoundPlan if the planner finds none."""

    @abstractmethod
    def through(self, x: Array) -> Motion:
        """True states (N+1, 2n), with the torques that they take."""

    @abstractmethod
    def policy(self, motion: Motion, like: Solution) -> Policy | None:
        """That which makes a true motion, or None if its commands would pass a limit."""

    @abstractmethod
    def signals(self, record: Record) -> Signals:
        """A rollout's true motion, with the torques that it took."""

    def unexplained(self, record: Record) -> Array:
        """The torques (N, n) that a rollout took beyond the model's."""
        signals = self.signals(record)
        return signals.u - self.model.required(signals)

    def uncertainty(self, motion: Motion) -> float:
        """How uncertain a motion's torques are, as a share of their size."""
        robot, signals = self.problem.robot, self.dynamics.signals(motion)
        variance = self.model.variance(signals[:: 1 + len(signals) // SAMPLES]).mean(axis=0)
        usual = np.maximum(self.model.uncertainty.usual_torque[robot.motors], rms(motion.u))
        shares = np.array([np.sqrt(variance[robot.motors]), usual]) / robot.limits.effort
        return float(np.linalg.norm(shares[0]) / np.linalg.norm(shares[1]))


class TorqueFit(Fit):
    def __init__(
        self, problem: Problem, data: DataSet, response: Response | None, urdf_prior: bool
    ) -> None:
        super().__init__(problem)
        self.model = identify(problem.arm, data, urdf_prior)
        self.dynamics = LearnedDynamics(self.model, problem.dt)
        self.data, self.response = data, response
        proposer = self._proposer(problem.task)
        self.envelope = proposer.envelope
        self.margins = PLAN + EXPLORING + proposer.noise_margins

    def solve(self, task: Task, near: Motion, margins: Margins) -> Solution:
        proposer = self._proposer(task)
        proposer.noise_margins = Margins()  # they are part of `margins`
        proposal = proposer.propose(near, margins)
        return Solution(proposal.plan.motion, proposal.policy)

    def through(self, x: Array) -> Motion:
        dynamics, robot = self.dynamics, self.problem.robot
        motion = Motion(x, np.zeros((len(x) - 1, robot.m)))
        # Some terms depend on the torque itself.
        for _ in range(2 if any(term.feature.reads_torque for term in self.model.terms) else 1):
            delivered = self.model.required(dynamics.signals(motion))[:, robot.motors]
            motion = Motion(x, dynamics.sent_early(delivered) / self.model.actuators.gain)
        return motion

    def policy(self, motion: Motion, like: Solution) -> Policy:
        """Its feedback gives each error the acceleration that the solution's does."""
        n, body = self.problem.robot.n, self.model.body
        per_inertia = np.linalg.solve(body.mass_matrix(like.motion.x[:-1, :n]), like.policy.gains)
        gains = body.mass_matrix(motion.x[:-1, :n]) @ retimed(per_inertia, len(motion.u))
        return Policy(self.dynamics.measured(motion), motion.u, gains)

    def signals(self, record: Record) -> Signals:
        return self.dynamics.signals(self.dynamics.true_motion(record.motion))

    def _proposer(self, task: Task) -> by_torque.Proposer:
        problem = replace(self.problem, task=task)
        return by_torque.Proposer(problem, self.dynamics, self.response, self.data)


class ServoFit(Fit):
    """No correction from earlier rollouts is applied: it holds along their motions alone."""

    def __init__(self, problem: Problem, data: DataSet, urdf_prior: bool) -> None:
        super().__init__(problem)
        self.servo = identify_servo(problem.arm, data, urdf_prior)
        self.proposer = by_servo.Proposer(problem, self.servo, data.records)
        self.model, self.dynamics = self.servo.arm, self.proposer.dynamics
        self.envelope, self.margins = Envelope(problem.arm, problem.dt), PLAN + FIRST_CHECK

    def solve(self, task: Task, near: Motion, margins: Margins) -> Solution:
        proposer = replace(self.proposer, problem=replace(self.problem, task=task))
        motion = proposer.plan(margins, near).motion
        return Solution(motion, self.proposer.policy_of(motion.x, self.proposer.commands(motion.x)))

    def through(self, x: Array) -> Motion:
        return self.proposer.with_torques(x)

    def policy(self, motion: Motion, like: Solution) -> Policy | None:
        """Set-points that lead a lagging arm are brisker than it, and the limits bind them too."""
        commands = self.proposer.commands(motion.x)
        if max(self.proposer.limit_shares(commands)) > 1:
            return None
        return self.proposer.policy_of(motion.x, commands)

    def signals(self, record: Record) -> Signals:
        return self.servo.signals(record)


def fit_for(problem: Problem, experience: Experience, load: int) -> Fit:
    data = experience.data(load)
    urdf_prior = getattr(problem.moves[0].config.learner, "urdf_prior", False)
    if problem.arm.interface.has_servo:
        return ServoFit(problem, data, urdf_prior)
    return TorqueFit(problem, data, experience.responses.get(load), urdf_prior)
