"""Where the learners that fit no dynamics begin, and how widely they may explore.

The URDF's inertias serve here as they do for homing. They enter no update.
"""

import numpy as np

from ..config.schema import Numbers
from ..config.vectors import vector
from ..costs import Stages
from ..policy import Array, Policy, Trials
from ..problem import Problem

LOOK_AHEAD = 0.15  # s; the guard brakes well before a stop


def first_policy(problem: Problem) -> Policy:
    """The user's earlier policy, one that follows the first path, or no torque at all."""
    steps, n, m = problem.steps, problem.robot.n, problem.robot.m
    if problem.task.first_policy is not None:
        return problem.task.first_policy
    if problem.task.first_path is not None and m == n:
        return _following(problem, problem.task.first_path)
    x_ref = np.tile(problem.start, (steps + 1, 1))
    return Policy(x_ref, np.zeros((steps, m)), np.zeros((steps, m, 2 * n)))


def _following(problem: Problem, q: Array) -> Policy:
    """Computed torque, with a soft and critically damped correction."""
    dq = np.gradient(q, problem.dt, axis=0)
    dq[0] = 0
    u_ff = problem.robot.inverse_dynamics(q[:-1], dq[:-1], np.diff(dq, axis=0) / problem.dt)
    inertia, rate = problem.robot.mass_matrix(q[:-1]), min(10.0, 0.2 / problem.dt)
    gains = -np.concatenate([rate**2 * inertia, 2 * rate * inertia], axis=-1)
    return Policy(np.c_[q, dq], u_ff.clip(*problem.arm.torque_bounds(q[:-1])), gains)


def largest_noise(problem: Problem) -> Array:
    """The greatest standard deviation (m,) of exploring torques, whatever the cost's weights."""
    return (0.05 if problem.arm.interface.hardware else 0.5) * problem.robot.limits.effort


def first_noise(problem: Problem, setting: Numbers | None) -> Array:
    """`learner.noise` (m,). By default a fifth of the effort limit, or less for a light joint."""
    robot = problem.robot
    if setting is not None:
        return np.minimum(vector("learner.noise", setting, robot.m), largest_noise(problem))
    mobility = np.diag(np.linalg.inv(robot.mass_matrix(problem.start[: robot.n])))
    # White noise of this size takes a joint to a quarter of its top speed in one motion.
    brisk = 0.25 * robot.limits.velocity / (mobility * problem.dt * np.sqrt(problem.steps))
    return np.min([0.2 * robot.limits.effort, brisk[robot.motors], largest_noise(problem)], axis=0)


def intrusion(problem: Problem, x: Array, u: Array) -> Array:
    """How deep each stage (..., N+1) is in the bands next to the limits: 0 outside, 1 at one."""
    limits, stages = problem.robot.limits, Stages(x, u)
    ends = np.array([problem.start, problem.goal])[:, : problem.robot.n]
    room = np.minimum(ends - limits.lower, limits.upper - ends).min(axis=0)
    q = stages.q + LOOK_AHEAD * stages.dq
    near = 1 - np.minimum(q - limits.lower, limits.upper - q) / room.clip(0.01, 0.2)
    shares = np.concatenate([stages.dq / limits.velocity, stages.torque / limits.effort], axis=-1)
    return (near.clip(0) ** 2).sum(axis=-1) + ((4 * np.abs(shares) - 3).clip(0) ** 2).sum(axis=-1)


def asked_torques(policies: Policy | Trials, x: Array) -> Array:
    """What policies ask for (K, N, m) along motions (K, N+1, 2n), before limits and the guard."""
    error = (x - policies.x_ref)[:, :-1]
    return policies.u_ff + np.einsum("...mi,...i->...m", policies.gains, error)


def effective_sample_size(weights: Array, axis: int) -> Array:
    """(Σw)² / Σw²."""
    return weights.sum(axis=axis) ** 2 / (weights**2).sum(axis=axis)
