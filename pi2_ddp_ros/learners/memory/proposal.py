"""The best policy that a fitted model supports."""

from dataclasses import dataclass, replace

import numpy as np

from ...costs import Stages
from ...costs.target import Target
from ...model import DataSet, LearnedDynamics, Linearization, Motion
from ...model.signals import rms
from ...planning import NoSoundPlan, Plan, Planner, Termination, tracking_gains
from ...planning.objective import negligible_cost
from ...planning.swing_up import must_swing
from ...policy import Array, Policy
from ...problem import Problem
from ...robot.margins import Margins, noise_margins
from ...safety.envelope import Envelope
from ...safety.response import Response
from .hedging import asks_by_tolerances, hedged

# A plan whose torques are less certain than this, as a share of their size, is not trusted.
MOST_TORQUE_STD = 0.15
# Added to the proximal weight in turn, until a plan is sound and trusted.
PROXIMAL_STEPS = (0.0, 1.0, 30.0, 300.0)
LEAST_GAIN = 2e-3  # a share of the cost that is not worth a rollout
# The same where the task only asks for little effort, and the arm scatters by some percent.
LEAST_GAIN_IN_EFFORT = 0.1
SOLVER_SHARE = 0.05  # of that gain: what is not worth another iteration of the solver
STICKING_WIDTH = 0.02  # rad/s or m/s, below which feedback takes a joint with no motor to stick
WELL_INSIDE = 0.6  # of a tolerance: so near that a few replays can confirm it


@dataclass(frozen=True)
class Proposal:
    dynamics: LearnedDynamics
    plan: Plan
    policy: Policy
    torque_std: float  # as a share of the torque
    proximal_weight: float
    counted_cost: float
    resolution: float  # the least change of that cost which a rollout can show, and is worth

    @property
    def trusted(self) -> bool:
        return self.torque_std < MOST_TORQUE_STD


def counted_cost(problem: Problem, motion: Motion) -> float:
    """The cost, without the targets that are well inside the tolerances which set their weights."""
    stages, total = Stages(motion.x, motion.u), 0.0
    for term in problem.task.lasting(len(motion.u)).cost.total.parts():
        by_tolerance = isinstance(term, Target) and term.relative and not term.open_ended
        if by_tolerance and all(m.error < WELL_INSIDE * m.tolerance for m in term.misses(motion.x)):
            continue
        total += float(term.step_costs(stages).sum())
    return total


class Proposer:
    """Plans on one fit."""

    def __init__(
        self,
        problem: Problem,
        dynamics: LearnedDynamics,
        response: Response | None,
        data: DataSet,
        *,
        shortest: bool = False,
    ) -> None:
        """Where the `shortest` motion is sought, saving effort is worth no rollout."""
        self.problem, self.dynamics, self.response = problem, dynamics, response
        arm, dt = problem.arm, problem.dt
        self.envelope = response.envelope(arm, dt) if response else Envelope(arm, dt)
        self.task = hedged(problem.task, self.envelope.latency)
        self.prediction_error = _prediction_error(dynamics, data)
        limits, horizon = arm.robot.limits, self.envelope.horizon
        self.noise_margins = noise_margins(limits, self.prediction_error, horizon)

        starts = [record.motion.x[0] for record in data.records if not record.session]
        scatters = any((start != problem.start).any() for start in starts)
        only_effort = shortest or (scatters and asks_by_tolerances(problem.task))
        self.least_gain = LEAST_GAIN_IN_EFFORT if only_effort else LEAST_GAIN

    def planner(self, margins: Margins) -> Planner:
        return Planner(
            self.problem.arm,
            self.dynamics.smoothed(),
            self.envelope,
            margins + self.noise_margins,
            termination=Termination(tolerance=SOLVER_SHARE * self.least_gain),
        )

    def propose(self, near: Motion, margins: Margins, proximal_weight: float = 0.0) -> Proposal:
        """Plan from `near`, and hold the plan nearer to it until the data support all of it."""
        problem, dynamics, planner = self.problem, self.dynamics, self.planner(margins)
        last_sound = None
        # Part of a swing-up is of no use, so it is not held back.
        for step in PROXIMAL_STEPS[:1] if must_swing(problem.arm, self.task) else PROXIMAL_STEPS:
            plan = planner.plan(self.task, near, proximal_weight + step)
            if plan.sound:
                torque_std = self._torque_std(plan.motion)
                last_sound = plan, torque_std, proximal_weight + step
                if torque_std < MOST_TORQUE_STD:
                    break
        if last_sound is None:
            raise NoSoundPlan(plan.describe())
        plan, torque_std, weight = last_sound
        motion = dynamics.sharpened(plan.motion)
        own_cost = float(problem.cost.step_costs(motion.x, motion.u).sum())  # without the hedges
        plan = replace(plan, motion=motion, cost=own_cost)
        cost = counted_cost(problem, plan.motion)
        policy, resolution = self._policy(plan), self._resolution(plan, cost)
        return Proposal(dynamics, plan, policy, torque_std, weight, cost, resolution)

    def _torque_std(self, motion: Motion) -> float:
        """Over all motors, so that one which has next to nothing to do vetoes no plan."""
        robot = self.problem.robot
        shares = self.dynamics.torque_std(motion)[robot.motors]
        usual = self.dynamics.model.uncertainty.usual_torque[robot.motors]
        loads = np.maximum(usual, rms(motion.u)) / robot.limits.effort
        return float(np.linalg.norm(loads * shares) / np.linalg.norm(loads))

    def _policy(self, plan: Plan) -> Policy:
        problem, dynamics, motion = self.problem, self.dynamics, plan.motion
        arm, response, n = problem.arm, self.response, problem.robot.n
        if response and arm.robot.m == n and (response.boldness < 1 or response.resonance < np.inf):
            # The model has no springs, nor whatever made a rollout abort.
            gains = response.holding_gains(arm, motion.x[:-1, :n])
        else:
            slopes, sensors = self._slopes_for_feedback(motion), dynamics.model.sensors
            delay = max(dynamics.lag + dynamics.velocity_lag, self.envelope.latency)
            gains = tracking_gains(
                arm, problem.task, motion, slopes, sensors, self.prediction_error[n:], delay
            )
        return Policy(dynamics.measured(motion), motion.u, gains)

    def _slopes_for_feedback(self, motion: Motion) -> Linearization:
        """Dry friction counts only beside a joint with no motor, which sticks when it is slow."""
        robot, hold = self.problem.robot, self.problem.task.hold
        if robot.m == robot.n:
            return self.dynamics.linearize(motion, plain=True)
        held = motion.x.copy()
        if hold:
            held[-1 - hold :, robot.n :] = 0  # a plan creeps there, since its friction is smoothed
        return self.dynamics.smoothed(STICKING_WIDTH).linearize(Motion(held, motion.u))

    def _resolution(self, plan: Plan, cost: float) -> float:
        problem, noise = self.problem, self.dynamics.sensor_noise
        _, hessian = problem.cost.quadratic(plan.motion.x, plan.motion.u)
        cost_of_noise = 0.5 * float(np.einsum("jzz->z", hessian)[: len(noise)] @ noise**2)
        floor = negligible_cost(problem.arm, problem.task)
        return self.least_gain * abs(cost) + cost_of_noise + floor


def _prediction_error(dynamics: LearnedDynamics, data: DataSet) -> Array:
    """By how much (2n,) the bare model missed the last rollout, step by step, noise included."""
    if not data.records:
        return dynamics.sensor_noise
    last = data.records[-1]
    bare = LearnedDynamics(dynamics.model, last.dt)
    defects = bare.linearize(bare.true_motion(last.motion)).defects
    return rms(defects)
