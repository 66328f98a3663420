"""A learner of torques on an arm that takes set-points.

Its policies drive a reference model: the URDF's arm, behind the guard, within narrower limits. The
model's motion is sent as set-points, and the learner is told that motion with the real arm's cost.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..config.learner import LearnerSettings
from ..control.execution import Execution
from ..policy import Array, Policy, Rollouts, SetPoints, Trials
from ..problem import Problem
from ..robot.arm import Arm
from ..robot.collision.clearance import Padded
from ..robot.interface import Interface
from ..robot.margins import BEHIND_A_SERVO, followable
from ..safety.set_points import within_limits
from .learner import Learner
from .memory.opening import RigidDynamics
from .servo.path_tolerance import path_tolerance


class OnReferenceModel(Learner):
    def __init__(self, problem: Problem, settings: LearnerSettings, kind: type[Learner]) -> None:
        super().__init__(problem, settings)
        task = problem.task
        if task.first_policy:
            first_path = task.first_policy.x_ref[:, : problem.robot.n]
            task = replace(task, first_policy=None, first_path=first_path)
        self.reference = Problem(_narrowed(problem.arm, task.start), task)
        self.learner = kind(self.reference, settings)
        self.default_rollouts = self.learner.default_rollouts

    @property
    def policy(self) -> Policy:
        check = Trials.checking(self.learner.policy, self.problem.start)
        return self._as_set_points(check, self._simulate(check)).policy(0)

    def ask(self, remaining: int) -> Trials:
        self.asked = self.learner.ask(remaining)
        self.gave_up, self.simulated = self.learner.gave_up, self._simulate(self.asked)
        return self._as_set_points(self.asked, self.simulated)

    def tell(self, trials: Trials, rollouts: Rollouts) -> None:
        self.learner.tell(self.asked, replace(self.simulated, step_costs=rollouts.step_costs))
        self.converged, self.gave_up = self.learner.converged, self.learner.gave_up

    def review(self, trials: Trials, rollouts: Rollouts, *, refuted: bool) -> None:
        self.learner.review(trials, rollouts, refuted=refuted)
        self.converged = self.learner.converged

    def diagnostics(self) -> dict[str, float]:
        return self.learner.diagnostics()

    def _simulate(self, trials: Trials) -> Rollouts:
        robot, execution = self.reference.robot, Execution(self.reference, trials)
        dynamics, x = RigidDynamics(robot, robot, self.reference.dt), np.array(trials.start)
        while (u := execution.command(x)) is not None:
            x = dynamics.step(x, u)
        return execution.rollouts()

    def _as_set_points(self, trials: Trials, simulated: Rollouts) -> Trials:
        problem, policies = self.problem, []
        for x, u in zip(simulated.x, simulated.u, strict=True):
            sent, gains = (
                within_limits(problem.arm, problem.dt, SetPoints(x, u)),
                0 * trials.gains[0],
            )
            policy = Policy(x, sent.u, gains, sent.x, path_tolerance(problem, None, x))
            policies.append(Trials.checking(policy, x[0]))
        return replace(Trials.join(policies), exploring=trials.exploring)


def _narrowed(arm: Arm, start: Array) -> Arm:
    """The torque arm that leaves a servo room for its errors, as far as the start has any."""
    robot, limits, margins = arm.robot, followable(arm.robot.limits), BEHIND_A_SERVO
    q = start[: robot.n]
    gravity = np.abs(robot.gravity(q)) if arm.interface.motors_carry_gravity else 0.0
    # The guard knows no limit on acceleration, so the torque's stands in for it.
    spare = np.minimum(
        limits.effort - gravity, robot.mass_matrix(q).diagonal() * limits.acceleration
    )
    narrower = replace(
        limits,
        lower=np.minimum(limits.lower + margins.stops, q),
        upper=np.maximum(limits.upper - margins.stops, q),
        velocity=(1 - margins.velocity) * limits.velocity,
        effort=gravity + (1 - margins.effort) * spare,
    )
    clearances: list[Any] = [
        Padded(c, np.minimum(margins.clearance, c.distances(q) / 2)) for c in arm.clearances
    ]
    own = arm.interface
    interface = Interface(own.motors_carry_gravity, own.torque_rate, hardware=True)
    return replace(arm.with_limits(narrower), clearances=tuple(clearances), interface=interface)
