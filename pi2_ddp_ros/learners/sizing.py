"""The first policy, the gains and the noise of a model-free learner, on an arm that was measured.

Such a learner must not wait for the guard: it starts from a motion that a feedback holds against
any payload, explores no faster than that feedback can catch, and keeps its gains near it.
"""

from dataclasses import replace

import numpy as np

from ..interpolation import resampled
from ..policy import Array, Policy
from ..problem import Problem
from ..safety.response import DAMPING, Response

BRISKER = 1.5  # times the first motion's speeds and torques: room to explore, and for its errors
NOISE_SPEED = 0.04  # of the velocity limit: the standard deviation that exploring gives a speed
NOISE_TORQUE = 0.05  # of the effort limit, which spares the gears
NOISE_ON_SPRINGS = 0.015  # of the effort limit: a rotor alone is far lighter than its link
GAIN_FREEDOM = 0.4  # of the holding gains; any less than 1 cannot turn a feedback round


def held_policy(problem: Problem, response: Response) -> Policy:
    """Computed torque along as much of the first path as is gentle, with the holding feedback."""
    robot, steps = problem.robot, problem.steps
    if robot.m < robot.n:  # holding the driven joints would take from the learner what it needs
        still = np.tile(problem.start, (steps + 1, 1))
        gains = np.zeros((steps, robot.m, 2 * robot.n))
        return Policy(still, np.tile(response.load, (steps, 1)), gains)
    for part in np.linspace(response.boldness, 0, 11):
        x, u_ff = _part_of_the_way(problem, response, part)
        if _gentle(problem, response, x, u_ff):
            break
    return Policy(x, u_ff, response.holding_gains(problem.arm, x[:-1, : robot.n]))


def _part_of_the_way(problem: Problem, response: Response, part: float) -> tuple[Array, Array]:
    """The states as the sensors will show them, and the commands, which must come earlier."""
    dt, n, path = problem.dt, problem.robot.n, problem.task.first_path
    time = dt * np.arange(problem.steps + 1)
    arrival = time[problem.task.arrival]
    duration = max(arrival - response.delay, arrival / 2)

    def motion(times: Array) -> tuple[Array, Array]:
        def positions(phase: Array) -> Array:
            if path is not None:
                return resampled(time / arrival, path, part * phase)
            minimum_jerk = phase**3 * (10 - 15 * phase + 6 * phase**2)
            return problem.start[:n] + np.outer(
                part * minimum_jerk, (problem.goal - problem.start)[:n]
            )

        before, now, after = (
            positions(np.clip((times + k * dt) / duration, 0, 1)) for k in (-0.5, 0, 0.5)
        )
        return now, (after - before) / dt

    dq = motion(time)[1]
    u_ff = response.model(problem.arm).torque(*motion(time[:-1] + dt / 2), np.diff(dq, axis=0) / dt)
    late = time - response.delay
    x = np.hstack([motion(late)[0], motion(late - response.velocity_lag)[1]])
    x[0] = problem.start
    return x, u_ff


def _gentle(problem: Problem, response: Response, x: Array, u: Array) -> bool:
    """Whether the guard would let a much brisker motion through."""
    arm, n = problem.arm, problem.robot.n
    if BRISKER * arm.robot.limits.acceleration_shares(x, problem.dt).max() > 1:
        return False
    x = np.hstack([x[:-1, :n], x[:-1, n:] * BRISKER])
    u = response.load + BRISKER * (u - response.load)
    low, high = arm.torque_bounds(x[:, :n])
    if (np.abs(x[:, n:]) > arm.robot.limits.velocity / BRISKER).any() or (
        (u < low) | (u > high)
    ).any():
        return False
    guard = response.guard(arm, problem.dt)
    return not any(guard.filter(x[j : j + 1], u[j : j + 1])[1][0] for j in range(len(u)))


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
