"""From the record of a gentle motion to the arm's `Response`."""

import numpy as np

from ..model import Sensors
from ..policy import Array
from ..robot.arm import Arm
from .actuator import Actuator
from .response import Response, safe_bandwidth
from .response_fit import ResponseFit
from .response_model import STICKING_SPEED, Bodies
from .response_prior import prior

PERIOD = 0.02  # s between the samples that are fitted, unless the record is coarser
LONGEST = 2.0  # s of a record that are fitted
DELAYS = np.arange(0, 0.085, 0.01)  # s, tried first
FINER = np.array([-0.005, -0.0025, 0, 0.0025, 0.005])  # s, then tried round the best
LAG_SHARES = 0.0, 0.5, 1.0  # of the delay, that may be a first-order lag instead
RATES = 0.5, 1.0, 2.0, 4.0  # effort limits a second; a gentle motion meets no faster limit
CONVINCING = 1e-6  # the chance left to a plain delay, below which a rate limit is believed
SURE = 3.0  # standard deviations
WELL_FITTED = 6.0  # gains over their standard deviations; a rigid arm has 5 to 40
LEAST_TRUST = 0.3


def stride(period: float) -> int:
    """The steps of this length that make one sample of the fit."""
    return max(1, round(PERIOD / period))


def measure(arm: Arm, period: float, x: Array, u: Array, latency: float = 0.0) -> Response:
    """From states (T + 1, 2n) that begin at rest, and the commands (T, m) between them.

    `latency` is a delay that has already been taken out of the record.
    """
    robot, every = arm.robot, stride(period)
    count = max(1, min(len(u), round(LONGEST / period)) // every)
    every = min(every, len(u))
    sensors = Sensors.estimate([x[: count * every + 1]], period)
    x = np.hstack([sensors.true_positions(x, period), x[:, robot.n :]])
    q = leaned(x, sensors.lean, period)[every::every][:count]
    commands = u[: count * every].reshape(count, every, -1).mean(axis=1)

    fit = ResponseFit(arm, every * period, x[0], [Actuator(delay) for delay in DELAYS])
    for command, position in zip(commands, q, strict=True):
        fit.add(command, position)
    fit.refine(10)
    delays = np.maximum(fit.delay + FINER, 0)
    fit.consider([Actuator((1 - s) * delay, s * delay) for delay in delays for s in LAG_SHARES])
    fit.refine(2)
    torque_rate = _torque_rate(fit)

    model, start = fit.model, x[0, : robot.n]
    gain = np.diag(np.linalg.inv(model.mass_matrix(start)))[robot.motors]
    gain = gain / np.diag(np.linalg.inv(robot.mass_matrix(start)))[robot.motors]
    load = model.inverse_dynamics(start, 0 * start, 0 * start)[robot.motors]
    friction = model.dry(np.ones(robot.n))[robot.motors] / np.abs(fit.parameters.gain)
    # A joint that never moved has at least the friction that held it.
    speeds = np.abs(np.diff(fit.positions, axis=0)[:, robot.motors]) / fit.period
    held = np.abs(commands - load).max(axis=0)
    friction = np.where(speeds.max(axis=0) < 2 * STICKING_SPEED, held, friction)
    delay, resonance = fit.delay + latency, fit.resonance()
    gain_std = fit.gain_std() * np.abs(gain / fit.parameters.gain)
    # An arm that fits the model badly has something that the model lacks, and so needs margin.
    trust = float(np.clip(np.min(gain / gain_std) / WELL_FITTED, LEAST_TRUST, 1))
    return Response(
        delay=delay,
        velocity_lag=sensors.velocity_lag,
        lean=sensors.lean,
        resonance=resonance,
        bandwidth=trust * safe_bandwidth(period, delay + sensors.velocity_lag, resonance),
        observer_bandwidth=min(fit.errors.crossover, resonance),
        boldness=1.0,
        gain=gain,
        gain_std=gain_std,
        torque_rate=torque_rate,
        load=load,
        friction=friction,
        noise=sensors.noise,
        parameters=fit.mean,
    )


def unmeasured(arm: Arm, period: float) -> Response:
    """The URDF's word, for an arm that is to run a policy without having been commissioned."""
    robot, (mean, covariance) = arm.robot, prior(Bodies(arm))
    n, m = robot.n, robot.m
    return Response(
        delay=0.0,
        velocity_lag=0.0,
        lean=0.5,
        resonance=np.inf,
        bandwidth=safe_bandwidth(period, DELAYS[-1] / 2, np.inf),
        observer_bandwidth=1 / PERIOD,
        boldness=1.0,
        gain=np.ones(m),
        gain_std=np.sqrt(np.diag(covariance)[:m]),
        torque_rate=np.full(m, np.inf),
        load=np.zeros(m),
        friction=np.zeros(m),
        noise=np.zeros(2 * n),
        parameters=mean,
    )


def leaned(x: Array, lean: float, period: float) -> Array:
    """The positions of states (..., 2n), less the lead or lag that an Euler integrator gives."""
    q, dq = np.split(x, 2, axis=-1)
    return q + (0.5 - lean) * period * dq


def _torque_rate(fit: ResponseFit) -> Array:
    """The rate limit (m,), if one explains the record better than a delay alone."""
    effort, best = fit.robot.limits.effort, fit.actuators[int(fit.chances.argmax())]
    shorter = np.linspace(0, best.mean_delay, 4)
    limited = [Actuator(delay, rate=rate * effort) for rate in RATES for delay in shorter]
    fit.consider([best, *limited])
    fit.refine()
    likeliest = fit.actuators[int(fit.chances.argmax())]
    chosen = likeliest if fit.chances[0] < CONVINCING else best
    fit.consider([chosen])
    fit.refine()
    return np.full(len(effort), np.inf) if chosen.rate is None else chosen.rate
