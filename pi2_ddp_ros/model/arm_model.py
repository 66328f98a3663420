"""An identified arm: plain arrays that hold for any motion, step and horizon."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..config.robot import RobotSettings
from ..errors import ConfigError
from ..policy import Array
from ..robot import Robot
from .actuators import Actuators
from .features import Term
from .rigid_body import RigidBody, regressor
from .sensors import Sensors
from .signals import Signals

CHUNK = 1000  # rows that are evaluated at once, which bounds the memory
TORQUE_ITERATIONS = 8  # for terms that depend on the torque itself


@dataclass(frozen=True)
class Uncertainty:
    """The posterior's spread. For a standard normal z, the shared parameters are off by
    `shared_root @ z`, and a joint's own weights by `-coupling @ z` and an error of their own.
    """

    shared_root: Array  # (14b + n + the shared terms' weights, r)
    coupling: Array  # (n, k, r)
    own_covariance: Array  # (n, k, k)
    residual: Array  # (n,) N·m, the root mean square of what the model does not explain
    usual_torque: Array  # (n,) N·m, the root mean square in the data
    usual_speed: Array  # (n,) rad/s, likewise
    prior_std: Array  # (14b + n,) of the rigid body's parameters, had the data not shown them


@dataclass(frozen=True)
class ArmModel:
    """delivered torque = rigid body + terms, where the actuators turn commands into the former."""

    body: RigidBody
    terms: tuple[Term, ...]
    actuators: Actuators
    sensors: Sensors
    uncertainty: Uncertainty
    payload: float  # kg at the tool that neither the URDF nor gravity compensation knows of
    settings: RobotSettings  # which of the URDF's joints moved, and where the others were held

    @property
    def robot(self) -> Robot:
        return self.body.robot

    @property
    def joint_names(self) -> tuple[str, ...]:
        return self.robot.joint_names

    def torque(self, q: ArrayLike, dq: ArrayLike, ddq: ArrayLike) -> Array:
        """The whole torque (..., m), gravity included, for a motion given as (..., n) each."""
        shape, chunks = self._instants(q=q, dq=dq, ddq=ddq)
        torques = np.concatenate([self._whole_torque(signals) for signals in chunks])
        return torques.reshape(*shape, self.robot.m)

    def torque_std(self, q: ArrayLike, dq: ArrayLike, ddq: ArrayLike) -> Array:
        """The standard deviation (..., m) of a measured torque round that of `torque`."""
        shape, chunks = self._instants(q=q, dq=dq, ddq=ddq)
        variance = np.concatenate([self.variance(self._with_torque(each)) for each in chunks])
        std = np.sqrt(variance + self.uncertainty.residual**2)
        return std[:, self.robot.motors].reshape(*shape, self.robot.m)

    def mass_matrix(self, q: ArrayLike) -> Array:
        """The inertia (..., n, n) at positions (..., n), with rotors. It is positive definite."""
        shape, chunks = self._instants(q=q, dq=0 * np.asarray(q), ddq=0 * np.asarray(q))
        inertia = np.concatenate([self.body.mass_matrix(signals.q) for signals in chunks])
        return (inertia + self.coupled_inertia).reshape(*shape, self.robot.n, self.robot.n)

    @cached_property
    def coupled_inertia(self) -> Array:
        """What the terms add to the mass matrix, (n, n)."""
        n = self.robot.n
        rest = Signals.of_instants(*np.zeros((3, 1, n)))
        jacobians = (term.feature.jacobians(rest, term.weights) for term in self.terms)
        return sum((by["ddq"][0] for by in jacobians if "ddq" in by), np.zeros((n, n)))

    def required(self, signals: Signals) -> Array:
        """The torques (steps, n) that the motors must deliver for these signals."""
        return sum((term.torque(signals) for term in self.terms), self.body.torque(signals))

    def variance(self, signals: Signals) -> Array:
        """The variance (steps, n) of `required` that comes from the parameters' uncertainty."""
        shared, own = [regressor(self.robot, signals)], [np.zeros((*signals.q.shape, 0))]
        for term in self.terms:
            (shared if term.feature.shared else own).append(term.feature.columns(signals))
        shared_rows, own_rows = (np.concatenate(c, axis=-1).swapaxes(0, 1) for c in (shared, own))
        spread = self.uncertainty
        by_z = shared_rows @ spread.shared_root - own_rows @ spread.coupling
        own_variance = np.sum((own_rows @ spread.own_covariance) * own_rows, axis=-1)
        return (np.sum(by_z**2, axis=-1) + np.maximum(own_variance, 0)).T

    def _whole_torque(self, signals: Signals) -> Array:
        motors = self.robot.motors
        command = self._with_torque(signals).u[:, motors] / self.actuators.gain
        return command + self.body.compensation(signals.q)[:, motors]

    def _with_torque(self, signals: Signals) -> Signals:
        """The signals with the torque that they require, by fixed-point iteration."""
        reading = [term for term in self.terms if term.feature.reads_torque]
        others = tuple(term for term in self.terms if not term.feature.reads_torque)
        rest = sum((term.torque(signals) for term in others), self.body.torque(signals))
        for _ in range(1 + TORQUE_ITERATIONS if reading else 1):
            u = sum((term.torque(signals) for term in reading), rest)
            signals = replace(signals, u=self.robot.driven * u)
        return signals

    def _instants(self, **given: ArrayLike) -> tuple[tuple[int, ...], list[Signals]]:
        """The leading shape of a user's arrays, and their rows in chunks."""
        n, arrays = self.robot.n, [np.asarray(values, float) for values in given.values()]
        for name, values in zip(given, arrays, strict=True):
            if values.shape[-1:] != (n,) or not values.size:
                raise ConfigError(
                    f"{name}: expected one value for each of {', '.join(self.joint_names)}, "
                    f"as shape (..., {n}), found shape {values.shape}"
                )
        try:
            arrays = list(np.broadcast_arrays(*arrays))
        except ValueError:
            shapes = ", ".join(str(values.shape) for values in arrays)
            raise ConfigError(f"expected q, dq and ddq of one shape, found {shapes}") from None
        rows = Signals.of_instants(*(values.reshape(-1, n) for values in arrays))
        return arrays[0].shape[:-1], [rows[j : j + CHUNK] for j in range(0, len(rows), CHUNK)]
