"""Departures from a plan that show the fit what the plan alone would not."""

from dataclasses import replace

import numpy as np

from ...model import Motion
from ...model.signals import rms
from ...planning import Plan
from ...policy import Array, Policy
from ...problem import Problem
from ...safety.braking import RigidBodyModel

# A full dither is as large as these allow, each as a root mean square. All are well inside the
# margins of an opening move.
DITHER_TORQUE = 0.08  # of the effort limit
DITHER_TORQUE_RATE = 0.15  # of the limit on the torque rate
DITHER_VELOCITY = 0.035  # of the velocity limit
DITHER_ACCELERATION = 0.07  # of the acceleration limit
DITHER_POSITION = 0.008  # rad or m
DITHER_ROOM = 0.5  # of the distance from a stop, at its peak
# Its highest frequency stays below the resonance of a geared arm, with eight steps to a period.
HIGHEST_FREQUENCY = 35.0  # rad/s
HIGHEST_PHASE_STEP = 0.8  # rad
BANDS = np.array([0.3, 0.5, 0.75, 1.0])  # of the highest frequency; a joint has one sine in each
FADE_PHASE = 5.0  # rad of the highest frequency, over which it fades in and out
# A detour is large enough to show a slope across the path, and slow beside the motion itself.
DETOUR_POSITION = 0.1  # rad or m
DETOUR_SHARE = 0.05  # of the way that a joint could go in the task's time
# Rocking has one sine in each band, rad/s: links of 0.1 to 2 m swing at these by themselves.
ROCKING_BANDS = np.array([[2.5, 5.0, 8.0], [4.0, 7.0, 11.0]])
ROCKING_FADE = 0.4  # s
ROCKING_POSITION = 0.7  # rad or m, at most
ROCKING_VELOCITY, ROCKING_TORQUE = 0.4, 0.8  # of the limits; the opening's margins then trim it


def dithered(
    problem: Problem, policy: Policy, inertia: Array, size: float, random: np.random.Generator
) -> Policy:
    """Add a small random motion to both reference and torques, so the feedback need not fight it.

    `inertia` is (N, m, n), and `size` is 1 for a full dither.
    """
    dt, limits = problem.dt, problem.robot.limits
    frequency = min(HIGHEST_FREQUENCY, HIGHEST_PHASE_STEP / dt)
    dq = _multisine(problem, len(policy.u_ff), frequency, random)
    ddq = np.diff(dq, axis=0) / dt
    q = _integrated(dq, dt)

    most_torque = DITHER_TORQUE * limits.effort
    if (rate := problem.arm.interface.torque_rate) is not None:
        most_torque = np.minimum(most_torque, DITHER_TORQUE_RATE * rate / frequency)
    torque_per_acceleration = np.abs(inertia).mean(axis=0) + 1e-12
    most_ddq = (most_torque[:, None] / torque_per_acceleration).min(axis=0)
    most_ddq = np.minimum(most_ddq, DITHER_ACCELERATION * limits.acceleration)
    most_dq = DITHER_VELOCITY * limits.velocity
    scales = [most_ddq / _rms(ddq), most_dq / _rms(dq), DITHER_POSITION / _rms(q)]
    scale = size * np.min(scales, axis=0)
    dq = _tapered_near_stops(problem, policy, scale * dq)
    return replace(
        policy,
        x_ref=policy.x_ref + np.hstack([_integrated(dq, dt), dq]),
        u_ff=policy.u_ff + np.einsum("jmn,jn->jm", inertia, np.diff(dq, axis=0) / dt),
    )


def _tapered_near_stops(problem: Problem, policy: Policy, dq: Array) -> Array:
    """A dither's velocities (N+1, n), less wherever the motion leaves it no room.

    A plan keeps its margins only once it has had the time to leave a start that is on a stop.
    """
    limits, path = problem.robot.limits, policy.x_ref[:, : problem.robot.n]
    q = _integrated(dq, problem.dt)
    room = np.minimum(path - limits.lower, limits.upper - path)
    taper = np.clip(DITHER_ROOM * room / (np.abs(q).max(axis=0) + 1e-12), 0, 1)
    tapered = np.gradient(taper * q, problem.dt, axis=0)
    tapered[[0, -1]] = 0
    return np.where(taper.min(axis=0) < 1, tapered, dq)


def _integrated(dq: Array, dt: float) -> Array:
    return dt * (np.cumsum(dq, axis=0) - dq / 2)


def detour(problem: Problem, plan: Plan, random: np.random.Generator) -> Motion:
    """A slow random departure from the motion, which shows how torques vary across its path."""
    robot, duration = problem.robot, problem.steps * problem.dt
    size = np.minimum(DETOUR_POSITION, DETOUR_SHARE * robot.limits.velocity * duration)
    even, odd = random.choice([-1, 1], (2, robot.n)) * random.uniform(0.5, 1, (2, robot.n))
    phase = np.linspace(0, np.pi, problem.steps + 1)[:, None]
    q = size * np.sin(phase) ** 2 * (even + odd * np.cos(phase))
    dq = np.gradient(q, problem.dt, axis=0)
    dq[[0, -1]] = 0
    torque = np.einsum("jmn,jn->jm", plan.model.inertia, np.diff(dq, axis=0) / problem.dt)
    return Motion(plan.motion.x + np.hstack([q, dq]), plan.motion.u + torque)


def rocking(problem: Problem, model: RigidBodyModel, random: np.random.Generator) -> Array:
    """Offsets (N+1, n) of the joints with a motor, to and fro at about a pendulum's pace."""
    robot, limits = problem.robot, problem.robot.limits
    time = problem.dt * np.arange(problem.steps + 1)[:, None]
    lowest, highest = ROCKING_BANDS
    frequencies = random.uniform(lowest, highest, (robot.n, len(lowest)))
    phases = random.uniform(0, 2 * np.pi, frequencies.shape)
    fade = np.sin(np.pi / 2 * np.minimum(np.minimum(time, time[-1] - time) / ROCKING_FADE, 1)) ** 2
    q = fade * (np.sin(time[..., None] * frequencies + phases) / frequencies).sum(axis=-1)
    dq, ddq = (np.abs(np.diff(q, k, axis=0)).max(axis=0) / problem.dt**k for k in (1, 2))
    inertia = np.abs(model.mass_matrix(problem.start[: robot.n])[robot.motors]) + 1e-12
    most_ddq = (ROCKING_TORQUE * limits.effort[:, None] / inertia).min(axis=0)
    scales = [
        ROCKING_POSITION / np.abs(q).max(axis=0),
        ROCKING_VELOCITY * limits.velocity / dq,
        most_ddq / ddq,
    ]
    return robot.driven * np.min(scales, axis=0) * q


def _multisine(problem: Problem, steps: int, highest: float, random: np.random.Generator) -> Array:
    """Velocities (N+1, n) of the joints with a motor, which begin and end at rest in one place."""
    robot = problem.robot
    time = problem.dt * np.arange(steps + 1)[:, None]
    frequencies = highest * random.uniform(BANDS[:-1], BANDS[1:], (robot.n, len(BANDS) - 1))
    phases = random.uniform(0, 2 * np.pi, frequencies.shape)
    from_the_ends = np.minimum(time, time[-1] - time)
    fade = np.sin(np.pi / 2 * np.clip(from_the_ends * highest / FADE_PHASE, 0, 1)) ** 2
    dq = fade * np.sin(time[..., None] * frequencies + phases).sum(axis=-1)
    drift = fade * dq.sum(axis=0) / fade.sum()
    return (dq - drift) * robot.driven


def _rms(values: Array) -> Array:
    return rms(values) + 1e-12
