"""The default learner: explore once, then fit, plan and check until nothing is left to gain."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...config.learner import LearnerSettings
from ...policy import Array, Policy, Rollouts, Trials
from ...problem import Problem
from ..learner import Learner
from ..planning import Margins, Motion, Plan, optimize, tracking_gains
from ..planning.feedback import bandwidth
from ..planning.guarded import NARROWEST, plan_within_guard, widened
from .model import Model
from .probe import detour, first_policy, wiggled
from .signals import Record

TOLERANCE = 2e-3  # a gain of less than this share of the cost is not worth a rollout
PATIENCE = 4  # checks without such a gain
IRREGULAR = 0.03  # the share of the torque from which flexible effects call for detours
DETOURS = 2  # fruitless ones in a row
MOST_DOUBT = 0.15  # the uncertainty of a plan's torques, as a share of the usual torques
MOST_TRANSITIONS = 600


class MemoryLearner(Learner):
    default_rollouts = 20

    def __init__(self, problem: Problem, settings: LearnerSettings) -> None:
        super().__init__(problem, settings)
        self.records: list[Record] = []
        self.model: Model | None = None
        self.plan: Plan | None = None
        self._policy: Policy | None = None
        self.margins = NARROWEST
        self.anchor: Motion | None = None
        self.anchor_checked = False
        self.latency = self.caution = self.doubt = 0.0
        self.best_cost = np.inf
        self.idle_checks = self.idle_detours = self.told = 0
        self.wants_exploration = True

    def remember(self, x: Array, u: Array, dt: float) -> None:
        self.records += [Record(Motion(*rollout), dt) for rollout in zip(x, u, strict=True)]

    @property
    def policy(self) -> Policy:
        if self._policy is None:
            problem = self.problem
            self._policy = problem.first_policy or first_policy(problem, 0.35 if problem.hardware else 0.6)
            if self.records or self.settings.urdf_prior:
                self.anchor = Motion(self._policy.x_ref, self._policy.u_ff)
                self._update(self.records or [Record(self.anchor, problem.dt, weight=0.0)])
                self.wants_exploration = False
        return self._policy

    def ask(self, remaining: int) -> Trials:
        problem, policy = self.problem, self.policy
        exploring = self.wants_exploration and remaining > 1
        if exploring:
            if self.model and self.plan:
                plan = optimize(problem, self.model, detour(problem, self.plan.motion, self.random) if self.anchor_checked else self.plan.motion, widened(widened(self._wary())), caution=30, iterations=5)
                policy, inertia = self._tracking(plan), plan.model.inertia
            else:
                inertia = problem.robot.mass_matrix(policy.x_ref[:-1, : problem.robot.n])[:, problem.robot.motors]
            policy = wiggled(problem, policy, inertia, 0.5 if self.model else 1.0, self.random)
        return replace(Trials.checking(policy, problem.start), exploring=np.array([exploring]))

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        problem = self.problem
        motion, cost = Motion(rollouts.x[0], rollouts.u[0]), float(rollouts.costs[0])
        checked, guarded = not trials.exploring[0], rollouts.guarded.any()
        self.latency = float(rollouts.latency[0])
        stale = False
        if self.model and not self.told and self.records:
            expected = self.model.surprise(self.records[-1].motion) if self.records[-1].motion.u.shape == motion.u.shape else 0
        self.told += 1
        self.records.append(Record(motion, problem.dt, checked))
        if checked and self.plan:
            hoped = max(self.best_cost - self.plan.cost, 0) if np.isfinite(self.best_cost) else np.inf
            letdown = cost - self.plan.cost > 0.5 * hoped + self._tolerance(cost)
            self.caution = max(4 * self.caution, 0.05) if letdown else self.caution / 4 * (self.caution > 0.06)
            if guarded and self.doubt < 0.02:
                self.margins = widened(self.margins)
        if checked:
            gained = not guarded and cost < self.best_cost - self._tolerance(cost)
            self.idle_checks = 0 if gained else self.idle_checks + 1
            self.best_cost = self.best_cost if guarded else min(self.best_cost, cost)
        if checked and not guarded:
            self.anchor, self.anchor_checked = motion, True
        elif not self.anchor_checked:
            self.anchor = Motion(trials.x_ref[0], motion.u) if guarded else motion
        while sum(len(r.motion.u) for r in self.records) > MOST_TRANSITIONS and len(self.records) > 4:
            checks = [i for i, r in enumerate(self.records[:-2]) if r.check]
            del self.records[checks[0] if checks else 1]
        self._update(self.records)

        tolerance = self._tolerance(self.plan.cost)
        settled = self.plan.cost > self.best_cost - tolerance
        if not checked:
            self.idle_detours = self.idle_detours + 1 if settled else 0
        self.wants_exploration = settled and self.model.irregularity > IRREGULAR and self.idle_detours < DETOURS
        self.converged = (settled and not self.wants_exploration) or self.idle_checks >= PATIENCE

    def _tolerance(self, cost: float) -> float:
        if self.model is None or self.plan is None:
            return TOLERANCE * cost
        noise = self.model.stepping.sensor_noise
        curvature = self.problem.cost.quadratic(self.plan.motion.x, self.plan.motion.u)[1]
        return TOLERANCE * abs(cost) + 0.5 * float(np.einsum("jzz->z", curvature)[: len(noise)] @ noise**2)

    def _wary(self) -> Margins:
        noise = self.model.stepping.sensor_noise
        limits = self.problem.robot.limits
        return replace(self.margins, velocity=self.margins.velocity + 5 * noise[-1] / limits.velocity.min())

    def _update(self, records: list[Record]) -> None:
        problem = self.problem
        model = self.model = Model(problem, records, self.settings.urdf_prior)
        if self.anchor_checked:
            model.match(self.anchor)
        guess = Motion(np.r_[problem.start[None], self.anchor.x[1:]], self.anchor.u)
        for caution in self.caution + np.array([0, 0.3, 3, 30, 300]):
            solve = partial(optimize, problem, model, guess, caution=caution, tolerance=2e-4, iterations=15)
            plan = solve(self._wary())
            self.doubt = float(np.max(np.sqrt(np.mean(model.uncertainty(plan.motion) ** 2, axis=0)) / model.size))
            inertia = plan.model.inertia[..., problem.robot.motors]
            sound = np.linalg.eigvalsh(inertia + inertia.transpose(0, 2, 1)).min() > 0
            if sound and self.doubt < MOST_DOUBT:
                break
        self.used = caution
        first = self._wary()
        plan, margins = plan_within_guard(problem, lambda m: plan if m == first else solve(m), first, self.latency)
        self.wid = margins.reaction / 0.008
        self.plan, self._policy = plan, self._tracking(plan)

    def _tracking(self, plan: Plan) -> Policy:
        delay = self.model.lag + self.latency
        gains = tracking_gains(self.problem, plan.motion, plan.model, self.model.stepping.sensor_noise, delay)
        return Policy(plan.motion.x, plan.motion.u, gains)

    def diagnostics(self) -> dict[str, float]:
        if not self.model: return {}
        return {"doubt": self.doubt, "caution": self.used, "irr": self.model.irregularity, "wid": self.wid, "noise": self.model.posterior.noise.max(), "lag": self.model.lag}
