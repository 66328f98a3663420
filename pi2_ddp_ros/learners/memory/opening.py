"""The first move, planned before there is a model: towards the goal, and far from every limit."""

from dataclasses import replace

import numpy as np

from ...costs import Cost
from ...costs.effort import Effort
from ...model import Linearization, Motion, TorqueHistory
from ...planning import Planner, Termination
from ...planning.guess import first_guess, standing
from ...policy import Array, Policy
from ...problem import Problem
from ...robot.margins import opening_margins
from ...safety.envelope import Envelope
from ...safety.response import DAMPING, Response, safe_bandwidth

PROXIMAL_WEIGHT = 100.0  # the effort only smooths the guess
ROUGHLY = Termination(tolerance=1e-2)


class PointMasses:
    """Stands in for a model before there is data: it knows only how heavy each joint is."""

    def __init__(self, problem: Problem, response: Response | None) -> None:
        robot, dt = problem.robot, problem.dt
        model = response.model(problem.arm) if response else robot
        ends = np.array([problem.start, problem.goal])[:, : robot.n]
        self.masses = np.diag(np.diag(model.mass_matrix(ends).max(axis=0)))
        self.inertia = self.masses[robot.motors]
        self.by_state = np.kron([[1, dt], [0, 1]], np.eye(robot.n))
        self.by_torque = np.kron([[dt**2 / 2], [dt]], np.linalg.pinv(self.inertia))

    def mass_matrix(self, q: Array) -> Array:
        return np.broadcast_to(self.masses, (*q.shape, q.shape[-1]))

    def inverse_dynamics(self, q: Array, dq: Array, ddq: Array) -> Array:
        return ddq @ self.masses

    def step(self, x: Array, u: Array) -> Array:
        return x @ self.by_state.T + u @ self.by_torque.T

    def linearize(self, motion: Motion) -> Linearization:
        def at_each_step(matrix: Array) -> Array:
            return np.broadcast_to(matrix, (len(motion.u), *matrix.shape))

        return Linearization(
            defects=self.step(motion.x[:-1], motion.u) - motion.x[1:],
            by_state=at_each_step(self.by_state),
            by_torque=at_each_step(self.by_torque),
            by_history=at_each_step(np.zeros_like(self.by_torque)),
            history=TorqueHistory.of_last_step(len(self.inertia)),
            inertia=at_each_step(self.inertia),
        )


def opening_policy(problem: Problem, response: Response | None) -> Policy:
    """Computed torque with a soft feedback: on the arm's measured response, or else on the URDF."""
    robot, x = problem.robot, _opening_states(problem, response)
    q, dq = np.split((x[:-1] + x[1:]) / 2, 2, axis=1)
    ddq = np.diff(x[:, robot.n :], axis=0) / problem.dt
    if response:
        torque = response.model(problem.arm).torque(q, dq, ddq)
        return Policy(x, torque, response.holding_gains(problem.arm, q))
    torque = robot.inverse_dynamics(q, dq, ddq)[:, robot.motors]
    frequency = safe_bandwidth(problem.dt, 0.0, np.inf)
    inertia = robot.mass_matrix(q)[:, robot.motors] * robot.driven
    return Policy(x, torque, -np.kron([frequency**2, DAMPING * frequency], inertia))


def _opening_states(problem: Problem, response: Response | None) -> Array:
    """The motion nearest the task's guess that keeps wide margins. If there is none, standing."""
    arm, task, masses = problem.arm, problem.task, PointMasses(problem, response)
    x = first_guess(task).x
    ddq = np.diff(x[:, arm.robot.n :], axis=0) / task.dt
    guess = Motion(x, ddq @ masses.inertia.T)
    # The task's own cost could ask for violence, and a goal near a limit would narrow the margins.
    weights = arm.robot.limits.effort**-2.0
    gentle = replace(task, goal=task.start, cost=Cost({"effort": Effort(weights)}, weights))
    # A latency stands in for all that point masses leave out.
    envelope = Envelope(
        arm, task.dt, latency=task.dt + (response.latency if response else 0), model=masses
    )
    margins = opening_margins(arm.robot.limits, hardware=response is not None)
    plan = Planner(arm, masses, envelope, margins, termination=ROUGHLY).plan(
        gentle, guess, PROXIMAL_WEIGHT
    )
    return plan.motion.x if plan.sound else standing(task).x
