"""Exploration, sized to the arm. Only here do the URDF's inertias count, as they do in homing."""

from dataclasses import replace

import numpy as np

from ...costs import Cost
from ...costs.effort import Effort
from ...model import TorqueHistory
from ...planning import Linearization, Margins, Motion, Plan, optimize
from ...planning.feedback import bandwidth
from ...planning.guess import first_guess
from ...policy import Array, Policy
from ...problem import Problem

WIGGLE_TORQUE = 0.08  # root mean square, as a share of the effort limit
WIGGLE_VELOCITY = 0.035  # and of the velocity limit
WIGGLE_POSITION = 0.008  # rad
DETOUR = 0.1  # rad


class PointMasses:
    """Stands in for a model before there is data: it knows only how heavy each joint is."""

    def __init__(self, problem: Problem) -> None:
        robot, self.dt = problem.robot, problem.dt
        ends = np.array([problem.start, problem.goal])[:, : robot.n]
        self.inertia = robot.selection.T * np.diag(robot.mass_matrix(ends).max(axis=0))
        self.by_state = np.kron([[1, self.dt], [0, 1]], np.eye(robot.n))
        self.by_torque = np.kron([[self.dt**2 / 2], [self.dt]], np.linalg.pinv(self.inertia))

    def step(self, x: Array, u: Array) -> Array:
        return x @ self.by_state.T + u @ self.by_torque.T

    def linearize(self, motion: Motion) -> Linearization:
        gaps = self.step(motion.x[:-1], motion.u) - motion.x[1:]
        parts = self.by_state, self.by_torque, 0 * self.by_torque, self.inertia
        a, b, c, inertia = (np.tile(part, (len(gaps), 1, 1)) for part in parts)
        return Linearization(gaps, a, b, c, TorqueHistory.of_last_step(len(self.inertia)), inertia)


def first_policy(problem: Problem) -> Policy:
    """A careful move towards the goal, far from every limit."""
    robot, n = problem.robot, problem.robot.n
    masses, guess = PointMasses(problem), first_guess(problem)
    ddq = np.diff(guess.x[:, n:], axis=0) / problem.dt
    guess = Motion(guess.x, ddq @ masses.inertia.T)
    span = robot.limits.upper - robot.limits.lower
    margins = Margins(
        position=np.minimum(0.15, 0.1 * span),
        velocity=0.35,
        effort=0.65 if problem.arm.interface.hardware else 0.4,
        clearance=0.04,
        reaction=0.04,
        braking=0.4,
        lookahead=0.08,
    )
    # The task's own cost could ask for violence. Effort alone keeps to the guess, but smoothly.
    weights = robot.limits.effort**-2.0
    # Nor need it reach the goal, so that narrows no margin.
    cost = Cost({"effort": Effort(weights)}, weights)
    gentle = replace(problem, task=replace(problem.task, goal=problem.start, cost=cost))
    x = optimize(gentle, masses, guess, margins, caution=100, tolerance=1e-2, iterations=8).motion.x
    middle, ddq = (x[:-1] + x[1:]) / 2, np.diff(x[:, n:], axis=0) / problem.dt
    torque = robot.inverse_dynamics(middle[:, :n], middle[:, n:], ddq)[:, robot.motors]
    frequency = 0.8 * bandwidth(problem.dt, 0.01 * problem.arm.interface.hardware)
    inertia = (
        robot.selection.T @ robot.mass_matrix(middle[:, :n]) @ robot.selection @ robot.selection.T
    )
    return Policy(x, torque, -np.kron([frequency**2, 1.6 * frequency], inertia))


def wiggled(
    problem: Problem,
    policy: Policy,
    size: float,
    random: np.random.Generator,
    inertia: Array | None = None,
) -> Policy:
    """Add a smooth random motion that begins and ends at rest, so the feedback need not fight it.

    `size` is 1 for a full exploration. `inertia` (N, m, n) replaces the URDF's.
    """
    robot, dt, limits = problem.robot, problem.dt, problem.robot.limits
    if inertia is None:
        inertia = robot.mass_matrix(policy.x_ref[:-1, : robot.n])[:, robot.motors]
    time = dt * np.arange(problem.steps + 1)[:, None]
    fastest = min(35.0, 0.8 / dt)
    frequencies = fastest * random.uniform([0.3, 0.5, 0.75], [0.5, 0.75, 1], (robot.n, 3))
    phases = random.uniform(0, 2 * np.pi, (robot.n, 3))
    fade = np.sin(np.pi / 2 * np.clip(np.minimum(time, time[-1] - time) * fastest / 5, 0, 1)) ** 2
    dq = fade * np.sin(time[..., None] * frequencies + phases).sum(axis=-1)
    dq = (dq - fade * dq.sum(axis=0) / fade.sum()) * robot.driven
    ddq = np.diff(dq, axis=0) / dt
    q = dt * (np.cumsum(dq, axis=0) - dq / 2)

    def rms(values: Array) -> Array:
        return np.sqrt(np.mean(values**2, axis=0)) + 1e-12

    torque = WIGGLE_TORQUE * limits.effort
    if problem.arm.interface.torque_rate is not None:
        torque = np.minimum(torque, 0.15 * problem.arm.interface.torque_rate / fastest)
    heavy = np.abs(inertia).mean(axis=0) + 1e-12
    by_torque = (torque[:, None] / heavy).min(axis=0) / rms(ddq)
    sizes = [by_torque, WIGGLE_VELOCITY * limits.velocity / rms(dq), WIGGLE_POSITION / rms(q)]
    scale = size * np.min(sizes, axis=0)
    return replace(
        policy,
        x_ref=policy.x_ref + np.hstack([scale * q, scale * dq]),
        u_ff=policy.u_ff + np.einsum("jmn,jn->jm", inertia, scale * ddq),
    )


def detour(problem: Problem, plan: Plan, random: np.random.Generator) -> Motion:
    """A slow random departure from the motion, which shows how torques vary across its path."""
    robot, duration = problem.robot, problem.steps * problem.dt
    phase = np.linspace(0, np.pi, problem.steps + 1)[:, None]
    bends = random.choice([-1, 1], (2, robot.n)) * random.uniform(0.5, 1, (2, robot.n))
    size = np.minimum(DETOUR, 0.05 * robot.limits.velocity * duration)
    q = size * np.sin(phase) ** 2 * (bends[0] + bends[1] * np.cos(phase))
    dq = np.gradient(q, problem.dt, axis=0) * (np.sin(phase) > 1e-9)
    torque = np.einsum("jmn,jn->jm", plan.model.inertia, np.diff(dq, axis=0) / problem.dt)
    return Motion(plan.motion.x + np.hstack([q, dq]), plan.motion.u + torque)
