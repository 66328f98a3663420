"""Identification: delivered torque = rigid body + terms, fitted to a data set."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..policy import Array
from ..robot.arm import Arm
from .actuators import Actuators
from .arm_model import ArmModel, Uncertainty
from .consistency import clipped, consistent_shift
from .data_set import DataSet
from .design import Design
from .features import Term
from .link_prior import LinkPrior
from .observations import Observations
from .regression import Belief, Moments, Posterior, Prior, regress
from .rigid_body import RigidBody
from .signals import rms
from .weighting import Weighting

# A pass reweighs the rows and takes one Gauss-Newton step in the actuators' parameters.
PHYSICAL_PASSES = 3
FLEXIBLE_PASSES = 3
ITERATIONS = 4  # of the evidence, in each pass
FIRST_NOISE = 0.05  # as a share of the usual torque
TIMING_STEP = 0.02  # s, how far one pass is expected to move the delay or the lag
GAIN_ERROR = 0.05  # expected between motors, as a share
NEGLIGIBLE = 1e-4  # a term with a smaller share of the torque is left out


def identify(arm: Arm, data: DataSet, urdf_prior: bool = False) -> ArmModel:
    """The URDF's inertias are a prior that data can overrule; `urdf_prior` makes it firmer."""
    links = LinkPrior.of(arm, logged=data.logged, firm=urdf_prior)
    fit = _Fit(Observations.of(arm.robot, data), links)
    fit.restart(flexible=False)
    for _ in range(PHYSICAL_PASSES):
        fit.improve()
    fit.restart(flexible=True)
    for _ in range(FLEXIBLE_PASSES):
        fit.improve()
    fit.finish()
    return fit.model(arm.held)


class _Fit:
    """The unknowns between passes. The actuators' columns come after the design's shared ones."""

    posterior: Posterior

    def __init__(self, observations: Observations, links: LinkPrior) -> None:
        self.observations, self.links = observations, links
        self.design = Design(observations, links)
        self.weighting = Weighting.first(observations)
        self.actuators = Actuators(np.ones(observations.robot.m))
        self.noise = np.full(observations.robot.n, FIRST_NOISE)
        self.predicted = self.design.nominal  # (rows, n) N·m

    def restart(self, *, flexible: bool) -> None:
        """Give every group its first prior again, so that none stays out for an early misfit."""
        design, motors = self.design, self.observations.robot.m
        self.own = design.own_prior if flexible else design.own_prior.without(design.flexible)
        actuators = [(2, Belief.FIXED, False), (motors, Belief.UNUSUAL, False)]
        self.shared = Prior.of_groups(design.shared_groups + actuators)

    def improve(self) -> None:
        self._regress()
        delay, lag, *gains = self.posterior.shared[self.design.shared.shape[-1] :]
        now, dt = self.actuators, self.observations.data.records[-1].dt
        timed = now.timed(now.delay + TIMING_STEP * delay, now.lag + TIMING_STEP * lag, dt)
        self.actuators = replace(timed, gain=np.exp(GAIN_ERROR * (gains - np.mean(gains))))

    def finish(self) -> None:
        """Fit once more with the actuators as they are, and make the result physical."""
        design = self.design
        self.shared = self.shared.without(
            np.arange(len(self.shared.group)) >= design.shared.shape[-1]
        )
        self._regress()
        n, basis = self.observations.robot.n, design.basis
        parameters = self.links.mean.parameters + basis @ self.posterior.shared[: basis.shape[1]]
        by_z = basis @ self.posterior.shared_root[: basis.shape[1]]
        z = consistent_shift(
            parameters[: 10 * n].reshape(n, 10),
            by_z[: 10 * n].reshape(n, 10, -1),
            self.links.shapes,
            positive=parameters[-n:],
            positive_by_z=by_z[-n:],
        )
        self.posterior = self.posterior.shifted(z)

    def _regress(self) -> None:
        design, size = self.design, self.design.size
        signals = self.observations.delivered(self.actuators)
        design.read_torque(signals)
        target = (signals.u - design.nominal) / size
        columns, gain_so_far = self._actuator_columns(signals.u)
        shared = np.concatenate([design.shared, columns / size[:, None]], axis=-1)
        if self.shared.active[-1]:
            target = target - gain_so_far / size

        own_active, shared_active = self.own.active, self.shared.active
        parts = design.own[..., own_active], shared[..., shared_active], target[..., None]
        table = np.concatenate(parts, axis=-1)
        rows = self.weighting.filtered(table).swapaxes(0, 1)
        gram = rows.swapaxes(1, 2) @ rows
        moments = Moments(gram, self.weighting.count, self.weighting.correlation)
        self.posterior, self.own, self.shared = regress(
            moments, self.own, self.shared, self.noise, ITERATIONS
        )
        self.noise = self.posterior.noise

        explained = np.einsum("jnk,nk->jn", design.own, self.posterior.own)
        self.residuals = target - explained - shared @ self.posterior.shared
        self.predicted = signals.u - size * self.residuals
        self.weighting = self.weighting.revised(self.residuals)

    def _actuator_columns(self, delivered: Array) -> tuple[Array, Array]:
        """What a step in the delay, in the lag, and each gain take from the delivered torque,
        (rows, n, 2 + m), and what the gains so far have added to it.
        """
        observations, now = self.observations, self.actuators
        dt = observations.data.records[-1].dt
        # Secants: at no lag at all, the tangents by the delay and by the lag are the same.
        later = observations.delivered(replace(now, delay=now.delay + dt / 10)).u
        slower = observations.delivered(replace(now, lag=now.lag + dt / 4)).u
        timing = [(delivered - later) / (dt / 10), (delivered - slower) / (dt / 4)]
        # The predicted torque stands in for the delivered one, which would explain itself.
        selection = observations.robot.selection
        relative = selection @ (np.eye(len(now.gain)) - 1 / len(now.gain))
        gains = -GAIN_ERROR * self.predicted[..., None] * relative
        columns = np.concatenate([TIMING_STEP * np.stack(timing, axis=-1), gains], axis=-1)
        return columns, self.predicted * (selection @ np.log(now.gain))

    def model(self, held: dict[str, float]) -> ArmModel:
        design, posterior, robot = self.design, self.posterior, self.observations.robot
        deviations = slice(design.basis.shape[1])
        parameters = self.links.mean.parameters + design.basis @ posterior.shared[deviations]
        body = RigidBody.of_parameters(robot, parameters)
        links = clipped(body.links, self.links.shapes)
        uncompensated = links[:, :4] if self.observations.data.logged else body.uncompensated
        body = RigidBody(robot, links, uncompensated, np.maximum(body.rotors, 0))

        terms, roots = [], [design.basis @ posterior.shared_root[deviations]]
        kept = np.zeros(design.own.shape[-1], bool)
        for feature, part in zip(design.own_features, design.own_slices, strict=True):
            weights = posterior.own[:, part]
            share = rms(np.sum(design.own[..., part] * weights, axis=-1)).max()
            if (share > NEGLIGIBLE or feature.belief is Belief.USUAL) and not feature.nuisance:
                weights = np.maximum(weights, 0) if feature.positive else weights
                terms.append(Term(feature, weights * design.own_unit[:, part], float(share)))
                kept[part] = True
        shared = zip(design.shared_features, design.shared_slices, design.shared_units, strict=True)
        for feature, part, unit in shared:
            weights = posterior.shared[part]
            share = rms(design.shared[..., part] @ weights).max()
            if share > NEGLIGIBLE:
                weights = np.maximum(weights, 0) if feature.positive else weights
                terms.append(Term(feature, np.tile(weights * unit, (robot.n, 1)), float(share)))
                roots.append(unit[:, None] * posterior.shared_root[part])

        unit = design.own_unit[:, kept][..., None]
        uncertainty = Uncertainty(
            shared_root=np.concatenate(roots),
            coupling=unit * posterior.coupling[:, kept],
            own_covariance=unit
            * posterior.own_covariance[:, kept][..., kept]
            * unit.swapaxes(1, 2),
            residual=design.size * self.noise,
            usual_torque=design.size,
        )
        payload = design.basis[:, design.payload_slice] @ posterior.shared[design.payload_slice]
        mass = float(RigidBody.of_parameters(robot, payload).links[:, 0].sum())
        sensors = self.observations.sensors
        return ArmModel(body, tuple(terms), self.actuators, sensors, uncertainty, mass, held)
