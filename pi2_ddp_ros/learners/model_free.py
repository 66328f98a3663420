"""Where the learners that fit no dynamics begin, and how widely they may explore.

The URDF's inertias serve here as they do for homing. They enter no update.
"""

from dataclasses import dataclass

import numpy as np

from ..config.schema import Numbers, numbers, setting
from ..config.vectors import vector
from ..costs import Stages
from ..policy import Array, Policy, Trials
from ..problem import Problem
from ..safety.response import Response
from .learner import SamplingSettings
from .sizing import held_policy, safe_noise

BANDWIDTH = 10.0  # rad/s of the first policy's feedback: soft, since the URDF may be well off
PHASE_PER_STEP = 0.2  # rad, the most bandwidth × dt at which that feedback stays well damped

# Standard deviations of exploring torques, as shares of the effort limit.
FIRST_NOISE = 0.2  # saturates only beyond five deviations
MOST_NOISE = 0.5  # beyond it, saturation would distort many draws
MOST_NOISE_ON_HARDWARE = 0.05  # spares the gears
NOISE_SPEED = 0.25  # of its top speed, to which the first noise may take a light joint

# The bands next to the limits.
LOOK_AHEAD = 0.15  # s; the guard brakes well before a stop
POSITION_BAND = (0.01, 0.2)  # rad or m: as wide as leaves the start and the goal outside
RATING_BAND = 0.25  # of a speed or effort limit, about what exploring adds to a motion's own


@dataclass(frozen=True)
class NoiseSettings(SamplingSettings):
    """Of a learner whose exploration is sized to the arm."""

    noise: Numbers | None = setting(
        None,
        numbers(0, above=True),
        "The scale of the exploring torques, N·m. Default: sized to the arm.",
    )


def first_policy(problem: Problem, response: Response | None = None) -> Policy:
    """The user's earlier policy, one that follows the first path, or no torque at all."""
    steps, n, m = problem.steps, problem.robot.n, problem.robot.m
    if problem.task.first_policy is not None:
        return problem.task.first_policy
    if response:
        return held_policy(problem, response)
    if problem.task.first_path is not None and m == n:
        return _following(problem, problem.task.first_path)
    x_ref = np.tile(problem.start, (steps + 1, 1))
    return Policy(x_ref, np.zeros((steps, m)), np.zeros((steps, m, 2 * n)))


def _following(problem: Problem, q: Array) -> Policy:
    """Computed torque, with a soft and critically damped correction."""
    dq = np.gradient(q, problem.dt, axis=0)
    dq[0] = 0
    u_ff = problem.robot.inverse_dynamics(q[:-1], dq[:-1], np.diff(dq, axis=0) / problem.dt)
    inertia, rate = problem.robot.mass_matrix(q[:-1]), min(BANDWIDTH, PHASE_PER_STEP / problem.dt)
    gains = -np.concatenate([rate**2 * inertia, 2 * rate * inertia], axis=-1)
    return Policy(np.c_[q, dq], u_ff.clip(*problem.arm.torque_bounds(q[:-1])), gains)


def largest_noise(problem: Problem, response: Response | None = None) -> Array:
    """The greatest standard deviation (m,) of exploring torques, whatever the cost's weights."""
    if response:
        return safe_noise(problem, response)
    share = MOST_NOISE_ON_HARDWARE if problem.arm.interface.hardware else MOST_NOISE
    return share * problem.robot.limits.effort


def first_noise(problem: Problem, given: Numbers | None, response: Response | None = None) -> Array:
    """`learner.noise` (m,). By default a fifth of the effort limit, or less for a light joint."""
    robot = problem.robot
    if given is not None:
        return np.minimum(vector("learner.noise", given, robot.m), largest_noise(problem, response))
    mobility = np.diag(np.linalg.inv(robot.mass_matrix(problem.start[: robot.n])))
    # Under white noise, a joint's speed spreads with the root of the steps.
    brisk = NOISE_SPEED * robot.limits.velocity / (mobility * problem.dt * np.sqrt(problem.steps))
    usual = np.minimum(FIRST_NOISE * robot.limits.effort, brisk[robot.motors])
    return np.minimum(usual, largest_noise(problem, response))


def intrusion(problem: Problem, x: Array, u: Array) -> Array:
    """How deep each stage (..., N+1) is in the bands next to the limits: 0 outside, 1 at one."""
    limits, stages = problem.robot.limits, Stages(x, u)
    ends = np.array([problem.start, problem.goal])[:, : problem.robot.n]
    room = np.minimum(ends - limits.lower, limits.upper - ends).min(axis=0)
    q = stages.q + LOOK_AHEAD * stages.dq
    near = 1 - np.minimum(q - limits.lower, limits.upper - q) / room.clip(*POSITION_BAND)
    ratings = [stages.dq / limits.velocity, stages.torque / limits.effort]
    if np.isfinite(limits.acceleration).any():
        from_rest = np.concatenate([x[..., :1, :], x], axis=-2)
        ratings.append(limits.acceleration_shares(from_rest, problem.dt))
    shares = np.concatenate(ratings, axis=-1)
    strained = np.abs(shares) / RATING_BAND - (1 / RATING_BAND - 1)
    return (near.clip(0) ** 2).sum(axis=-1) + (strained.clip(0) ** 2).sum(axis=-1)


def asked_torques(policies: Policy | Trials, x: Array) -> Array:
    """What policies ask for (K, N, m) along motions (K, N+1, 2n), before limits and the guard."""
    error = (x - policies.x_ref)[:, :-1]
    return policies.u_ff + np.einsum("...mi,...i->...m", policies.gains, error)


def effective_sample_size(weights: Array, axis: int) -> Array:
    """(Σw)² / Σw²."""
    return weights.sum(axis=axis) ** 2 / (weights**2).sum(axis=axis)
