"""The default learner: a state machine round fitting a model, planning on it, and checking."""

from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from ...config.learner import LearnerSettings
from ...model import DataSet, LearnedDynamics, Motion, Record, identify
from ...policy import Array, Policy, Rollouts, Trials
from ...problem import Problem
from ...robot.margins import EXPLORING, PLAN, WARMING_UP, noise_margins
from ...safety.envelope import Envelope
from ..learner import Learner
from .exploration import detour, dithered
from .opening import opening_policy
from .proposal import NoSoundPlan, Proposal, propose
from .settings import MemorySettings

PATIENCE = 4  # checks in a row that gain nothing
MOST_OPENINGS = 3  # in a row after which no plan is sound
MOST_DETOURS = 2  # in a row that change nothing
CERTAIN = 0.02  # the torques' standard deviation, as a share, below which a plan needs no dither
FLEXIBLE = 0.04  # the share of a torque from which a flexible feature calls for detours
EXPLORING_WEIGHT = 30.0  # proximal: an exploring plan is its aim, moved inside the margins
GENTLE_DITHER = 0.5  # of a full one, on hardware and round a plan that may be near the limits


class Phase(Enum):
    """What the next rollout is for."""

    STARTING = auto()  # nothing has been planned yet
    OPENING = auto()  # no plan is at hand: a careful move, with a dither
    DITHERING = auto()  # the plan is uncertain, and nothing has explored yet
    CHECKING = auto()  # the plan as it is; only such a rollout can become the result
    DETOURING = auto()  # the plan has settled, on slopes that checks cannot confirm
    FINISHED = auto()


@dataclass(frozen=True)
class Check:
    """A rollout without exploration, in which the guard did not step in."""

    motion: Motion
    policy: Policy


@dataclass
class Progress:
    best_cost: float = np.inf  # of a check
    rollouts: int = 0
    explored: bool = False
    # Each of these counts rollouts in a row.
    idle_checks: int = 0
    idle_detours: int = 0
    planless: int = 0


class MemoryLearner(Learner):
    """Every rollout teaches the model, and each is followed by a new fit and a new plan."""

    Settings = MemorySettings
    settings: MemorySettings
    default_rollouts = 10

    def __init__(self, problem: Problem, settings: LearnerSettings) -> None:
        super().__init__(problem, settings)
        self.phase, self.progress, self.data = Phase.STARTING, Progress(), DataSet()
        self.envelope = Envelope(problem.arm, problem.dt)
        self.opening = problem.task.first_policy or opening_policy(problem)
        self.last_check: Check | None = None
        self.proposal: Proposal | None = None
        self.proximal_weight = 0.0

    @property
    def policy(self) -> Policy:
        if self.proposal:
            return self.proposal.policy
        return self.last_check.policy if self.last_check else self.opening

    def remember(self, x: Array, u: Array, dt: float) -> None:
        session = 1 + max((record.session for record in self.data.records), default=0)
        motions = map(Motion, x, u)
        self.data = self.data.adding(*(Record(motion, dt, session=session) for motion in motions))
        self.progress.explored = True

    def ask(self, remaining: int) -> Trials:
        if self.phase is Phase.STARTING:
            self.phase = self._first_phase()
        if self.phase in (Phase.CHECKING, Phase.FINISHED) or remaining == 1:
            return Trials.checking(self.policy, self.problem.start)
        trials = Trials.checking(self._exploring_policy(), self.problem.start)
        return replace(trials, exploring=np.array([True]))

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        motion, checked = Motion(rollouts.x[0], rollouts.u[0]), not trials.exploring[0]
        progress, arm = self.progress, self.problem.arm
        if not progress.rollouts and self.proposal and self.proposal.dynamics.refuted_by(motion):
            self.data, progress.explored = DataSet(), False  # the arm has changed since
        self.data = self.data.adding(Record(motion, self.problem.dt, checked))
        self.envelope = Envelope(arm, self.problem.dt, float(rollouts.latency[0]))
        progress.rollouts += 1
        if checked:
            self._judge(Check(motion, trials.policy(0)), rollouts)
        else:
            progress.explored = True

        near = self.last_check.motion if self.last_check else Motion(trials.x_ref[0], motion.u)
        self._refit(near)
        self.phase = self._next_phase()
        self.converged = self.phase is Phase.FINISHED

    def diagnostics(self) -> dict[str, float]:
        if self.proposal is None:
            return {}
        return {
            "predicted_cost": self.proposal.plan.cost,
            "torque_std": self.proposal.torque_std,
            "proximal_weight": self.proposal.proximal_weight,
        }

    def _first_phase(self) -> Phase:
        if self.data.records or self.settings.urdf_prior:
            self._refit(Motion(self.opening.x_ref, self.opening.u_ff))
        return Phase.CHECKING if self.proposal or self.problem.task.first_policy else Phase.OPENING

    def _next_phase(self) -> Phase:
        proposal, progress = self.proposal, self.progress
        if progress.idle_checks >= PATIENCE or progress.planless >= MOST_OPENINGS:
            return Phase.FINISHED
        if proposal is None:
            return Phase.OPENING
        promising = proposal.plan.cost < progress.best_cost - proposal.resolution
        if promising or self._warming_up:
            progress.idle_detours = 0
            uncertain = not progress.explored and proposal.torque_std > CERTAIN
            return Phase.DITHERING if uncertain else Phase.CHECKING
        if self.phase is Phase.DETOURING:
            progress.idle_detours += 1
        # A flexible feature can match every check and still slope the wrong way across them.
        if proposal.dynamics.flexible_share > FLEXIBLE and progress.idle_detours < MOST_DETOURS:
            return Phase.DETOURING
        return Phase.FINISHED

    def _judge(self, check: Check, rollouts: Rollouts) -> None:
        """Keep nearer to what is known after a check that fell short of its plan."""
        cost, progress, resolution = float(rollouts.costs[0]), self.progress, 0.0
        if self.proposal:
            predicted, resolution = self.proposal.plan.cost, self.proposal.resolution
            promised = max(progress.best_cost - predicted, 0)
            fell_short = cost - predicted > promised / 2 + resolution
            self.proximal_weight = _next_weight(self.proximal_weight, fell_short)
        progress.idle_checks += 1
        if not rollouts.guarded.any():
            if cost < progress.best_cost - resolution:
                progress.idle_checks = 0
            self.last_check, progress.best_cost = check, min(progress.best_cost, cost)

    def _refit(self, near: Motion) -> None:
        problem = self.problem
        # With no data yet, a record of no weight only shows the features where to lie.
        data = self.data if self.data.records else DataSet((Record(near, problem.dt, weight=0.0),))
        model = identify(problem.arm, data, self.settings.urdf_prior)
        check = self.last_check.motion if self.last_check else None
        dynamics = LearnedDynamics(model, problem.dt, check)
        defects = LearnedDynamics(model, problem.dt).linearize(data.records[-1].motion).defects
        error = np.sqrt(np.mean(defects**2, axis=0)) * bool(self.data.records)
        margins = PLAN + noise_margins(problem.robot.limits, error, self.envelope.horizon)
        self.margins = margins = margins + WARMING_UP if self._warming_up else margins
        try:
            self.proposal = propose(
                problem, dynamics, self.envelope, margins, near, self.proximal_weight
            )
            self.progress.planless = 0
        except NoSoundPlan:
            self.proposal = None
            self.progress.planless += 1

    def _exploring_policy(self) -> Policy:
        problem, robot, proposal = self.problem, self.problem.robot, self.proposal
        if proposal is None:
            inertia = robot.mass_matrix(self.policy.x_ref[:-1, : robot.n])[:, robot.motors]
            size = GENTLE_DITHER if problem.arm.interface.hardware else 1.0
            return dithered(problem, self.policy, inertia, size, self.random)
        aim = proposal.plan.motion
        if self.phase is Phase.DETOURING:
            aim = detour(problem, proposal.plan, self.random)
        with suppress(NoSoundPlan):
            margins = self.margins + EXPLORING
            proposal = propose(
                problem, proposal.dynamics, self.envelope, margins, aim, EXPLORING_WEIGHT
            )
        inertia = proposal.plan.model.inertia
        return dithered(problem, proposal.policy, inertia, GENTLE_DITHER, self.random)

    @property
    def _warming_up(self) -> bool:
        """Hardware meets its motors' full torque only from the third rollout on."""
        return self.problem.arm.interface.hardware and self.progress.rollouts < 2


def _next_weight(weight: float, fell_short: bool) -> float:
    return min(max(4 * weight, 0.05), 3.0) if fell_short else weight / 8
