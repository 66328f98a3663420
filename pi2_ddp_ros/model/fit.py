"""Identification: delivered torque = rigid body + terms, fitted to a data set."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..policy import Array
from ..robot.arm import Arm
from .actuator_fit import actuator_columns, actuator_groups, stepped_actuators
from .actuators import Actuators
from .arm_model import ArmModel
from .assembly import assemble
from .consistency import consistent_shift
from .data_set import DataSet
from .design import Design
from .inertia_scale import InertiaScale
from .link_prior import LinkPrior
from .observations import Observations
from .regression import NOISE_FLOOR, Moments, Posterior, Prior, regress
from .weighting import Weighting

# A pass reweighs the rows, and takes one Gauss-Newton step in the actuators and the inertia scale.
PASSES = 3  # in each of two stages
ITERATIONS = 4  # of the evidence, in each pass
FIRST_NOISE = 0.05  # as a share of the usual torque
LEFTOVER = 0.4  # what each flexible term may take of a log's residual; together, about all of it


def identify(arm: Arm, data: DataSet, urdf_prior: bool = False) -> ArmModel:
    """The URDF's inertias are a prior that data can overrule; `urdf_prior` makes it firmer.

    Physics is fitted first. In a session, flexible terms then join the fit, because an unknown
    effect along one motion would bend the physics. In a log they only take what it leaves. So
    they do beside a joint with no motor: its links would vanish, and a spring stand in for them.
    """
    fit = _Fit(Observations.of(arm.robot, data), LinkPrior.of(arm, data.logged, urdf_prior))
    fit.run_stage(flexible=False)
    only_leftovers = data.logged or arm.robot.m < arm.robot.n
    fit.run_stage(flexible=not only_leftovers)
    fit.make_physical()
    if only_leftovers:
        fit.add_leftovers()
    return assemble(arm, fit.design, fit.posterior, fit.shared, fit.actuators)


class _Fit:
    """The estimates between passes. The actuators' columns follow the design's shared ones."""

    posterior: Posterior
    own: Prior
    shared: Prior

    def __init__(self, observations: Observations, links: LinkPrior) -> None:
        self.observations, self.design = observations, Design(observations, links)
        self.weighting = Weighting.first(observations)
        self.actuators = Actuators(np.ones(observations.robot.m))
        self.noise = np.full(observations.robot.n, FIRST_NOISE)
        self.predicted = self.design.nominal  # (rows, n) N·m
        misfit = observations.signals.u - self.predicted
        self.scale = InertiaScale.of(links.mean, self.design.basis, observations.signals, misfit)

    def run_stage(self, *, flexible: bool) -> None:
        """Every group begins with its first prior, so that none stays out for an early misfit."""
        design, observations = self.design, self.observations
        self.own = design.own_prior
        self.shared = Prior.of_groups(design.shared_groups + actuator_groups(observations.robot.m))
        if flexible:
            # The residual so far is correlated by the very effects that are now to be found.
            self.weighting = self.weighting.assuming_white()
        else:
            # The gains, which are the last group, would bend to mimic those effects.
            self.own = self.own.without(design.flexible)
            self.shared = self.shared.without(self.shared.group == self.shared.group[-1])
        if observations.data.logged:
            self._fix_actuators()  # a logged torque is the delivered one
        for _ in range(PASSES):
            self._regress()
            step = self.posterior.shared[design.shared.shape[-1] :]
            self.actuators = stepped_actuators(self.actuators, step, observations.dt)

    def make_physical(self) -> None:
        """Fit once more with the actuators as they are, and move to links that can exist."""
        self._fix_actuators()
        self._regress()
        n, design = self.observations.robot.n, self.design
        body = design.body(self.posterior.shared)
        by_z = design.basis @ self.posterior.shared_root[design.deviations]
        links_by_z = by_z[: body.links.size].reshape(*body.links.shape, -1)
        z = consistent_shift(body.links, links_by_z, design.links.shapes, body.rotors, by_z[-n:])
        self.posterior = self.posterior.shifted(z)

    def add_leftovers(self) -> None:
        """Fit the flexible terms to the residual, as Gaussian processes no larger than it is.

        Away from the data they can then be wrong by no more than the physics alone is.
        """
        design, physics = self.design, self.posterior
        target = (self.observations.signals.u - design.nominal) / design.size
        residuals = target - design.explained(physics)
        variance = (LEFTOVER * self.noise[:, None] / design.own_sizes) ** 2
        own = replace(design.own_prior, variance=variance).without(~design.flexible)
        gram = self.weighting.gram(np.dstack([design.own[..., own.active], residuals]))
        correlation = self.weighting.assuming_white().correlation
        moments = Moments(gram, self.weighting.count, correlation, np.zeros(gram.shape[:2]))
        more = regress(moments, own, self.shared.without(self.shared.active), self.noise, 1)[0]
        covariance = physics.own_covariance + more.own_covariance
        self.posterior = replace(physics, own=physics.own + more.own, own_covariance=covariance)

    def _fix_actuators(self) -> None:
        columns = np.arange(len(self.shared.group))
        self.shared = self.shared.without(columns >= self.design.shared.shape[-1])

    def _regress(self) -> None:
        design, size = self.design, self.design.size
        signals = self.observations.delivered(self.actuators)
        design.read_torque(self.predicted)
        shared, target = design.shared, (signals.u - design.nominal) / size
        if self.shared.active[shared.shape[-1] :].any():
            columns, gained = actuator_columns(self.observations, self.actuators, self.predicted)
            shared, target = np.dstack([shared, columns / size[:, None]]), target - gained / size

        own_active, shared_active = self.own.active, self.shared.active[: shared.shape[-1]]
        table = np.dstack([design.own[..., own_active], shared[..., shared_active], target])
        self.posterior, self.own, self.shared = regress(
            self._moments(table), self.own, self.shared, self.noise, ITERATIONS
        )

        weights = self.posterior.shared[: shared.shape[-1]]
        own_part = np.einsum("jnk,nk->jn", design.own, self.posterior.own)
        residuals = target - own_part - shared @ weights
        self.noise, self.predicted = self.posterior.noise, signals.u - size * residuals
        self.weighting = self.weighting.revised(residuals)
        self.scale = self.scale.revised(weights[design.deviations])

    def _moments(self, table: Array) -> Moments:
        """From the table (rows, n, columns) of the active columns and the target."""
        count, correlation = self.weighting.count, self.weighting.correlation
        # Once errors are at the floor, less inertia gains nothing, and there is nothing to cancel.
        # Then only that factor would set the scale of a joint with no motor.
        at_floor = (1 - self.observations.robot.driven) * (NOISE_FLOOR / self.noise) ** 2
        by_deviation, aim = self.scale.rows((1 - at_floor) * count / correlation)
        by_deviation = by_deviation[:, self.shared.active[self.design.deviations]]
        extra, first = np.zeros(table.shape[1:]), self.own.active.sum()
        extra[:, first : first + by_deviation.shape[1]], extra[:, -1] = by_deviation, aim
        return Moments(self.weighting.gram(table), count, correlation, extra)
