"""The best policy that a model of a servo arm supports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...model import LearnedDynamics, Motion, Record
from ...model.servo import Inverse, ServoModel, repeatable_residual
from ...planning import NoSoundPlan, Plan, Planner, Termination
from ...policy import Array, Policy, SetPoints, cubic
from ...problem import Problem
from ...robot.margins import SERVO, Margins, followable
from ...safety.envelope import Envelope
from ...safety.set_points import within_limits
from ...task.task import Task
from .feedback import feedback_gains
from .path_tolerance import path_tolerance
from .smoothing import rise_time, smoothed, tracks

CLOSELY = Termination(tolerance=1e-3)
ROUGHLY = Termination(tolerance=1e-2, iterations=6)  # for a track, before the arm is known
BANDWIDTH = 90.0  # rad/s up to which a rollout corrects the next, unless that has made one worse
# Where a plan's set-points would pass a limit, it is made smoother and slower, a little at a time.
MOST_SLOWINGS, SMOOTHER, MOST_EXCESS = 4, 2.5, 1.2


@dataclass(frozen=True)
class Proposer:
    """Plans on one fit."""

    problem: Problem
    model: ServoModel
    records: Sequence[Record] = ()  # this session's rollouts; with none, the servo is not trusted
    bandwidth: float = BANDWIDTH
    inverses: dict[int, Inverse] = field(default_factory=dict, init=False)  # by length

    @cached_property
    def dynamics(self) -> LearnedDynamics:
        """Without the delay: the set-points are sent early, so a plan need not know of it."""
        arm = self.model.arm
        prompt = replace(arm, actuators=replace(arm.actuators, delay=0.0))
        return LearnedDynamics(prompt, self.problem.dt).smoothed()

    def planner(self, margins: Margins) -> Planner:
        arm = self.problem.arm.with_limits(followable(self.problem.robot.limits))
        envelope = Envelope(arm, self.problem.dt)
        termination = ROUGHLY if tracks(self.problem.task) and not self.records else CLOSELY
        return Planner(arm, self.dynamics, envelope, margins + SERVO, termination=termination)

    def followable(self, task: Task, smoother: float = 1.0) -> Task:
        """A task of any duration, as it is planned."""
        rise = smoother * rise_time(self.problem.task, exploring=not self.records)
        return smoothed(task, self.problem.kinematics, self.model, rise)

    def plan(
        self, margins: Margins, near: Motion | None = None, proximal_weight: float = 0
    ) -> Plan:
        """Of the duration of `near`. Raise NoSoundPlan if there is none."""
        task = self.problem.task.lasting(len(near.u) if near else self.problem.steps)
        smoother = 1.0
        for _ in range(MOST_SLOWINGS):
            smooth = self.followable(task, smoother)
            plan = self.planner(margins).plan(smooth, near, proximal_weight)
            if not plan.sound:
                raise NoSoundPlan(plan.describe())
            speed, acceleration = self.limit_shares(self.commands(plan.motion.x))
            if max(speed, acceleration) <= 1:
                break
            # The set-points' acceleration is the motion's, and its jerk times the lag.
            smoother *= SMOOTHER if acceleration > 1 else 1
            slower, gentler = 1 - 1 / np.clip([speed, acceleration], 1, MOST_EXCESS)
            margins, near = margins + Margins(velocity=slower, acceleration=gentler), plan.motion
        return replace(plan, cost=float(task.cost.step_costs(plan.motion.x, plan.motion.u).sum()))

    def with_torques(self, x: Array) -> Motion:
        """States (N+1, 2n) with the torques that a plan through them would have."""
        signals = self.dynamics.signals(Motion(x, 0 * x[1:, : self.problem.robot.n]))
        return Motion(x, self.model.arm.required(signals))

    def policy(self, x: Array) -> Policy:
        """That which makes a motion (N+1, 2n)."""
        problem, model, n = self.problem, self.model, self.problem.robot.n
        alike = [r for r in self.records if r.dt == problem.dt and len(r.motion.x) == len(x)]
        residual = repeatable_residual(model, x[:, :n], alike, self.bandwidth)
        return self.policy_of(x, self.commands(x, residual))

    def commands(self, x: Array, residual: Array | None = None) -> SetPoints:
        """For a motion (N+1, 2n). With no residual, by the model alone."""
        return self._inverse(x).commands(x, residual)

    def policy_of(self, x: Array, commands: SetPoints) -> Policy:
        problem, model = self.problem, self.model
        commands = within_limits(problem.arm, problem.dt, commands)
        trusted = model if self.records else None
        gains = feedback_gains(problem, trusted, x)
        if gains.any():  # the sensors' lag is no error for the feedback to answer
            lag = (model.arm.sensors.measured(x, problem.dt) - x)[:-1]
            commands = replace(commands, u=commands.u - np.einsum("jmx,jx->jm", gains, lag))
        holding = None
        if trusted and model.takes_torque:
            _, holding = model.holding(x[-1, : problem.robot.n])
        tolerance = path_tolerance(problem, trusted, x)
        return Policy(x, commands.u, gains, commands.x, tolerance, holding_torque=holding)

    def _inverse(self, x: Array) -> Inverse:
        if len(x) not in self.inverses:
            posture = self.problem.start[: self.problem.robot.n]
            self.inverses[len(x)] = Inverse(self.model, len(x) - 1, self.problem.dt, posture)
        return self.inverses[len(x)]

    def limit_shares(self, commands: SetPoints) -> tuple[float, float]:
        """The set-points' top speed and acceleration, in limits. They lead a lagging arm."""
        limits, dt, n = self.problem.robot.limits, self.problem.dt, self.problem.robot.n
        set_points = commands.x
        between = cubic(set_points[:-1], set_points[1:], dt, np.array(0.5))
        speed = (np.abs(np.r_[set_points, between][:, n:]) / limits.velocity).max()
        return float(speed), float(limits.acceleration_shares(set_points, dt).max())
