"""Fitting the servo's equation by Gauss-Newton, with the URDF and the servo's gains as priors.

The unknowns z are in standard deviations of their priors: the links' deviations from the URDF,
how each earlier session's payload differed, each joint's own effects, and last the delay.
"""

from __future__ import annotations

from copy import copy
from dataclasses import replace

import numpy as np

from ...policy import Array
from ...robot.arm import Arm
from ..actuators import Actuators
from ..arm_model import ArmModel, Uncertainty
from ..consistency import clipped, consistent_shift
from ..data_set import DataSet
from ..features import Coulomb, Offset, Term, Viscous
from ..link_prior import LinkPrior
from ..regression import Belief
from ..rigid_body import RigidBody
from ..sensors import Sensors
from ..signals import Signals, rms
from .means import DELAYS
from .prior import DELAY_STD, ServoPrior
from .rows import Rows
from .servo_model import JointEffects, ServoModel, noise_gain

FIRST_ERROR = 0.05  # of the equation, as a share of the deflection at the effort limit
LEAST_ERROR = 2e-4  # likewise; a perfect fit to one motion says little of the next
SLOW, SLOW_POWER = 8.0, 10.0  # below so many rad/s, a model's errors have so much more power
OWN_FREEDOM = 8  # roughly the unknowns of each joint that the data settle
# A delay and a lag look alike but at high frequencies, so the search begins from several shares
# of the time by which the arm trails.
DELAY_SHARES = (0.1, 0.5, 0.9)
TRIAL_STEPS, FINAL_STEPS = 3, 4
UNUSUAL = 0.25  # of its size, what is left to a deviation from the URDF that most arms lack
NUDGE = 1e-4  # s


def identify_servo(arm: Arm, data: DataSet, urdf_prior: bool = False) -> ServoModel:
    """With no data, it is the prior."""
    fit = _Fit(arm, data, LinkPrior.of(arm, logged=False, firm=urdf_prior))
    if data.records:
        fit = min((fit.from_delay(share) for share in DELAY_SHARES), key=lambda each: each.misfit)
        for _ in range(FINAL_STEPS):
            fit.step()
    return fit.model()


class _Fit:
    def __init__(self, arm: Arm, data: DataSet, links: LinkPrior) -> None:
        self.arm, self.links, records, n = arm, links, data.records, arm.robot.n
        self.sensors = Sensors(np.zeros(2 * n))
        self.basis = np.hstack(
            [
                each.basis * (UNUSUAL if each.belief is Belief.UNUSUAL else 1)
                for each in (*links.payloads, *links.links)
            ]
        )
        self.shared = self.basis.shape[1]
        self.rows = Rows(arm.robot, records) if records else None
        if self.rows:
            self.sensors = Sensors.estimate([r.motion.x for r in records], [r.dt for r in records])
            by_parameters = self.rows.regressor
            changes = by_parameters @ links.payloads[0].basis
            sessions = sorted(set(self.rows.session.tolist()), key=lambda s: (s > 0, -s))
            earlier = [changes * (self.rows.session == s)[:, None, None] for s in sessions[1:]]
            self.nominal = by_parameters @ links.mean.parameters
            self.torque_by_z = np.dstack([by_parameters @ self.basis, *earlier])
            self.shared = self.torque_by_z.shape[-1]
            self.inertia = links.mean.mass_matrix(self.rows.signals.q[:1])[0].diagonal()
        self.prior = ServoPrior.of(arm, self.sensors.velocity_lag)
        self.z = np.zeros(self.shared + self.prior.mean.size + 1)
        self.precision = np.eye(len(self.z))
        self.error = FIRST_ERROR * self.prior.full_deflection
        self.residual, self.misfit = self.error, np.inf

    @property
    def joints(self) -> JointEffects:
        own = self.z[self.shared : -1].reshape(self.prior.mean.shape)
        return JointEffects.of_stacked(self.prior.mean + self.prior.std * own)

    @property
    def delay(self) -> float:
        return float(min(DELAY_STD * self.z[-1], DELAYS[1]))

    def from_delay(self, share: float) -> _Fit:
        assert self.rows
        behind, dq = self.rows.delayed_commands(0.0)[0] - self.rows.q, self.rows.dq
        trailing = np.sum(behind * dq) / (np.sum(dq**2) + 1e-12)
        fit = copy(self)
        fit.z = np.r_[self.z[:-1], np.clip(share * trailing, 0, DELAYS[1]) / DELAY_STD]
        for _ in range(TRIAL_STEPS):
            fit.step()
        return fit

    def step(self) -> None:
        """One step of Gauss-Newton, and a new estimate of the size of the equation's errors."""
        residuals, by_shared, by_own, by_delay = self._linearize()
        std, n = self._std(), residuals.shape[1]
        self.precision, pull = np.eye(len(self.z)), np.zeros(len(self.z))
        own = self.shared + np.arange(by_own[0].size).reshape(n, -1)
        for joint in range(n):
            used = np.r_[: self.shared, own[joint], len(self.z) - 1]
            jacobian = np.c_[by_shared[:, joint], by_own[:, joint], by_delay[:, joint]]
            jacobian /= std[:, [joint]]
            self.precision[np.ix_(used, used)] += jacobian.T @ jacobian
            pull[used] += jacobian.T @ (
                jacobian @ self.z[used] - residuals[:, joint] / std[:, joint]
            )
        self.z = _bounded_minimum(self.precision, pull, self._least())

        residuals = self._linearize()[0]
        self.residual = rms(residuals)
        freedom = max(len(residuals) - OWN_FREEDOM, 1)
        least = LEAST_ERROR * self.prior.full_deflection
        for _ in range(3):
            ratio = np.sum((residuals / self._std()) ** 2, axis=0) / freedom
            self.error = np.maximum(self.error * np.sqrt(ratio), least)
        std = self._std()
        self.misfit = np.sum((residuals / std) ** 2 + 2 * np.log(std)) + self.z @ self.z

    def _linearize(self) -> tuple[Array, Array, Array, Array]:
        """The drive less the demand (R, n), and its Jacobians by the three kinds of unknowns."""
        rows, joints = self.rows, self.joints
        assert rows
        q_set, dq_set, command = commands = rows.delayed_commands(self.delay)
        torque = self.nominal + self.torque_by_z @ self.z[: self.shared]
        columns = JointEffects(
            friction=-rows.friction,
            lag=-rows.dq,
            offset=-rows.constant,
            filtering=-rows.ddq,
            sag=-rows.gravity,
            lead=dq_set - rows.dq,
            compliance=command - torque,
        ).stacked()
        residuals = q_set - rows.q + np.sum(columns * joints.stacked(), axis=-1)
        slopes = (rows.delayed_commands(self.delay + NUDGE) - commands) / NUDGE
        by_delay = slopes[0] + joints.lead * slopes[1] + joints.compliance * slopes[2]
        by_shared = -joints.compliance[:, None] * self.torque_by_z
        return residuals, by_shared, columns * self.prior.std, DELAY_STD * by_delay

    def _std(self) -> Array:
        """Of each row (R, n): the model's own error, and the encoders' noise."""
        assert self.rows
        frequency, period = self.rows.frequency, self.rows.period[:, None]
        of_model = self.error * np.sqrt(1 + SLOW_POWER / (1 + (frequency[:, None] / SLOW) ** 2))
        gain = noise_gain(self.joints, self.inertia, frequency, period)
        return np.hypot(of_model, gain * self.sensors.noise[: self.arm.robot.n])

    def _least(self) -> Array:
        prior = self.prior
        own = np.full(prior.mean.shape, -np.inf)
        np.divide(prior.least - prior.mean, prior.std, out=own, where=prior.std > 0)
        return np.r_[np.full(self.shared, -np.inf), own.ravel(), DELAYS[0] / DELAY_STD]

    def model(self) -> ServoModel:
        """With the most probable links that can exist."""
        robot, n, count = self.arm.robot, self.arm.robot.n, self.basis.shape[1]
        root = np.linalg.inv(np.linalg.cholesky(self.precision)).T
        by_shift = self.basis @ root[:count]
        body, links_by_shift = (
            self._body(),
            by_shift[: 10 * robot.body_count].reshape(robot.body_count, 10, -1),
        )
        shapes = self.links.shapes
        shift = consistent_shift(body.links, links_by_shift, shapes, body.rotors, by_shift[-n:])
        self.z = self.z + root @ shift
        body, joints = self._body(), self.joints
        body = replace(body, links=clipped(body.links, shapes), rotors=body.rotors.clip(0))

        # A position arm's compliance is too uncertain to turn its deflections into torques.
        stiffness, per_deflection = (
            self.arm.interface.stiffness,
            robot.limits.effort / self.prior.full_deflection,
        )
        seen = self.rows.signals if self.rows else Signals.of_instants(*np.zeros((3, 1, n)))
        usual = rms(body.torque(seen)) + per_deflection * self.residual
        terms = () if stiffness is None else _terms(joints, stiffness, seen, usual)
        own_root = self.prior.std[..., None] * root[self.shared : -1].reshape(n, -1, len(root))
        columns = sum(term.weights.shape[1] for term in terms)
        uncertainty = Uncertainty(
            shared_root=by_shift,
            coupling=-per_deflection[:, None, None] * own_root[:, :columns],
            own_covariance=np.zeros((n, columns, columns)),
            residual=per_deflection * self.residual,
            usual_torque=usual,
            usual_speed=rms(seen.dq),
            prior_std=np.linalg.norm(self.basis, axis=1),
        )
        load = self.links.payloads[0].basis
        payload = RigidBody.of_parameters(robot, load @ self.z[: load.shape[1]]).links[:, 0].sum()
        actuators = Actuators(np.ones(n), max(self.delay, 0.0))
        arm = ArmModel(
            body, terms, actuators, self.sensors, uncertainty, float(payload), self.arm.settings
        )
        return ServoModel(
            arm, joints, self.delay, self.residual, takes_torque=stiffness is not None
        )

    def _body(self) -> RigidBody:
        deviation = self.basis @ self.z[: self.basis.shape[1]]
        return RigidBody.of_parameters(self.arm.robot, self.links.mean.parameters + deviation)


def _terms(joints: JointEffects, stiffness: Array, seen: Signals, usual: Array) -> tuple[Term, ...]:
    """The first of the joints' own effects, in their order, as torques."""
    deflections = joints.friction.clip(0), joints.lag.clip(0)[:, None], joints.offset[:, None]
    features = Coulomb(), Viscous(), Offset()
    pairs = zip(features, deflections, strict=True)
    terms = [Term(feature, stiffness[:, None] * weights, share=0.0) for feature, weights in pairs]
    return tuple(
        replace(term, share=float(np.max(rms(term.torque(seen)) / usual))) for term in terms
    )


def _bounded_minimum(precision: Array, pull: Array, least: Array) -> Array:
    """The z >= least that minimises zᵀ precision z / 2 - pullᵀ z."""
    from scipy.linalg import cholesky, solve_triangular  # slow to import
    from scipy.optimize import nnls

    order = np.argsort(np.isfinite(least), kind="stable")  # the free unknowns first
    free, bounded = np.split(np.arange(len(order)), [np.count_nonzero(np.isinf(least))])
    root = cholesky(precision[np.ix_(order, order)])
    target = solve_triangular(root, pull[order], trans="T")
    z, corner = least[order], root[np.ix_(bounded, bounded)]
    z[bounded] += nnls(corner, target[bounded] - corner @ z[bounded], maxiter=30 * len(bounded))[0]
    rest = target[free] - root[np.ix_(free, bounded)] @ z[bounded]
    z[free] = solve_triangular(root[np.ix_(free, free)], rest)
    return z[np.argsort(order)]
