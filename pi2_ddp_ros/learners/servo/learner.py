"""Fit the servo's equation, plan on it, invert it, and correct what the last rollouts left."""

from dataclasses import replace

import numpy as np

from ...control.feedback import as_commanded
from ...model import DataSet, Motion, Record
from ...model.servo import identify_servo
from ...model.signals import rms
from ...planning import NoSoundPlan, Plan
from ...planning.guess import standing
from ...policy import Array, Policy, Rollouts, Trials
from ...problem import Problem
from ...robot.margins import FIRST_CHECK, PLAN, Margins, opening_margins
from ...task.task import Task
from ..learner import Learner
from ..memory.exploration import dithered
from ..memory.hedging import asks_by_tolerances
from ..memory.learner import DIVERGED
from ..memory.proposal import LEAST_GAIN_IN_EFFORT, WELL_INSIDE, counted_cost
from ..memory.settings import MemorySettings
from ..pace import Pace
from .proposal import BANDWIDTH, Proposer

DITHER = 0.3  # of a full one, in the first rollout: it tells a delay from a lag, and shows friction
PATIENCE = 3  # checks in a row that gain nothing, unless they are well inside the tolerances
LEAST_GAIN = 0.01  # a share of the cost that is not worth a rollout; a servo blurs a finer one
WORSE = 1.5  # times the best check's error, which shows that the correction has overreached
RESOLUTION = 1e-4  # rad or m; smaller errors vary by chance
SURELY_INSIDE = 0.25  # of a tolerance: so near that one replay confirms it
LENIENCE = 0.15  # of a tolerance, that each further check adds to that
KEEPING = 1e5  # the proximal weight at which only a constraint moves a plan
ERROR_MARGIN = 2.0  # times the last check's error, which the next may have the other way
KEPT_MARGIN = 0.5  # of the last margin of speed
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
        self.pace = Pace(problem)
        self.plan: Plan | None = None
        self.latest: Policy | None = problem.task.first_policy
        self.least_gain = LEAST_GAIN_IN_EFFORT if asks_by_tolerances(problem.task) else LEAST_GAIN
        self.best_cost = self.least_error = np.inf  # of a check
        self.idle_checks = 0  # in a row

    @property
    def policy(self) -> Policy:
        if self.latest is None:
            self._fit()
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
        first, checked = not self._own_records, not trials.exploring[0]
        self._record(trials, rollouts)
        reference = trials.x_ref[0]
        if checked:
            self._watch_the_correction(rollouts.x[0] - reference)
        self._fit()
        x = self.proposer.model.arm.sensors.true_states(rollouts.x[0], self.problem.dt)
        errors = ERROR_MARGIN * np.abs(x - reference)
        self.margins = PLAN + (FIRST_CHECK if first else self._margins_for(errors, reference))
        planned = self.proposer.with_torques(reference)
        cost = self._judge(Motion(x, planned.u)) if checked else np.inf
        self._replan(planned, settled=not first)
        if self.plan and len(self.plan.motion.x) == len(x):
            self.converged = self._done(x, cost, counted_cost(self.problem, self.plan.motion))
        else:  # costs of two durations do not compare
            self.best_cost, self.least_error, self.idle_checks = np.inf, np.inf, 0

    def aborted(self, trials: Trials, rollouts: Rollouts) -> None:
        """A second abort would end the session, so go back to a pace that the arm has kept up."""
        completed = [len(record.motion.u) for record in self._own_records]
        if self.problem.task.shortest and self.plan and completed:
            self.pace.slow_down(trials.u_ff.shape[1], at_least=min(completed))
            self.converged = False
            self._replan(self.plan.motion)

    def review(self, trials: Trials, rollouts: Rollouts, *, refuted: bool) -> None:
        if refuted and self.idle_checks < PATIENCE:
            self.best_cost = np.inf  # the first was lucky
            self.tell(trials, rollouts)
            self.converged = False
        else:
            self._record(trials, rollouts)

    def retarget(self, problem: Problem) -> None:
        self.problem, self.pace = problem, Pace(problem)
        self.best_cost, self.least_error, self.idle_checks = np.inf, np.inf, 0
        self.proposer: Proposer = replace(self.proposer, problem=problem)
        self._replan(self.plan.motion if self.plan else None)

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

    def _watch_the_correction(self, errors: Array) -> None:
        """One that makes a rollout worse reaches frequencies at which the model is wrong."""
        settled = errors[len(errors) // 2 :, : self.problem.robot.n]  # the start is forgotten
        error = max(float(rms(settled).max()), RESOLUTION)
        if error > WORSE * self.least_error:
            self.bandwidth /= 2
        self.least_error = min(self.least_error, error)

    def _judge(self, check: Motion) -> float:
        cost = counted_cost(self.problem, check)
        gained = cost < self.best_cost - self.least_gain * abs(cost)
        self.idle_checks = 0 if gained else self.idle_checks + 1
        self.best_cost = min(self.best_cost, cost)
        met = all(miss.met for miss in self.problem.misses(check.x))
        self.pace.tell(len(check.u), succeeded=met)
        return cost

    def _done(self, x: Array, cost: float, promised: float) -> bool:
        """After a rollout through these states, at this cost, where the next plan promises that."""
        misses = [miss for miss in self.problem.misses(x) if miss.tolerance]
        worst = max((miss.error / miss.tolerance for miss in misses), default=0.0)
        if self.idle_checks >= (1 if worst < WELL_INSIDE else PATIENCE):
            return True
        # Another check costs less than the replays that would confirm a near miss.
        checks = sum(record.check for record in self._own_records)
        confirmable = worst < SURELY_INSIDE + LENIENCE * (checks - 1)
        return confirmable and cost - promised < self.least_gain * abs(promised)

    def _margins_for(self, errors: Array, reference: Array) -> Margins:
        """Room for such errors (N+1, 2n), as far as they do not just come from the start's."""
        problem, n, limit = self.problem, self.problem.robot.n, self.problem.robot.limits.velocity
        too_fast = np.where(np.abs(reference[:, n:]) > FAST * limit, errors[:, n:] / limit, 0)
        q, deviations = (each[len(errors) // 2 :, :n] for each in (reference, errors))
        levers = np.linalg.norm(problem.kinematics.jacobian(q)[0], axis=1)
        of_tool = np.linalg.norm(levers * deviations, axis=1).max()
        # A plan that takes up the room which this frees is brisker, and so has larger errors.
        speed = np.maximum(too_fast.max(axis=0), KEPT_MARGIN * self.margins.velocity)
        return Margins(deviations.max(axis=0), of_tool, speed)

    def _fit(self) -> None:
        model = identify_servo(self.problem.arm, self.data, self.settings.urdf_prior)
        self.proposer = Proposer(self.problem, model, self._own_records, self.bandwidth)

    def _kept_unless_worse(self, checked: Motion, new: Plan) -> Plan:
        """The correction holds along the motion that was checked, so a new one must be worth it."""
        kept = self.proposer.plan(self.margins, checked, KEEPING)
        costs = [counted_cost(self.problem, plan.motion) for plan in (kept, new)]
        return kept if costs[0] - costs[1] < self.least_gain * abs(costs[1]) else new

    def _replan(self, near: Motion | None = None, *, settled: bool = False) -> None:
        """If no plan is sound, the last one is kept. If there is none, it gives up."""
        problem, proposer = self.problem, self.proposer

        def plan(task: Task, warm: Motion | None) -> Plan:
            return proposer.planner(self.margins).plan(proposer.followable(task), warm)

        if near and problem.task.shortest:
            near = self.pace.choose(plan, near)
        try:
            self.plan = proposer.plan(self.margins, near)
            if settled and near:
                self.plan = self._kept_unless_worse(near, self.plan)
        except NoSoundPlan as reason:
            self.gave_up = "" if self.plan else str(reason)
        self.latest = proposer.policy((self.plan.motion if self.plan else standing(problem.task)).x)
