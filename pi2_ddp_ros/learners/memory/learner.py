"""The default learner: explore once, then fit, plan and check until nothing is left to gain."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ...config.learner import LearnerSettings
from ...model import DataSet, LearnedDynamics, Record, identify
from ...planning import Motion
from ...planning.guarded import narrowest, roomier, slower
from ...planning.optimizer import negligible_cost
from ...policy import Array, Policy, Rollouts, Trials
from ...problem import Problem
from ..learner import Learner
from .probe import detour, first_policy, wiggled
from .settings import MemorySettings
from .update import Update, update

TOLERANCE = 2e-3  # a gain of less than this share of the cost is not worth a rollout
PATIENCE = 4  # checks in a row without such a gain
IRREGULAR = 0.04  # the share of the torque from which a flexible effect calls for detours
DETOURS = 2  # fruitless ones in a row
CONFIDENT = 0.02  # the doubt below which a plan needs no exploring first


class MemoryLearner(Learner):
    """A check is a rollout without exploration noise. Every rollout teaches the model."""

    Settings = MemorySettings
    settings: MemorySettings
    default_rollouts = 10

    def __init__(self, problem: Problem, settings: LearnerSettings) -> None:
        super().__init__(problem, settings)
        self.data = DataSet()
        self.update: Update | None = None
        self.check: Motion | None = None  # the last one that ran without the guard
        self.fallback: Policy | None = None  # its policy, for when no plan is sound
        self.best_cost = np.inf
        self.caution = self.latency = 0.0
        self.told = self.widenings = self.idle_checks = self.idle_detours = 0
        self.explored = self.settled = False

    def remember(self, x: Array, u: Array, dt: float) -> None:
        self.data = self.data.adding(
            *(Record(Motion(*each), dt) for each in zip(x, u, strict=True))
        )
        self.explored = True

    @cached_property
    def opening(self) -> Policy:
        return self.problem.task.first_policy or first_policy(self.problem)

    @property
    def policy(self) -> Policy:
        if not (self.told or self.update) and (self.data.records or self.settings.urdf_prior):
            self._update(Motion(self.opening.x_ref, self.opening.u_ff))
        return self.update.policy if self.update else self.fallback or self.opening

    def ask(self, remaining: int) -> Trials:
        policy, inertia, last = self.policy, None, self.update
        exploring = remaining > 1 and self._wants_to_explore()
        if exploring and last:
            aim = detour(self.problem, last.plan, self.random) if self.settled else last.plan.motion
            wide = self._plan(last.model, aim, self.widenings + 1, caution=30) or last
            policy, inertia = wide.policy, wide.plan.model.inertia
        if exploring:
            size = 0.5 if last or self.problem.arm.interface.hardware else 1.0
            policy = wiggled(self.problem, policy, size, self.random, inertia)
        return replace(Trials.checking(policy, self.problem.start), exploring=np.array([exploring]))

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        motion, checked = Motion(rollouts.x[0], rollouts.u[0]), not trials.exploring[0]
        guarded = bool(rollouts.guarded.any())
        if (
            self.data.records
            and not self.told
            and self.update
            and self.update.model.refuted_by(motion)
        ):
            self.data, self.explored = DataSet(), False  # the arm has changed since
        self.data = self.data.adding(Record(motion, self.problem.dt, checked))
        self.told, self.latency = self.told + 1, float(rollouts.latency[0])
        self.explored |= not checked
        if checked:
            self._judge(float(rollouts.costs[0]), guarded)
        if checked and not guarded:
            self.check, self.fallback = motion, trials.policy(0)

        self._update(self.check or Motion(trials.x_ref[0], motion.u))
        predicted = self.update.plan.cost if self.update and not self._holding_back else -np.inf
        self.settled = predicted > self.best_cost - self._tolerance()
        if not checked:
            self.idle_detours = self.idle_detours + 1 if self.settled else 0
        finished = self.settled and not self._wants_to_explore()
        self.converged = finished or self.idle_checks >= PATIENCE

    def diagnostics(self) -> dict[str, float]:
        if self.update is None:
            return {}
        last = self.update
        return {"predicted_cost": last.plan.cost, "doubt": last.doubt, "caution": last.caution}

    def _wants_to_explore(self) -> bool:
        if self.update is None:
            return bool(self.told) or self.problem.task.first_policy is None
        if self.settled:
            # A flexible effect can match every check and still slope the wrong way across them.
            return self.update.model.flexible_share > IRREGULAR and self.idle_detours < DETOURS
        return self.told > 0 and not self.explored and self.update.doubt > CONFIDENT

    def _judge(self, cost: float, guarded: bool) -> None:
        """Grow more cautious after a check that fell short of its plan, and bolder otherwise."""
        tolerance = self._tolerance()
        if self.update:
            predicted = self.update.plan.cost
            short = cost - predicted > max(self.best_cost - predicted, 0) / 2 + tolerance
            self.caution = min(max(4 * self.caution, 0.05), 3.0) if short else self.caution / 8
            self.widenings += guarded and self.update.doubt < CONFIDENT and self.widenings < 2
        gained = not guarded and cost < self.best_cost - tolerance
        self.idle_checks = 0 if gained else self.idle_checks + 1
        if not guarded:
            self.best_cost = min(self.best_cost, cost)

    def _tolerance(self) -> float:
        """The least gain worth a rollout, plus what sensor noise adds to a measured cost."""
        if self.update is None:
            return 0.0
        plan, noise = self.update.plan, self.update.model.sensor_noise
        curvature = np.einsum(
            "jzz->z", self.problem.cost.quadratic(plan.motion.x, plan.motion.u)[1]
        )
        floor = negligible_cost(self.problem)
        return TOLERANCE * abs(plan.cost) + floor + 0.5 * float(curvature[: len(noise)] @ noise**2)

    @property
    def _holding_back(self) -> bool:
        """Hardware meets its motors' full torque only from the third rollout on."""
        return self.problem.arm.interface.hardware and self.told < 2

    def _update(self, near: Motion) -> None:
        # With no data yet, a record of no weight only shows the effects where to lie.
        data = (
            self.data
            if self.data.records
            else DataSet((Record(near, self.problem.dt, weight=0.0),))
        )
        fit = identify(self.problem.arm, data, self.settings.urdf_prior)
        model = LearnedDynamics(fit, self.problem.dt, self.check)
        self.update = self._plan(model, near, self.widenings, self.caution)

    def _plan(
        self, model: LearnedDynamics, near: Motion, widenings: int, caution: float
    ) -> Update | None:
        margins = narrowest(self.problem, self.latency)
        for _ in range(widenings):
            margins = slower(roomier(margins))
        if self._holding_back:
            margins = replace(margins, effort=0.3, velocity=max(margins.velocity, 0.15))
        return update(self.problem, model, near, margins, caution, self.latency)
