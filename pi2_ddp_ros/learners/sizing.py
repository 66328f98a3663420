"""The first policy, the gains and the noise of a model-free learner, on an arm that was measured.

Such a learner must not wait for the guard: it starts from a motion that a feedback holds against
any payload, explores no faster than that feedback can catch, and keeps its gains near it.
"""

from dataclasses import replace

import numpy as np

from ..policy import Array, Policy
from ..problem import Problem
from ..safety.response import DAMPING, Response

FIRST_SHARE = 0.5  # of the speeds and of the spare torque, that the first motion takes at most
NOISE_SPEED = 0.04  # of the velocity limit: the standard deviation that exploring gives a speed
NOISE_TORQUE = 0.05  # of the effort limit, which spares the gears
NOISE_ON_SPRINGS = 0.015  # of the effort limit: a rotor alone is far lighter than its link
GAIN_FREEDOM = 0.4  # of the holding gains; any less than 1 cannot turn a feedback round


def held_policy(problem: Problem, response: Response) -> Policy:
    """Computed torque along as much of the first path as is gentle, with the holding feedback."""
    arm, robot, steps = problem.arm, problem.robot, problem.steps
    model, start = response.model(arm), problem.start[: robot.n]
    if robot.m < robot.n:  # holding the driven joints would take from the learner what it needs
        gains = np.zeros((steps, robot.m, 2 * robot.n))
        return Policy(
            np.tile(problem.start, (steps + 1, 1)), np.tile(response.load, (steps, 1)), gains
        )
    time = np.linspace(0, 1, steps + 1)
    path, progress = problem.task.first_path, time
    if path is None:
        path = np.linspace(start, problem.goal[: robot.n], steps + 1)
        progress = time**3 * (10 - 15 * time + 6 * time**2)  # minimum jerk
    for part in np.linspace(response.boldness, 0, 11):
        q = np.stack([np.interp(part * progress, time, joint) for joint in path.T], axis=1)
        dq = np.gradient(q, problem.dt, axis=0)
        dq[0] = 0
        middle = (q[:-1] + q[1:]) / 2, (dq[:-1] + dq[1:]) / 2
        u_ff = model.torque(*middle, np.diff(dq, axis=0) / problem.dt)
        low, high = (
            response.load + FIRST_SHARE * (u - response.load) for u in arm.torque_bounds(q[:-1])
        )
        slow = (np.abs(dq) <= FIRST_SHARE * robot.limits.velocity).all()
        if slow and ((low <= u_ff) & (u_ff <= high)).all():
            break
    return Policy(np.hstack([q, dq]), u_ff, response.holding_gains(arm, q[:-1]))


def safe_noise(problem: Problem, response: Response) -> Array:
    """The greatest standard deviation (m,) of white exploring torques."""
    robot, limits = problem.robot, problem.robot.limits
    inertia = response.model(problem.arm).mass_matrix(problem.start[: robot.n])
    mobility = np.linalg.inv(inertia)[np.ix_(robot.motors, robot.motors)]
    top_speed = limits.velocity[robot.motors]
    shape = top_speed / mobility.diagonal()
    # A speed wanders until the feedback has heard of it and damped it.
    unchecked = response.latency + problem.dt + 1 / (2 * DAMPING * response.bandwidth)
    spread = np.linalg.norm(mobility * shape, axis=1) * np.sqrt(problem.dt * unchecked)
    by_speed = shape * NOISE_SPEED / (spread / top_speed).max()
    share = NOISE_TORQUE if np.isinf(response.resonance) else NOISE_ON_SPRINGS
    by_rate = response.torque_rate * problem.dt / 4
    return response.boldness * np.min([by_speed, share * limits.effort, by_rate], axis=0)


def near_holding_gains(problem: Problem, response: Response, policy: Policy) -> Policy:
    """The policy with its gains drawn in, step by step, to where the loop is surely stable."""
    robot = problem.robot
    if robot.m < robot.n:
        return policy
    holding = response.holding_gains(problem.arm, policy.x_ref[:-1, : robot.n])
    change = policy.gains - holding
    halves = zip(np.split(holding, 2, axis=-1), np.split(change, 2, axis=-1), strict=True)
    size = np.max([np.linalg.norm(np.linalg.solve(*half), 2, (1, 2)) for half in halves], axis=0)
    kept = GAIN_FREEDOM / np.maximum(size, GAIN_FREEDOM)
    return replace(policy, gains=holding + kept[:, None, None] * change)
