"""The first move, planned before there is a model: towards the goal, and far from every limit."""

from dataclasses import replace

import numpy as np

from ...costs import Cost
from ...costs.effort import Effort
from ...model import Linearization, Motion, TorqueHistory
from ...planning import Planner, Termination
from ...planning.guess import first_guess, standing
from ...planning.swing_up import must_swing
from ...policy import Array, Policy
from ...problem import Problem
from ...robot import Robot
from ...robot.margins import opening_margins
from ...safety.braking import RigidBodyModel
from ...safety.envelope import Envelope
from ...safety.response import Response, pd_gains, safe_bandwidth
from .exploration import rocking

PROXIMAL_WEIGHT = 100.0  # the effort only smooths the guess
VARIATION = 0.25  # of a full rocking motion, by which a further opening move differs
ROUGHLY = Termination(tolerance=1e-2)


class RigidDynamics:
    """Stands in for a learned model. Joints with no motor are taken to be locked.

    Its Jacobians leave out how inertia and Coriolis torques vary, which a slow move can afford.
    """

    def __init__(self, robot: Robot, model: RigidBodyModel, dt: float) -> None:
        self.robot, self.model, self.dt = robot, model, dt
        self.coasting = np.kron([[1, dt], [0, 1]], np.eye(robot.n))
        self.by_acceleration = np.kron([[dt**2 / 2], [dt]], robot.selection)

    def step(self, x: Array, u: Array) -> Array:
        return self._step(x, u)[0]

    def linearize(self, motion: Motion) -> Linearization:
        following, by_torque, inertia = self._step(motion.x[:-1], motion.u)
        return Linearization(
            defects=following - motion.x[1:],
            by_state=np.broadcast_to(self.coasting, (len(motion.u), *self.coasting.shape)),
            by_torque=by_torque,
            by_history=np.zeros_like(by_torque),
            history=TorqueHistory.of_last_step(self.robot.m),
            inertia=inertia,
        )

    def _step(self, x: Array, u: Array) -> tuple[Array, Array, Array]:
        """The next states, their Jacobian by the torques, and the inertia (K, m, n)."""
        motors, (q, dq) = self.robot.motors, np.split(x, 2, axis=1)
        inertia = self.model.mass_matrix(q)[:, motors] * self.robot.driven
        bias = self.model.inverse_dynamics(q, dq, np.zeros_like(q))[:, motors]
        by_torque = self.by_acceleration @ np.linalg.inv(inertia[..., motors])
        following = x @ self.coasting.T + np.einsum("kxu,ku->kx", by_torque, u - bias)
        return following, by_torque, inertia


def opening_policy(problem: Problem, response: Response | None, attempt: int = 0) -> Policy:
    """Computed torque with a soft feedback: on the arm's measured response, or else on the URDF.

    Each further `attempt` is another motion, since the last one has shown all that it can.
    """
    robot, x = problem.robot, _opening_states(problem, response, attempt)
    q, dq = np.split((x[:-1] + x[1:]) / 2, 2, axis=1)
    ddq = np.diff(x[:, robot.n :], axis=0) / problem.dt
    if response:
        torque = response.model(problem.arm).torque(q, dq, ddq)
        return Policy(x, torque, response.holding_gains(problem.arm, q))
    torque = robot.inverse_dynamics(q, dq, ddq)[:, robot.motors]
    frequency = safe_bandwidth(problem.dt, lag=0.0, resonance=np.inf)
    inertia = robot.mass_matrix(q)[:, robot.motors] * robot.driven
    return Policy(x, torque, pd_gains(frequency, inertia))


def _opening_states(problem: Problem, response: Response | None, attempt: int) -> Array:
    """The motion nearest the task's guess that keeps wide margins. If there is none, standing."""
    arm, task = problem.arm, problem.task
    envelope = response.envelope(arm, task.dt) if response else Envelope(arm, task.dt)
    x = _aim(problem, envelope.model, attempt)
    q, dq = np.split(x[:-1], 2, axis=1)
    ddq = np.diff(x[:, arm.robot.n :], axis=0) / task.dt
    guess = Motion(x, envelope.model.inverse_dynamics(q, dq, ddq)[:, arm.robot.motors])
    # The task's own cost could ask for violence, and a goal near a limit would narrow the margins.
    weights = arm.robot.limits.effort**-2.0
    gentle = replace(task, goal=task.start, cost=Cost({"effort": Effort(weights)}, weights))
    dynamics = RigidDynamics(arm.robot, envelope.model, task.dt)
    margins = opening_margins(arm.robot.limits, hardware=response is not None)
    planner = Planner(arm, dynamics, envelope, margins, termination=ROUGHLY)
    plan = planner.plan(gentle, guess, PROXIMAL_WEIGHT)
    return plan.motion.x if plan.sound else standing(task).x


def _aim(problem: Problem, model: RigidBodyModel, attempt: int) -> Array:
    """The states (N+1, 2n) that the opening move keeps near."""
    task, random = problem.task, np.random.default_rng(attempt)
    path, goal = task.path(), task.goal
    if must_swing(problem.arm, task):  # the way to the goal is of no use, but rocking shows much
        path, goal = path[0] + rocking(problem, model, random), task.start
    elif attempt:
        path = path + VARIATION * rocking(problem, model, random)
    else:
        return first_guess(task).x
    return first_guess(replace(task, first_path=path, goal=goal, hold=0)).x
