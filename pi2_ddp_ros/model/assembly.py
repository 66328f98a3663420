"""From the regression's weights to a model in physical units."""

import numpy as np

from ..policy import Array
from ..robot.arm import Arm
from .actuators import Actuators
from .arm_model import ArmModel, Uncertainty
from .consistency import clipped
from .design import Block, Design
from .features import Term
from .regression import Belief, Posterior, Prior
from .rigid_body import RigidBody
from .signals import rms

NEGLIGIBLE = 1e-4  # a term with a smaller share of the torque is left out


def assemble(
    arm: Arm, design: Design, posterior: Posterior, shared: Prior, actuators: Actuators
) -> ArmModel:
    terms, roots = [], [design.basis @ posterior.shared_root[design.deviations]]
    own_unit = np.zeros(posterior.own.shape)  # stays 0 for the terms that are left out
    for block in design.own_blocks:
        if term := _term(block, design.own, posterior.own):
            terms.append(term)
            own_unit[:, block.columns] = block.unit
    for block in design.shared_blocks:
        if term := _term(block, design.shared, np.tile(posterior.shared, (arm.robot.n, 1))):
            terms.append(term)
            roots.append(block.unit[0][:, None] * posterior.shared_root[block.columns])

    kept = own_unit[0] > 0
    unit = own_unit[:, kept][..., None]
    uncertainty = Uncertainty(
        shared_root=np.concatenate(roots),
        coupling=unit * posterior.coupling[:, kept],
        own_covariance=unit * posterior.own_covariance[:, kept][..., kept] * unit.swapaxes(1, 2),
        residual=design.size * posterior.noise,
        usual_torque=design.size,
        usual_speed=rms(design.observations.signals.dq),
        prior_std=np.sqrt(design.basis**2 @ shared.variance[design.deviations]),
    )
    payload = design.basis[:, design.payload] @ posterior.shared[design.payload]
    return ArmModel(
        body=_physical(design.body(posterior.shared), design),
        terms=tuple(terms),
        actuators=actuators,
        sensors=design.observations.sensors,
        uncertainty=uncertainty,
        payload=float(RigidBody.of_parameters(arm.robot, payload).links[:, 0].sum()),
        settings=arm.settings,
    )


def _term(block: Block, table: Array, weights: Array) -> Term | None:
    """A feature's term, given all columns (rows, n, k) and weights (n, k), if it is to be kept."""
    feature, weights = block.feature, weights[:, block.columns]
    if feature.positive:
        weights = np.maximum(weights, 0)
    share = float(rms(np.sum(table[..., block.columns] * weights, axis=-1)).max())
    needed = share > NEGLIGIBLE or feature.belief is Belief.USUAL
    return Term(feature, weights * block.unit, share) if needed and not feature.nuisance else None


def _physical(body: RigidBody, design: Design) -> RigidBody:
    """Without what rounding, or too few cutting planes, left of the impossible."""
    links = clipped(body.links, design.links.shapes)
    uncompensated = links[:, :4] if design.observations.data.logged else body.uncompensated
    return RigidBody(body.robot, links, uncompensated, np.maximum(body.rotors, 0).round(12))
