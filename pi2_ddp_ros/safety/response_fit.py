"""The one estimator of commissioning: a Bayesian fit of `response_model` to positions and commands.

For each of several delays, Gauss-Newton steps on the error of the equation of motion. The
Jacobian is taken at the model's own accelerations, not the measured ones, so that their noise does
not bias it (instrumental variables). Velocities are not used, since their filter is not yet known.

The errors have four parts, whose sizes are estimated too: white torque; drifting torque, such as
a cable's; dry friction, wherever a joint all but stands; and errors of position, twice
differenced, which covers encoders, play and ringing springs alike. So the fit rests on the band
of frequencies in which this arm is a rigid body.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..policy import Array
from ..robot.arm import Arm
from .actuator import Actuator
from .response_model import PRESLIDING_SPEED, STICKING_SPEED, Bodies, Parameters, ResponseModel

# Standard deviations of the prior: of what all joints or links share, and of each one's own part.
GAIN_STD = 1.0, 0.7
LOG_INERTIA_STD = 0.4, 0.6
LOG_ROTOR_STD, LOG_TOOL_STD = 0.8, 1.5
LINK_WEIGHT_STD = 0.1  # of each link's weight
PAYLOAD_STD = 0.15  # of the arm's mass
PAYLOAD_LEVER = 0.05  # m from the tool
OFFSET_STD = 0.01  # of the effort limit
USUAL_FRICTION = np.array([0.006, 0.015, 0.008])  # of the effort limit, by kind, at 1 rad/s
LOG_FRICTION_STD = 1.3, 1.3
WIND_UP_STD = 0.05  # rad at the effort limit

# What the errors are taken to be before any data, and the number of samples that this counts as.
ACCELERATION_ERROR, POSITION_ERROR, PRIOR_SAMPLES = 0.3, 2e-4, 2.0  # rad/s², rad
LEAST_SLIDING = 0.01  # of a window, which keeps the weights finite
RINGING = 2.5  # times its wind-up: a spring near its resonance
DRIFT_TIME = 0.1  # s over which a drifting torque stays alike
MODEL_ERROR = 0.07  # of the torques, that no such coarse model explains
LARGEST_FACTOR = 3.0  # by which an inertia or a friction may change in one iteration
# Where the velocity is sampled within a second difference's triangular window, in steps.
WINDOW = np.array([-0.65, -0.3, -0.1, 0.1, 0.3, 0.65]), np.array([2, 2, 1, 1, 2, 2]) / 10


class Sample(NamedTuple):
    """All that does not depend on the parameters, round one state. Torques are per unit of each."""

    ddq: Array  # (n,)
    inertias: Array  # (n, n, n + 1) each body's mass matrix
    biases: Array  # (n, n + 1) its Coriolis torques, and its weight on passive joints
    linear: Array  # (n, 5n + 4) by weights, offset and the three frictions
    sticking: Array  # (n,) the share of the window in which dry friction is not known


class ResponseFit:
    """Give it each position and the command that follows it; `refine` improves the estimate."""

    def __init__(self, arm: Arm, period: float, start: Array, actuators: list[Actuator]) -> None:
        self.robot, self.bodies, self.period = arm.robot, Bodies(arm), period
        self.consider(actuators)
        n = arm.robot.n
        self.positions, self.first_velocity = [start[:n]], start[n:]
        self.commands: list[Array] = []
        self.samples: list[Sample] = []
        self.prior_mean, self.covariance = self._prior()
        self.prior_precision, self.mean = np.linalg.inv(self.covariance), self.prior_mean
        felt = 1 / np.diag(np.linalg.inv(self.robot.mass_matrix(start[:n])))
        # Variances (3, n) of torque: white, drifting, and that of a position's error.
        errors = ACCELERATION_ERROR, ACCELERATION_ERROR, POSITION_ERROR / period**2
        self.prior_errors = np.outer(errors, felt) ** 2
        self.errors = self.prior_errors

    def consider(self, actuators: list[Actuator]) -> None:
        """Weigh these from now on."""
        self.actuators, self.chances = actuators, np.full(len(actuators), 1 / len(actuators))

    @property
    def parameters(self) -> Parameters:
        return self._named(self.mean)

    @property
    def std(self) -> Parameters:
        return self._named(np.sqrt(np.diag(self.covariance)))

    @property
    def model(self) -> ResponseModel:
        return ResponseModel(self.bodies, self.parameters)

    @property
    def delay(self) -> float:
        delays = [actuator.mean_delay for actuator in self.actuators]
        return round(float(self.chances @ delays), 4)  # so that no delay at all is exactly 0

    @property
    def observer_bandwidth(self) -> float:
        """The frequency (rad/s) at which errors of position outgrow those of torque."""
        white, _, differenced = self.errors
        return float(np.exp(np.log(white / differenced).mean() / 4) / self.period)

    def resonance(self) -> float:
        """The lowest frequency (rad/s) of the links on the springs that the data are sure of."""
        now, motors = self.parameters, self.robot.motors
        compliance = np.maximum(now.compliance - self.std.compliance, 0)
        inertia = self._inertia(self.samples[0].inertias)[np.ix_(motors, motors)]
        slowest = np.linalg.eigvals(inertia * compliance / np.abs(now.gain)).real.max()
        # Above half the rate of the samples, it is as likely a flaw of the fit.
        return slowest**-0.5 if slowest > (self.period / np.pi) ** 2 else np.inf

    def friction_bound(self, deviations: float) -> Array:
        """Dry friction (n,), this many standard deviations above its estimate."""
        logs = self.parameters.friction + deviations * self.std.friction
        return np.exp(logs).reshape(3, -1)[1:].sum(axis=0)

    def gain_std(self) -> Array:
        """(m,), of each motor's gain as far as a change of inertia would not make up for it."""
        if not self.samples:
            return self.std.gain
        inertias, motors, now = self.samples[0].inertias, self.robot.motors, self.parameters
        mobility = np.linalg.inv(self._inertia(inertias))[motors]
        share = now.gain[:, None] / mobility[np.arange(len(motors)), motors][:, None]
        slopes = self._named(np.zeros((len(motors), len(self.mean))))
        slopes.gain[:] = np.eye(len(motors))
        by_bodies = np.einsum("mi,ijb,mj->mb", mobility, inertias, mobility)
        slopes.bodies[:] = -share * by_bodies * np.exp(now.bodies)
        slopes.rotors[:] = -share * mobility**2 * self._rotors()
        jacobian = slopes.vector()
        return np.sqrt(np.einsum("mp,pq,mq->m", jacobian, self.covariance, jacobian))

    def add(self, command: Array, q: Array) -> None:
        """The command that was held for one period, and the positions after it."""
        robot, n, dt = self.robot, self.robot.n, self.period
        middle = self.positions[-1]
        after = (q - middle) / dt
        # The first window is half a one, mirrored.
        before = (middle - self.positions[-2]) / dt if self.commands else None
        offsets, shares = WINDOW
        if before is None:
            before, offsets = 2 * self.first_velocity - after, np.abs(offsets)
        dq = (before + after) / 2
        speeds = dq + np.outer(offsets, after - before)
        signs = np.tanh(speeds / STICKING_SPEED)
        sign = shares @ signs
        frictions = np.ones(n), shares @ speeds, sign, shares @ np.tanh(speeds / PRESLIDING_SPEED)

        still, links = np.zeros((n, n)), self.bodies.inertias.reshape(10 * n, -1)
        weights = robot.weight_regressor(middle) @ self.bodies.weights
        biases = robot.regressor(middle, dq, 0 * dq) @ links
        biases[:, :n] += (1 - robot.driven)[:, None] * weights[:, :n]
        sample = Sample(
            (after - before) / dt,
            robot.regressor(middle + still, still, np.eye(n)) @ links,
            biases,
            np.hstack([weights, *map(np.diag, frictions)]),
            # A reversal's moment is known roughly; a standing joint's friction not at all.
            1 - shares @ signs**2 + 0.1 * (1 - sign**2),
        )
        self.samples.append(sample)
        self.commands.append(command)
        self.positions.append(q)

    def refine(self, iterations: int = 1) -> None:
        data = Sample(*map(np.array, zip(*self.samples, strict=True)))
        commands = np.array(self.commands)
        drives = np.array([each.drives(commands, self.period) for each in self.actuators])
        for _ in range(iterations):
            self._step(data, drives @ self.robot.selection.T)

    def _step(self, data: Sample, drives: Array) -> None:
        """`drives` (actuators, 2, K, n) are the torques and the springs' wind-up, per unit."""
        now, selection = self.parameters, self.robot.selection
        inertia = self._inertia(data.inertias)
        by_gain = drives[:, 0, :, :, None] * selection
        by_compliance = (inertia * drives[:, 1, :, None, :]) @ selection
        needed = _times(inertia, data.ddq) + data.biases @ np.exp(now.bodies)
        friction = np.exp(now.friction)
        needed += data.linear @ np.r_[now.weights, now.offset, friction]
        residuals = by_gain @ now.gain + by_compliance @ now.compliance - needed
        residual = np.tensordot(self.chances, residuals, 1)

        # The equation of a joint that stands says next to nothing: friction balances it.
        dry = friction.reshape(3, -1)[1:].sum(axis=0)
        sliding = np.maximum(1 - data.sticking, LEAST_SLIDING)
        held = data.sticking * (dry**2 + data.sticking * residual**2) / sliding**2
        driven = np.tensordot(self.chances, by_gain @ now.gain, 1)
        # A spring also rings, which the model lacks.
        springy = np.tensordot(self.chances, by_compliance @ now.compliance, 1)
        ringing = RINGING**2 * np.mean(springy**2, axis=0) / 6  # 6: the variance of (1, -2, 1)
        self.errors = np.maximum(self.errors, np.outer([0, 0, 1], ringing))
        whitening = self._whitening(held + MODEL_ERROR**2 * (driven**2 + dry**2))

        # Each actuator's own prediction, or a wrong one could shrink all torques and its errors.
        explained = residuals * (1 - data.sticking.clip(0, 1) ** 4)
        wind_up = drives[:, 1] * (selection @ now.compliance)
        ddq = data.ddq - wind_up + _times(np.linalg.inv(inertia), explained)
        by_bodies = (ddq[:, :, None, None, :] @ data.inertias)[..., 0, :] + data.biases
        by_rotors = (ddq * self._rotors())[..., None] * np.eye(self.robot.n)
        by_rest = data.linear * np.r_[np.ones(2 * self.robot.n + 4), friction]

        def whitened(columns: Array) -> Array:
            rows = whitening @ columns.swapaxes(-3, -2)
            return rows.reshape(*columns.shape[:-3], -1, columns.shape[-1])

        own = [by_gain, by_compliance, -by_bodies * np.exp(now.bodies), -by_rotors]
        jacobians, shared = whitened(np.concatenate(own, axis=-1)), whitened(-by_rest)
        jacobians = np.dstack([jacobians, np.broadcast_to(shared, (len(jacobians), *shared.shape))])
        errors = whitened(residuals[..., None])[..., 0]
        step = self._posterior(jacobians, errors)

        jacobian = np.tensordot(self.chances, jacobians, 1)
        left = self.chances @ errors + jacobian @ step
        leverage = np.sum((jacobian @ self.covariance) * jacobian, axis=1).clip(0, 1)
        self._rescale_errors(whitening, left, leverage)
        # The equation is linear in the quantities themselves, not in their logarithms.
        parts = self._named(step)
        for logs in (parts.bodies, parts.rotors, parts.friction):
            logs[:] = np.log(np.clip(1 + logs, 1 / LARGEST_FACTOR, LARGEST_FACTOR))
        self.mean = self.mean + step

    def _posterior(self, jacobians: Array, errors: Array) -> Array:
        """Weigh the actuators by their evidence; return the step to their mixture's mean."""
        precisions = jacobians.swapaxes(1, 2) @ jacobians + self.prior_precision
        gradients = np.einsum("arp,ar->ap", jacobians, errors)
        gradients += self.prior_precision @ (self.mean - self.prior_mean)
        covariances = np.linalg.inv(precisions)
        steps = -_times(covariances, gradients)
        misfits = (errors**2).sum(axis=1) + (gradients * steps).sum(axis=1)
        surprise = (misfits + np.linalg.slogdet(precisions)[1]) / 2
        chances = np.exp(surprise.min() - surprise)
        self.chances = chances / chances.sum()
        step = self.chances @ steps
        between = (steps - step).T @ (self.chances[:, None] * (steps - step))
        self.covariance = np.tensordot(self.chances, covariances, 1) + between
        return step

    def _whitening(self, held: Array) -> Array:
        """For each joint, the matrix (K, K) that makes its errors independent and of size 1."""
        covariance = np.tensordot(self.errors.T, _correlations(len(held), self.period), 1)
        covariance += held.T[..., None] * np.eye(len(held))
        return np.linalg.inv(np.linalg.cholesky(covariance))

    def _rescale_errors(self, whitening: Array, left: Array, leverage: Array) -> None:
        """MacKay's update: each variance grows by the ratio of the errors found to those due."""
        left, free = left.reshape(len(whitening), -1), 1 - leverage.reshape(len(whitening), -1)
        correlations = _correlations(left.shape[1], self.period)
        weighted = np.einsum("nk,nks->ns", left, whitening)
        found = ((weighted @ correlations) * weighted).sum(axis=-1)
        precision = whitening.swapaxes(1, 2) @ (free[..., None] * whitening)
        due = np.tensordot(correlations, precision, ((1, 2), (1, 2)))
        squares = self.errors**2 * found + PRIOR_SAMPLES * self.prior_errors
        self.errors = squares / (self.errors * due + PRIOR_SAMPLES)

    def _prior(self) -> tuple[Array, Array]:
        robot, n, m = self.robot, self.robot.n, self.robot.m
        effort = robot.selection @ robot.limits.effort
        effort = np.where(effort > 0, effort, 0.1 * robot.limits.effort.min())
        payload = PAYLOAD_STD * self.bodies.mass * np.array([1, *[PAYLOAD_LEVER] * 3])
        own = Parameters(
            np.full(m, GAIN_STD[1]),
            WIND_UP_STD / robot.limits.effort,
            np.r_[np.full(n, LOG_INERTIA_STD[1]), LOG_TOOL_STD],
            np.full(n, LOG_ROTOR_STD),
            np.r_[np.full(n, LINK_WEIGHT_STD), payload],
            OFFSET_STD * effort,
            np.full(3 * n, LOG_FRICTION_STD[1]),
        ).vector()
        mean, gains, inertias, frictions = (self._named(np.zeros(len(own))) for _ in range(4))
        mean.friction[:] = np.log(np.outer(USUAL_FRICTION, effort)).ravel()
        frictions.friction[:] = LOG_FRICTION_STD[0]
        mean.gain[:], gains.gain[:] = 1, GAIN_STD[0]
        inertias.bodies[:] = inertias.rotors[:] = LOG_INERTIA_STD[0]
        shared = np.array([gains.vector(), inertias.vector(), frictions.vector()])
        return mean.vector(), np.diag(own**2) + shared.T @ shared

    def _named(self, vector: Array) -> Parameters:
        return Parameters.of(vector, self.robot.n, self.robot.m)

    def _rotors(self) -> Array:
        return self.bodies.rotors * np.exp(self.parameters.rotors)

    def _inertia(self, inertias: Array) -> Array:
        return inertias @ np.exp(self.parameters.bodies) + np.diag(self._rotors())


@lru_cache(maxsize=2)
def _correlations(count: int, period: float) -> Array:
    """How white, drifting and twice differenced errors go together over the samples: (3, K, K)."""
    differences = np.diff(np.eye(count + 2), 2, axis=0)[:, 1:]
    differences[0, 1] = 2  # the first window is mirrored
    apart = period * np.abs(np.subtract.outer(np.arange(count), np.arange(count)))
    return np.array([np.eye(count), np.exp(-apart / DRIFT_TIME), differences @ differences.T])


def _times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]
