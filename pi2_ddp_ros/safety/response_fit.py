"""The one estimator of commissioning: a Bayesian fit of `response_model` to positions and commands.

For each of several delays, Gauss-Newton steps on the error of the equation of motion. The
Jacobian is taken at the model's own accelerations, not the measured ones, so that their noise does
not bias it (instrumental variables). Velocities are not used, since their filter is not yet known.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..policy import Array
from ..robot.arm import Arm
from .actuator import Actuator
from .response_errors import ErrorModel
from .response_model import PRESLIDING_SPEED, STICKING_SPEED, Bodies, Parameters, ResponseModel
from .response_prior import prior

LEAST_SLIDING = 0.01  # of a window, which keeps the weights finite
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
        self.prior_mean, self.covariance = prior(self.bodies)
        self.prior_precision, self.mean = np.linalg.inv(self.covariance), self.prior_mean
        felt = 1 / np.diag(np.linalg.inv(self.robot.mass_matrix(start[:n])))
        self.errors = ErrorModel(felt, period)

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
        offsets, shares = WINDOW
        if self.commands:
            before = (middle - self.positions[-2]) / dt
        else:  # the first window is half a one, mirrored
            before, offsets = 2 * self.first_velocity - after, np.abs(offsets)
        dq = (before + after) / 2
        speeds = dq + np.outer(offsets, after - before)
        signs = np.tanh(speeds / STICKING_SPEED)
        sign = shares @ signs
        frictions = np.ones(n), shares @ speeds, sign, shares @ np.tanh(speeds / PRESLIDING_SPEED)

        still, links = np.zeros((n, n)), self.bodies.inertias.reshape(-1, n + 1)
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
        at_joints = drives @ self.robot.selection.T
        for _ in range(iterations):
            self._step(data, at_joints)

    def _step(self, data: Sample, drives: Array) -> None:
        """`drives` (actuators, 2, K, n) are the torques and the springs' wind-up, per unit."""
        now, selection = self.parameters, self.robot.selection
        inertia, friction = self._inertia(data.inertias), np.exp(now.friction)
        by_gain = drives[:, 0, :, :, None] * selection
        by_compliance = (inertia * drives[:, 1, :, None, :]) @ selection
        driven, springy = by_gain @ now.gain, by_compliance @ now.compliance
        needed = _times(inertia, data.ddq) + data.biases @ np.exp(now.bodies)
        needed += data.linear @ np.r_[now.weights, now.offset, friction]
        residuals = driven + springy - needed

        self.errors.allow_for_ringing(self._expected(springy))
        variances = self._variances(data, self._expected(driven), self._expected(residuals))
        whitening = self.errors.whitening(variances)

        def whitened(columns: Array) -> Array:
            rows = whitening @ columns.swapaxes(-3, -2)
            return rows.reshape(*columns.shape[:-3], -1, columns.shape[-1])

        # Each actuator's own prediction, or a wrong one could shrink all torques and its errors.
        # On a joint that stands, friction takes up the residual.
        unbalanced = residuals * (1 - data.sticking.clip(0, 1) ** 4)
        wind_up = drives[:, 1] * (selection @ now.compliance)
        ddq = data.ddq - wind_up + _times(np.linalg.inv(inertia), unbalanced)
        by_bodies = (ddq[:, :, None, None, :] @ data.inertias)[..., 0, :] + data.biases
        by_rotors = (ddq * self._rotors())[..., None] * np.eye(self.robot.n)
        by_rest = data.linear * np.r_[np.ones(2 * self.robot.n + 4), friction]

        own = [by_gain, by_compliance, -by_bodies * np.exp(now.bodies), -by_rotors]
        jacobians, shared = whitened(np.concatenate(own, axis=-1)), whitened(-by_rest)
        jacobians = np.dstack([jacobians, np.broadcast_to(shared, (len(jacobians), *shared.shape))])
        errors = whitened(residuals[..., None])[..., 0]
        step = self._posterior(jacobians, errors)

        jacobian = self._expected(jacobians)
        leverage = np.sum((jacobian @ self.covariance) * jacobian, axis=1).clip(0, 1)
        self.errors.rescale(whitening, self._expected(errors) + jacobian @ step, leverage)
        # The equation is linear in the quantities themselves, not in their logarithms.
        parts = self._named(step)
        for logs in (parts.bodies, parts.rotors, parts.friction):
            logs[:] = np.log(np.clip(1 + logs, 1 / LARGEST_FACTOR, LARGEST_FACTOR))
        self.mean = self.mean + step

    def _variances(self, data: Sample, driven: Array, residual: Array) -> Array:
        """Each sample's own (K, n). A joint that stands says next to nothing: friction holds it."""
        dry = self.friction_bound(0)
        sliding = np.maximum(1 - data.sticking, LEAST_SLIDING)
        held = data.sticking * (dry**2 + data.sticking * residual**2) / sliding**2
        return held + MODEL_ERROR**2 * (driven**2 + dry**2)

    def _expected(self, by_actuator: Array) -> Array:
        return np.tensordot(self.chances, by_actuator, 1)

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

    def _named(self, vector: Array) -> Parameters:
        return Parameters.of(vector, self.robot.n, self.robot.m)

    def _rotors(self) -> Array:
        return self.bodies.rotors * np.exp(self.parameters.rotors)

    def _inertia(self, inertias: Array) -> Array:
        return inertias @ np.exp(self.parameters.bodies) + np.diag(self._rotors())


def _times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]
