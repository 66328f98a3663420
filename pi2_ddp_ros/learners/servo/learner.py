"""Fit the servo's equation, plan on it, invert it, and correct what the last rollouts left."""

from dataclasses import replace

import numpy as np

from ...control.feedback import as_commanded
from ...model import DataSet, Motion, Record
from ...model.servo import identify_servo
from ...planning import Plan
from ...policy import Array, Policy, Rollouts, Trials
from ...problem import Problem
from ...robot.margins import EXPLORING, PLAN, WARMING_UP, Margins, opening_margins
from ..learner import Learner
from ..memory.exploration import dithered
from ..memory.hedging import asks_by_tolerances
from ..memory.learner import DIVERGED
from ..memory.proposal import LEAST_GAIN, LEAST_GAIN_IN_EFFORT, NoSoundPlan, counted_cost
from ..memory.settings import MemorySettings
from .proposal import BANDWIDTH, Proposer

DITHER = 0.3  # of a full one, in the first rollout: it tells a delay from a lag, and shows friction
PATIENCE = 3  # checks in a row that gain nothing
WORSE = 1.5  # times the best check's error, which shows that the correction has overreached
STEADY = 10.0  # the proximal weight that keeps a checked plan from wandering for little gain
ERROR_MARGIN = 1.5  # times the last check's error, which the next may have the other way
FAST = 0.5  # of a velocity limit: errors at lower speeds do not bring a joint near it


class ServoLearner(Learner):
    """The first rollout explores, far from every limit. Each later one checks a plan."""

    Settings = MemorySettings
    settings: MemorySettings
    default_rollouts = 10

    def __init__(self, problem: Problem, settings: MemorySettings) -> None:
        super().__init__(problem, settings)
        self.data, self.bandwidth = DataSet(), BANDWIDTH
        self.margins = opening_margins(problem.robot.limits, hardware=False)
        self.plan: Plan | None = None
        self.latest: Policy | None = problem.task.first_policy
        self.least_gain = LEAST_GAIN_IN_EFFORT if asks_by_tolerances(problem.task) else LEAST_GAIN
        self.best_cost = self.least_error = np.inf  # of a check
        self.idle_checks = 0  # in a row

    @property
    def policy(self) -> Policy:
        if self.latest is None:
            self._replan()
        assert self.latest is not None
        return self.latest

    def remember(self, x: Array, u: Array, dt: float) -> None:
        self.data = self.data.remembering(x, u, dt)

    def ask(self, remaining: int) -> Trials:
        problem, policy = self.problem, self.policy
        if self.data.records or self.plan is None or remaining == 1:
            return Trials.checking(policy, problem.start)
        shaken = dithered(problem, policy, self.plan.model.inertia, DITHER, self.random)
        trials = Trials.checking(self.proposer.policy(shaken.x_ref), problem.start)
        return replace(trials, exploring=np.array([True]))

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        if not np.isfinite(rollouts.x).all():
            self.gave_up = DIVERGED
            return
        tried = bool(self._own_records)
        self._record(trials, rollouts)
        reference, x = trials.x_ref[0], rollouts.x[0]
        cost = np.inf if trials.exploring[0] else self._judge(reference, x, rollouts.u[0])
        self.margins = PLAN + (
            self._tracking_margins(reference, x) if tried else WARMING_UP + EXPLORING
        )
        self._replan(Motion(reference, rollouts.u[0]), settled=tried)
        if self.plan:
            promised = counted_cost(self.problem, self.plan.motion)
            spent = cost - promised < self.least_gain * abs(promised)
            self.converged = spent or self.idle_checks >= PATIENCE

    def review(self, trials: Trials, rollouts: Rollouts, *, refuted: bool) -> None:
        if refuted and self.idle_checks < PATIENCE:
            self.best_cost = np.inf  # the first was lucky
            self.tell(trials, rollouts)
            self.converged = False
        else:
            self._record(trials, rollouts)

    def diagnostics(self) -> dict[str, float]:
        return (
            {"predicted_cost": self.plan.cost, "delay": self.proposer.model.delay}
            if self.plan
            else {}
        )

    @property
    def _own_records(self) -> list[Record]:
        return [record for record in self.data.records if not record.session]

    def _record(self, trials: Trials, rollouts: Rollouts) -> None:
        motion = Motion(rollouts.x[0], as_commanded(trials, rollouts).u[0])
        self.data = self.data.adding(Record(motion, self.problem.dt, not trials.exploring[0]))

    def _judge(self, reference: Array, x: Array, u: Array) -> float:
        """Take note of a check, and return its cost under the torques that were planned."""
        problem, n = self.problem, self.problem.robot.n
        true_x = self.proposer.model.arm.sensors.true_states(x, problem.dt) if self.plan else x
        cost = counted_cost(problem, Motion(true_x, self.plan.motion.u if self.plan else u))
        gained = cost < self.best_cost - self.least_gain * abs(cost)
        self.idle_checks = 0 if gained else self.idle_checks + 1
        error = float(
            np.linalg.norm((x - reference)[len(x) // 2 :, :n])
        )  # once the start is forgotten
        if error > WORSE * self.least_error:
            self.bandwidth /= 2
        self.best_cost, self.least_error = min(self.best_cost, cost), min(self.least_error, error)
        return cost

    def _tracking_margins(self, reference: Array, x: Array) -> Margins:
        problem, n = self.problem, self.problem.robot.n
        true_x = self.proposer.model.arm.sensors.true_states(x, problem.dt)
        errors, limit = ERROR_MARGIN * np.abs(true_x - reference), problem.robot.limits.velocity
        too_fast = np.where(np.abs(reference[:, n:]) > FAST * limit, errors[:, n:] / limit, 0)
        tool, meant = (problem.kinematics.position(each[:, :n]) for each in (x, reference))
        astray = ERROR_MARGIN * np.linalg.norm(tool - meant, axis=1)[len(x) // 2 :].max()
        return Margins(errors[len(x) // 2 :, :n].max(axis=0), astray, too_fast.max(axis=0))

    def _replan(self, last: Motion | None = None, *, settled: bool = False) -> None:
        """Fit the model anew. If no plan is sound, the last motion is kept, or else standing."""
        problem = self.problem
        model = identify_servo(problem.arm, self.data, self.settings.urdf_prior)
        self.proposer = Proposer(problem, model, self._own_records, self.bandwidth)
        weight = STEADY if settled and asks_by_tolerances(problem.task) else 0.0
        try:
            self.plan = self.proposer.plan(
                self.margins, self.plan.motion if self.plan else last, weight
            )
        except NoSoundPlan as reason:
            if self.plan is None:
                self.gave_up = str(reason)
        x = self.plan.motion.x if self.plan else np.tile(problem.start, (problem.steps + 1, 1))
        self.latest = self.proposer.policy(x)
