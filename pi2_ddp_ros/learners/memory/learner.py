"""The default learner: a state machine round fitting a model, planning on it, and checking."""

from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from ...model import DataSet, LearnedDynamics, Motion, Record, identify
from ...planning import NoSoundPlan
from ...planning.swing_up import gets_there, must_swing
from ...policy import FALLS, Array, Policy, Rollouts, Trials
from ...problem import Problem
from ...robot.margins import EXPLORING, PLAN, WARMING_UP, Margins
from ...safety.response import Response
from ..learner import Learner
from ..pace import Pace
from .exploration import detour, dithered
from .hedging import hedged
from .opening import opening_policy
from .proposal import Proposal, Proposer, counted_cost
from .settings import MemorySettings

PATIENCE = 4  # checks in a row that gain nothing
MOST_OPENINGS = 3  # in a row after which no plan is sound
MOST_DETOURS = 3  # in a row that change nothing
FLEXIBLE = 0.04  # the share of the torques from which a flexible feature calls for detours
EXPLORING_WEIGHT = 30.0  # proximal: an exploring plan is its aim, moved inside the margins
GENTLE_DITHER = 0.5  # of a full one, on an arm and round a plan that may be near the limits
DIVERGED = "the simulation diverged; check robot.armature, or raise sim.substeps"


class Phase(Enum):
    """What the next rollout is for."""

    STARTING = auto()  # nothing has been planned yet
    OPENING = auto()  # no plan is at hand: a careful move, with a dither
    CHECKING = auto()  # the plan as it is; only such a rollout can become the result
    DETOURING = auto()  # the plan has settled, on slopes that checks cannot confirm
    FINISHED = auto()


@dataclass
class Progress:
    best_cost: float = np.inf  # of a check
    rollouts: int = 0
    # Each of these counts rollouts in a row.
    idle_checks: int = 0
    idle_detours: int = 0
    planless: int = 0


class MemoryLearner(Learner):
    """Every rollout teaches the model, and each is followed by a new fit and a new plan."""

    Settings = MemorySettings
    settings: MemorySettings
    default_rollouts = 10

    def __init__(self, problem: Problem, settings: MemorySettings) -> None:
        super().__init__(problem, settings)
        self.phase, self.progress, self.data = Phase.STARTING, Progress(), DataSet()
        self.checks: list[Motion] = []  # as measured; those in which the guard did not step in
        self.fallback = problem.task.first_policy  # for when no plan is sound
        self.proposal: Proposal | None = None
        self.pace = Pace(problem)
        self.no_plan = ""  # why there is no proposal
        self.swings = must_swing(problem.arm, problem.task)
        self.fallen: Motion | None = None  # the plan on which the arm has just lost its balance

    @property
    def policy(self) -> Policy:
        if self.proposal:
            return self.proposal.policy
        return self.fallback or opening_policy(
            self.pace.problem, self.response, self.progress.rollouts
        )

    def remember(self, x: Array, u: Array, dt: float) -> None:
        self.data = self.data.remembering(x, u, dt)

    def adapt(self, response: Response, commissioning: Rollouts | None) -> None:
        super().adapt(response, commissioning)
        if commissioning is not None:
            self._record(commissioning, check=False)
        else:
            self.pace.slow_down(self.pace.problem.steps)
        self.phase, self.proposal, self.converged = Phase.STARTING, None, False
        if self.fallen:
            self._replan(self.fallen)
            self.phase, self.fallen = Phase.CHECKING if self.proposal else Phase.OPENING, None

    def ask(self, remaining: int) -> Trials:
        if self.phase is Phase.STARTING:
            self.phase = self._first_phase()
        if self.phase in (Phase.CHECKING, Phase.FINISHED) or remaining == 1:
            return Trials.checking(self.policy, self.problem.start)
        trials = Trials.checking(self._exploring_policy(), self.problem.start)
        return replace(trials, exploring=np.array([True]))

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        if not np.isfinite(rollouts.x).all():
            self.gave_up = DIVERGED
            return
        checked, progress = not trials.exploring[0], self.progress
        motion = self._record(rollouts, check=checked)
        progress.rollouts += 1
        if checked:
            self._judge(trials.policy(0), motion, guarded=bool(rollouts.guarded.any()))
        self._replan(self._last_check(len(motion.u)) or Motion(trials.x_ref[0], motion.u))
        self._enter(self._next_phase())

    def aborted(self, trials: Trials, rollouts: Rollouts) -> None:
        """A fall shows a model's errors where no careful motion goes, so it is learned from."""
        robot, x, u = self.problem.robot, rollouts.x[0], rollouts.u[0]
        if robot.m < robot.n and rollouts.cause[0] in FALLS:
            steps = 1 + np.flatnonzero(np.diff(x, axis=0).any(axis=1))[-1]  # the rest is padding
            self.data = self.data.adding(Record(Motion(x[: steps + 1], u[:steps]), self.problem.dt))
            self.fallen = Motion(trials.x_ref[0], trials.u_ff[0])
            self.progress.rollouts += 1

    def review(self, trials: Trials, rollouts: Rollouts, *, refuted: bool) -> None:
        motion = self._record(rollouts, check=True)
        if not rollouts.guarded.any():
            self.checks.append(motion)
        if refuted and self.progress.idle_checks < PATIENCE:
            self.progress.best_cost = counted_cost(self.problem, motion)  # the first was lucky
            self.pace.slow_down(len(motion.u))
            self._replan(motion)
            self._enter(self._next_phase())

    def retarget(self, problem: Problem) -> None:
        self.problem, self.pace = problem, Pace(problem)
        self.progress = Progress(rollouts=self.progress.rollouts, planless=self.progress.planless)
        if self.proposal:  # else it is yet to open
            self.proposer = self._proposer(self.proposal.dynamics)
            with suppress(NoSoundPlan):  # then the last plan stays
                self.proposal = self.proposer.propose(self.proposal.plan.motion, self._margins)
            self._enter(Phase.CHECKING)

    def diagnostics(self) -> dict[str, float]:
        if self.proposal is None:
            return {}
        return {
            "predicted_cost": self.proposal.plan.cost,
            "torque_std": self.proposal.torque_std,
            "proximal_weight": self.proposal.proximal_weight,
        }

    def _first_phase(self) -> Phase:
        # Commissioning is too gentle to show what a swing-up needs.
        gentle = not self.progress.rollouts and not any(r.session for r in self.data.records)
        if (self.data.records and not (gentle and self.swings)) or self.settings.urdf_prior:
            policy = self.policy
            self._replan(self._last_check(len(policy.u_ff)) or Motion(policy.x_ref, policy.u_ff))
        if self.proposal and self.proposal.trusted:
            return Phase.CHECKING
        self.proposal = None
        return Phase.CHECKING if self.fallback else Phase.OPENING

    def _next_phase(self) -> Phase:
        proposal, progress = self.proposal, self.progress
        if progress.idle_checks >= PATIENCE or progress.planless >= MOST_OPENINGS:
            return Phase.FINISHED
        if proposal is None:
            return Phase.OPENING
        if proposal.counted_cost < progress.best_cost - proposal.resolution:
            progress.idle_detours = 0
            return Phase.CHECKING
        if self.phase is Phase.DETOURING:
            progress.idle_detours += 1
        # A flexible feature can match every check and still slope the wrong way across them.
        flexible_share = proposal.dynamics.flexible_share(proposal.plan.motion)
        if flexible_share > FLEXIBLE and not self.swings and progress.idle_detours < MOST_DETOURS:
            return Phase.DETOURING
        return Phase.FINISHED

    def _enter(self, phase: Phase) -> None:
        self.phase, self.converged = phase, phase is Phase.FINISHED
        if self.converged and self.proposal is None:
            self.gave_up = self.no_plan

    def _last_check(self, steps: int) -> Motion | None:
        return next((check for check in reversed(self.checks) if len(check.u) == steps), None)

    def _record(self, rollouts: Rollouts, *, check: bool) -> Motion:
        motion = Motion(rollouts.x[0], rollouts.u[0])
        if self._memory_is_refuted_by(motion):
            self.data = DataSet()
        self.data = self.data.adding(Record(motion, self.problem.dt, check))
        return motion

    def _memory_is_refuted_by(self, motion: Motion) -> bool:
        """Whether this is the session's first rollout, and shows that the arm has changed since."""
        if not self.data.records or not all(record.session for record in self.data.records):
            return False
        model = identify(self.problem.arm, self.data, self.settings.urdf_prior)
        return LearnedDynamics(model, self.problem.dt).refuted_by(motion)

    def _judge(self, policy: Policy, motion: Motion, *, guarded: bool) -> None:
        progress, cost = self.progress, counted_cost(self.problem, motion)
        progress.idle_checks += 1
        true = self.proposal.dynamics.true_motion(motion) if self.proposal else motion
        met = all(miss.met for miss in self.problem.misses(true.x))
        self.pace.tell(len(motion.u), succeeded=met and not guarded)
        if guarded or (self.swings and not gets_there(motion, self.problem.task)):
            return
        if cost < progress.best_cost - (self.proposal.resolution if self.proposal else 0):
            progress.idle_checks = 0
        progress.best_cost = min(progress.best_cost, cost)
        self.checks.append(motion)
        self.fallback = policy

    def _replan(self, near: Motion) -> None:
        """Fit the model anew, and plan from a motion as measured."""
        problem = self.problem
        # With no data yet, a record of no weight only shows the features where to lie.
        data = self.data if self.data.records else DataSet((Record(near, problem.dt, weight=0.0),))
        model = identify(problem.arm, data, self.settings.urdf_prior)
        bare = LearnedDynamics(model, problem.dt)
        near = bare.true_motion(near)
        if problem.task.shortest:
            near = self._choose_duration(bare, near)
        checks = [check for check in self.checks if len(check.u) == len(near.u)]
        self.proposer = self._proposer(LearnedDynamics(model, problem.dt, checks))
        try:
            self.proposal = self.proposer.propose(near, self._margins)
            self.progress.planless = 0
        except NoSoundPlan as reason:
            self.proposal, self.no_plan = None, str(reason)
            self.progress.planless += 1

    def _choose_duration(self, dynamics: LearnedDynamics, near: Motion) -> Motion:
        proposer, steps = self._proposer(dynamics), self.pace.problem.steps
        planner, latency = proposer.planner(self._margins), proposer.envelope.latency
        near = self.pace.choose(lambda task, warm: planner.plan(hedged(task, latency), warm), near)
        if len(near.u) != steps:  # costs of two durations do not compare
            self.progress.best_cost, self.progress.idle_checks = np.inf, 0
        return near

    def _proposer(self, dynamics: LearnedDynamics) -> Proposer:
        shortest = self.problem.task.shortest
        return Proposer(self.pace.problem, dynamics, self.response, self.data, shortest=shortest)

    def _exploring_policy(self) -> Policy:
        problem, proposal, response = self.pace.problem, self.proposal, self.response
        size = GENTLE_DITHER * (response.boldness if response else 1)
        if proposal is None:
            robot, policy = problem.robot, self.policy
            model = response.model(problem.arm) if response else robot
            inertia = model.mass_matrix(policy.x_ref[:-1, : robot.n])[:, robot.motors]
            return dithered(problem, policy, inertia, size if response else 1, self.random)
        aim = detour(problem, proposal.plan, self.random)
        with suppress(NoSoundPlan):
            proposal = self.proposer.propose(aim, self._margins + EXPLORING, EXPLORING_WEIGHT)
        return dithered(problem, proposal.policy, proposal.plan.model.inertia, size, self.random)

    @property
    def _margins(self) -> Margins:
        """An arm meets its full speed and torque only once it has made the motion."""
        return PLAN + WARMING_UP if self.response and not self.progress.rollouts else PLAN
