"""The default learner: explore once, then fit, plan and check until nothing is left to gain."""

from dataclasses import replace

import numpy as np

from ...config.learner import LearnerSettings
from ...control.guard import Guard
from ...policy import Array, Policy, Rollouts, Trials
from ...problem import Problem
from ..learner import Learner
from ..planning import Constraints, Margins, Motion, optimize, tracking_gains
from .model import Model
from .probe import first_policy, wiggled
from .signals import Record, Stepping


class MemoryLearner(Learner):
    default_rollouts = 20

    def __init__(self, problem: Problem, settings: LearnerSettings) -> None:
        super().__init__(problem, settings)
        self.records: list[Record] = []
        self.next: Policy | None = None
        self.best = np.inf
        self.plan = None
        self.log = []

    @property
    def policy(self) -> Policy:
        if self.next is None:
            self.next = first_policy(self.problem, 0.6)
        return self.next

    def ask(self, remaining: int) -> Trials:
        problem, robot = self.problem, self.problem.robot
        if self.records or remaining == 1:
            return Trials.checking(self.policy, problem.start)
        inertia = robot.mass_matrix(self.policy.x_ref[:-1, : robot.n])[:, robot.motors]
        policy = wiggled(problem, self.policy, inertia, 1.0, self.random)
        return replace(Trials.checking(policy, problem.start), exploring=np.ones(1, bool))

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        problem, n = self.problem, self.problem.robot.n
        last = Motion(rollouts.x[0], rollouts.u[0])
        self.records.append(Record(last, problem.dt))
        stepping = Stepping.fit(self.records, np.array([r.motion.x[0, n:] for r in self.records]))
        model = Model(problem, self.records, [1.0] * len(self.records), stepping, False)
        noise = np.r_[stepping.position_noise, stepping.velocity_noise]
        if not trials.exploring[0]:
            self.best = min(self.best, rollouts.costs[0])
            gaps = -model.linearize(last).gaps
            model.offsets = gaps * np.maximum(0, 1 - (3 * 1.41 * noise * (noise[-1] > 0) / (np.abs(gaps) + 1e-18)) ** 2)
        guess = Motion(np.r_[problem.start[None], last.x[1:]], last.u)
        limits = Constraints(problem, Margins(0.01, 0.02, 0.0, 0.005, 0.0, 0.75), model.linearize(guess).inertia)
        plan = optimize(problem, model, limits, guess)
        gains = tracking_gains(problem, plan.motion, plan.model, noise, model.lag + rollouts.latency[0])
        self.next = Policy(plan.motion.x, plan.motion.u, gains)
        self.converged = bool(abs(plan.cost - self.best) < 2e-3 * plan.cost)
        self.model = model
        self.log.append((rollouts.costs[0], plan.cost, plan.its, (np.sqrt((model.uncertainty(plan.motion)**2).mean(0)) / model.size).max(), model.posterior.noise.max(), model.lag, bool(rollouts.guarded.any()), bool(rollouts.violated.any())))
